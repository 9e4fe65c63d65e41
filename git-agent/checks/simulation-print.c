#include "git-agent/checks/simulation.h"
#include "lib/text.h"

#define MARKDOWN_SIGNS "\\`*[]<>|&~"

static const char *const labels[] = {
	[EFFECT_ALLOW] = "ALLOW",
	[EFFECT_WARN] = "WARN",
	[EFFECT_DENY] = "DENY",
};

/* What came from a file must not be able to pose as a finding on a line of its own. */
static void print_line(const char *format, ...) PRINTF(1, 2);
static void print_line(const char *format, ...)
{
	AUTO_FREE char *text = FORMATTED(format);

	for (char *at = text; (at = strchr(at, '\n'));)
		*at = ' ';
	text_print(stdout, "%s\n", text);
}

static void print_blocks(const struct finding_list *list)
{
	for (size_t i = 0; i < list->nr; i++) {
		const struct finding *finding = &list->v[i];
		AUTO_FREE char *evidence = strvec_join(&finding->evidence, "; ");

		putchar('\n');
		print_line("[%s] %s via %s (%s)", labels[finding->decision.effect], finding->id,
			   finding->tool, finding->kind);
		print_line("  rule: %s", finding->decision.rule);
		print_line("  reason: %s", finding->decision.reason);
		print_line("  evidence: %s", evidence);
	}
}

void simulation_print_text(const struct simulation *simulation)
{
	const size_t *totals = simulation->totals;

	print_line("Policy: %s", simulation->name);
	printf("Result: %s (%zu allow, %zu warn, %zu deny)\n",
	       simulation_is_ok(simulation) ? "allowable" : "blocked", totals[EFFECT_ALLOW],
	       totals[EFFECT_WARN], totals[EFFECT_DENY]);
	print_blocks(&simulation->integrity);
	print_blocks(&simulation->findings);
}

void simulation_print_answers(const struct simulation *simulation)
{
	for (size_t i = 0; i < simulation->findings.nr; i++) {
		const struct finding *finding = &simulation->findings.v[i];

		print_line("%s: %s", effect_name(finding->decision.effect), finding->id);
		print_line("  rule: %s", finding->decision.rule);
		print_line("  reason: %s", finding->decision.reason);
	}
}

static json_object *finding_to_json(const struct finding *finding)
{
	json_object *json = json_object_new_object();

	json_set_string(json, "actionId", finding->id);
	json_set_string(json, "tool", finding->tool);
	json_set_string(json, "kind", finding->kind);
	json_set_string(json, "effect", effect_name(finding->decision.effect));
	json_set_string(json, "ruleId", finding->decision.rule);
	json_set_string(json, "reason", finding->decision.reason);
	json_set(json, "evidence", json_new_strings(&finding->evidence));
	return json;
}

/* Findings are turned into text one by one, since as JSON objects they take far more memory. */
static json_object *findings_to_json(const struct finding_list *list)
{
	json_object *array = json_object_new_array();

	for (size_t i = 0; i < list->nr; i++) {
		AUTO_PTR(json) json = finding_to_json(&list->v[i]);

		json_object_set_serializer(json_append(array, json_object_new_boolean(true)),
					   json_object_userdata_to_json_string,
					   xstrdup(json_compact(json)), json_object_free_userdata);
	}
	return array;
}

void simulation_print_json(const struct simulation *simulation)
{
	AUTO_PTR(json) report = json_object_new_object();
	json_object *totals;

	json_set_bool(report, "ok", simulation_is_ok(simulation));
	json_set_string(report, "policy", simulation->name);
	totals = json_set(report, "totals", json_object_new_object());
	for (enum effect effect = EFFECT_ALLOW; effect <= EFFECT_DENY; effect++)
		json_set_int(totals, effect_name(effect), (int64_t)simulation->totals[effect]);
	json_set(report, "integrity", findings_to_json(&simulation->integrity));
	json_set(report, "findings", findings_to_json(&simulation->findings));
	json_print(stdout, report);
}

static void add_markdown(struct strbuf *out, const char *before, const char *text)
{
	strbuf_addstr(out, before);
	for (const char *at = text; *at; at++) {
		if (strchr(MARKDOWN_SIGNS, *at))
			strbuf_addch(out, '\\');
		strbuf_addch(out, *at);
	}
}

static void print_rows(const struct finding_list *list)
{
	for (size_t i = 0; i < list->nr; i++) {
		const struct decision *decision = &list->v[i].decision;
		AUTO(strbuf) row = {};

		add_markdown(&row, "| ", effect_name(decision->effect));
		add_markdown(&row, " | ", list->v[i].id);
		add_markdown(&row, " | ", decision->rule);
		add_markdown(&row, " | ", decision->reason);
		print_line("%s |", row.buf);
	}
}

void simulation_print_markdown(const struct simulation *simulation)
{
	AUTO(strbuf) name = {};

	add_markdown(&name, "Policy: ", simulation->name);
	puts("# Policy explanation\n");
	print_line("%s", name.buf);
	printf("Decision: %s\n\n",
	       simulation_is_ok(simulation) ? "No deny findings." : "Deny findings present.");
	puts("| Effect | Action | Rule | Reason |\n| --- | --- | --- | --- |");
	print_rows(&simulation->findings);
	print_rows(&simulation->integrity);
}

#include "git-agent/checks/simulation.h"

#define LIBBSD_OPENBSD_VIS /* or the header warns about functions that we do not use */
#include <bsd/vis.h>

#include "lib/file.h"
#include "roles/agents/agent.h"
#include "worktree/policy/rules.h"

static int load(json_object **out, const char *path, size_t max,
		int (*parse)(json_object **, const char *, size_t, struct error *),
		struct error *err)
{
	AUTO(strbuf) text = {};

	if (file_read(&text, AT_FDCWD, path, max, err) < 0) {
		err->usage = true;
		return -1;
	}
	return parse(out, text.buf, text.len, err) < 0 ? error_prefix(err, "%s", path) : 0;
}

int simulation_use_file(struct simulation *simulation, const char *path, struct error *err)
{
	AUTO_PTR(json) policy = NULL;

	if (load(&policy, path, POLICY_FILE_MAX, policy_parse_rules, err) < 0)
		return -1;
	simulation->name = xstrdup(json_get_text(policy, "name"));
	simulation->noted = json_object_new_object();
	return rules_compile(&simulation->rules, policy, err);
}

int simulation_use_settings(struct simulation *simulation, const struct settings *settings,
			    struct error *err)
{
	simulation->name = xstrdup(settings->source ? settings->source : "the default settings");
	for (enum role_kind kind = 0; kind < ROLE_KINDS; kind++) {
		AUTO(policy_spec) spec = {};

		agent_policy(&spec, &settings->config, kind);
		for (size_t i = 0; i < settings->roles[kind].nr; i++)
			role_list_hosts(&spec.network, &settings->roles[kind].v[i],
					&settings->config);
		if (policy_compile(&simulation->roles[kind], &spec, NULL, err) < 0)
			return -1;
	}
	return 0;
}

static void add_evidence(struct finding *finding, const char *name, const char *value)
{
	if (value && *value)
		strvec_pushf(&finding->evidence, "%s=%s", name, value);
}

static struct finding *add_finding(struct finding_list *list, const char *id, const char *tool,
				   const char *kind, const struct decision *decision)
{
	struct finding *finding = ARRAY_APPEND(list->v, list->nr);

	*finding = (struct finding){ .id = xstrdup(id),
				     .tool = xstrdup(tool),
				     .kind = xstrdup(kind),
				     .decision = *decision,
				     .position = list->nr };
	return finding;
}

static struct decision decision_of(const struct rule *rule)
{
	return (struct decision){ rule->effect, xstrdup(rule->id), xstrdup(rule->reason), false };
}

static void note_near_miss(struct simulation *simulation, const char *id,
			   const struct action *action)
{
	const char *cause = NULL;
	const struct rule *rule = rules_near_miss(&cause, simulation->rules, action);

	if (!rule || json_object_object_get(simulation->noted, rule->id))
		return;
	json_set_bool(simulation->noted, rule->id, true);
	strvec_pushf(&simulation->notes, "deny rule '%s' misses action '%s' only because %s",
		     rule->id, id, cause);
}

static void judge(struct simulation *simulation, const char *id, enum role_kind role,
		  const struct action *action, bool live)
{
	AUTO_FREE char *path = action->path ? rules_path(action->path) : NULL;
	struct decision decision;
	struct finding *finding;

	if (simulation->rules)
		decision = decision_of(live ? rules_enforce(simulation->rules, action)
					    : rules_decide(simulation->rules, action));
	else
		policy_judge(&decision, simulation->roles[role], action);
	if (simulation->rules && decision.effect != EFFECT_DENY)
		note_near_miss(simulation, id, action);
	simulation->totals[decision.effect]++;
	finding = add_finding(&simulation->findings, id, action->tool, action_kind(action),
			      &decision);
	add_evidence(finding, "tool", action->tool);
	strvec_pushf(&finding->evidence, "kind=%s", finding->kind);
	add_evidence(finding, "path", path);
	add_evidence(finding, "command", action->command);
	add_evidence(finding, "url", action->url);
	add_evidence(finding, "target", action->target);
}

void simulation_add(struct simulation *simulation, const char *id, enum role_kind role,
		    const struct action *action)
{
	judge(simulation, id, role, action, true);
}

static struct action action_of(json_object *json)
{
	return (struct action){ .tool = json_get_text(json, "tool"),
				.kind = json_get_string(json, "kind"),
				.path = json_get_string(json, "path"),
				.command = json_get_string(json, "command"),
				.url = json_get_string(json, "url"),
				.target = json_get_string(json, "target") };
}

/* Undoes text_add_path(). */
static char *unquote_path(const char *path)
{
	char *raw;

	if (!path || path[0] != '"' || !ends_with(path + 1, "\""))
		return xstrdup_or_null(path);
	raw = xstrndup(path + 1, strlen(path) - 2);
	if (strunvis(raw, raw) >= 0)
		return raw;
	free(raw);
	return xstrdup(path);
}

static enum role_kind role_of(json_object *action)
{
	for (enum role_kind kind = 0; kind < ROLE_KINDS; kind++)
		if (!strcmp(role_name(kind), json_get_text(action, "role")))
			return kind;
	return ROLE_EXECUTOR;
}

/* False for the built-in agent's calls that the policy did not judge as a whole. */
static bool was_judged(json_object *action)
{
	const char *rule = json_get_text(action, "rule");
	const char *tool = json_get_text(action, "description");

	return strcmp(rule, "role") != 0 && strcmp(rule, "invalid call") != 0 &&
	       strcmp(tool, "list") != 0 && strcmp(tool, "search") != 0;
}

static void replay(struct simulation *simulation, const struct activity *activity)
{
	json_for_each(recorded, activity->actions) {
		struct action action = action_of(recorded);
		AUTO_FREE char *path = unquote_path(action.path);

		action.path = path;
		if (was_judged(recorded))
			simulation_add(simulation, json_get_text(recorded, "id"), role_of(recorded),
				       &action);
	}
}

void simulation_add_record(struct simulation *simulation, const struct run *run,
			   const struct candidate *only)
{
	if (only) {
		replay(simulation, &only->activity);
		return;
	}
	list_for_each(round, &run->rounds)
		replay(simulation, &round->activity);
	list_for_each(candidate, &run->candidates)
		replay(simulation, &candidate->activity);
}

static int by_id(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;
	int order = dictionary_compare(a->id, b->id);

	return order ? order : (a->position > b->position) - (a->position < b->position);
}

/* In sorted findings, equal ids are neighbours. */
static void find_duplicates(struct simulation *simulation)
{
	static const struct rule unique = {
		"trace.duplicateActionId",
		"Trace action ids must be unique so decisions can be reviewed unambiguously.",
		EFFECT_DENY,
	};
	const struct finding_list *all = &simulation->findings;

	for (size_t at = 0, count; at < all->nr; at += count) {
		const char *id = all->v[at].id;
		struct decision decision;
		struct finding *finding;

		for (count = 1; at + count < all->nr && !strcmp(all->v[at + count].id, id);)
			count++;
		if (count == 1)
			continue;
		decision = decision_of(&unique);
		finding = add_finding(&simulation->integrity, id, "trace", "integrity", &decision);
		add_evidence(finding, "actionId", id);
		strvec_pushf(&finding->evidence, "count=%zu", count);
	}
}

int simulation_add_trace(struct simulation *simulation, const char *path, struct error *err)
{
	AUTO_PTR(json) trace = NULL;
	struct finding_list *all = &simulation->findings;

	if (load(&trace, path, TRACE_FILE_MAX, schema_parse_trace, err) < 0)
		return -1;
	json_for_each(item, json_get(trace, "actions")) {
		struct action action = action_of(item);

		judge(simulation, json_get_text(item, "id"), ROLE_EXECUTOR, &action, false);
	}
	if (all->nr)
		qsort(all->v, all->nr, sizeof(*all->v), by_id);
	find_duplicates(simulation);
	return 0;
}

bool simulation_is_ok(const struct simulation *simulation)
{
	return !simulation->totals[EFFECT_DENY] && !simulation->integrity.nr;
}

static void release_findings(struct finding_list *list)
{
	for (size_t i = 0; i < list->nr; i++) {
		free(list->v[i].id);
		free(list->v[i].tool);
		free(list->v[i].kind);
		decision_release(&list->v[i].decision);
		strvec_release(&list->v[i].evidence);
	}
	free(list->v);
}

void simulation_release(struct simulation *simulation)
{
	free(simulation->name);
	rules_free(simulation->rules);
	for (enum role_kind kind = 0; kind < ROLE_KINDS; kind++)
		policy_free(simulation->roles[kind]);
	release_findings(&simulation->findings);
	release_findings(&simulation->integrity);
	strvec_release(&simulation->notes);
	json_object_put(simulation->noted);
}

#include "git-agent/config/steps.h"

#include "lib/text.h"
#include "roles/builtin/brief.h"

#define DEFAULT_EXECUTOR "task: the built-in agent works on it, on your key"

/* Every role of `values`, as {"name": "executor", "role": {...}}. */
static json_object *list_roles(json_object *values)
{
	json_object *all = json_object_new_array(), *roles = json_get_object(values, "roles");

	if (!roles)
		return all;
	json_object_object_foreach(roles, name, one_or_list) {
		bool is_list = json_get_array(one_or_list, "");

		for (size_t i = 0; i < (is_list ? json_length(one_or_list) : 1); i++) {
			json_object *entry = json_append(all, json_object_new_object());

			json_set_string(entry, "name", name);
			json_share(entry, "role",
				   is_list ? json_object_array_get_idx(one_or_list, i)
					   : one_or_list);
		}
	}
	return all;
}

static bool has_model(json_object *role)
{
	return json_get(role, "agent") || json_get(role, "model") ||
	       json_get_bool(role, "gateway", false);
}

static void add_line(struct strvec *lines, const char *path, const char *meaning,
		     json_object *value)
{
	AUTO_FREE char *shown = text_one_line(json_object_get_string(value), 200);

	strvec_pushf(lines, "%s: %s %s", path, meaning, shown);
}

static void list_role(struct strvec *lines, const char *name, json_object *role)
{
	AUTO_FREE char *path = xasprintf("roles.%s", name);

	if (json_get(role, "agent"))
		add_line(lines, path, "your key pays for the agent", json_get(role, "agent"));
	if (json_get(role, "model"))
		add_line(lines, path, "your key pays for the model", json_get(role, "model"));
	if (json_get_bool(role, "file_arguments", false))
		strvec_pushf(lines, "%s: its script may call a model on your key", path);
}

static void list_spending(struct strvec *lines, json_object *values)
{
	static const struct {
		const char *path, *meaning;
		double usual; /* a number counts only above this */
	} keys[] = {
		{ "llm.model", "your key pays for the model" },
		{ "llm.price", "a limit in dollars counts by the price" },
		{ "search.branches", "a model's work in each round is multiplied by", 1 },
		{ "search.rounds", "a model's work is multiplied by", 1 },
		{ "search.repeat", "a reviewing model's work is multiplied by", 1 },
		{ "limits.turns", "the built-in agent's calls may number", BRIEF_DEFAULT_TURNS },
	};
	AUTO_PTR(json) roles = list_roles(values);

	json_for_each(entry, roles)
		list_role(lines, json_get_text(entry, "name"), json_get(entry, "role"));
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		json_object *value = json_get(values, keys[i].path);

		if (value && json_get_number(value, "", INFINITY) > keys[i].usual)
			add_line(lines, keys[i].path, keys[i].meaning, value);
	}
}

/* An agent that the manifest defines gets the gateway, even if --agent chose it. */
static void list_own_agents(struct grant_set *out, json_object *file, json_object *roles)
{
	if (!json_get_object(file, "agents"))
		return;
	json_object_object_foreach(json_get(file, "agents"), name, agent) {
		AUTO_FREE char *shown = text_one_line(name, 200);
		AUTO_FREE char *path = xasprintf("agents.%s", shown);

		add_line(&out->asked, path,
			 "your key pays for what this runs:", json_get(agent, "run"));
		json_for_each(entry, roles)
			out->needed |= text_equal(json_get_string(entry, "role.agent"), name);
	}
}

/* The approval lapses when the bound changes too. */
static char *identify(const struct strvec *lines, json_object *file)
{
	AUTO_PTR(json) parts = json_new_strings(lines);

	json_append(parts, json_object_get(json_get(file, "limits.tokens")));
	json_append(parts, json_object_get(json_get(file, "limits.usd")));
	return xstrdup(json_compact(parts));
}

void spending_find(struct grant_set *out, json_object *file, json_object *given,
		   json_object *effective)
{
	AUTO_PTR(json) roles = list_roles(effective);
	AUTO(strvec) own = {};
	AUTO(strvec) all = {};
	bool spends = false;

	list_spending(&out->asked, file);
	list_spending(&own, given);
	list_spending(&all, effective);
	strvec_for_each(line, &out->asked)
		out->needed |= strvec_has(&all, line) && !strvec_has(&own, line);
	list_own_agents(out, file, roles);
	if (json_get(file, "task") && !json_length(json_get(file, "roles.executor"))) {
		strvec_push(&out->asked, DEFAULT_EXECUTOR);
		out->needed |= !json_get(given, "task") && !json_get(given, "roles.executor");
	}
	json_for_each(entry, roles)
		spends |= has_model(json_get(entry, "role"));
	out->needed &= spends;
	out->identity = identify(&out->asked, file);
}

char *spending_describe_bound(const struct settings *settings)
{
	const struct usage_limit *budget = &settings->budget;
	int64_t candidates = (int64_t)settings->search.branches * settings->search.rounds;
	struct strbuf text = {};

	strbuf_addf(&text, "A run makes up to %" PRId64 " candidate%s, and can spend ", candidates,
		    candidates == 1 ? "" : "s");
	if (budget->tokens)
		strbuf_addf(&text, "%" PRId64 " tokens.", budget->tokens);
	else if (budget->usd > 0)
		strbuf_addf(&text, "$%g, with no limit on tokens.", budget->usd);
	else
		strbuf_addstr(&text, "without limit; --max-tokens sets one.");
	return strbuf_detach(&text);
}

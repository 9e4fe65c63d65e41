/* evolution.yml, of evolution-kernel. */
#include "git-agent/config/manifest.h"
#include "git-agent/config/table.h"
#include "lib/yaml.h"
#include "worktree/policy/policy.h"
#include "worktree/sandbox/sandbox.h"

#define HTTP_TIMEOUT 10

static const struct source_kind {
	const char *type, *key;
} source_kinds[] = { { "shell", "command" }, { "file", "path" }, { "http", "url" } };

static const char *main_key(json_object *source)
{
	size_t i = 0;

	while (i + 1 < ARRAY_SIZE(source_kinds) &&
	       strcmp(source_kinds[i].type, json_get_text(source, "type")) != 0)
		i++;
	return source_kinds[i].key;
}

static int check_source(UNUSED const char *name, json_object *source, struct error *err)
{
	if (!json_get(source, main_key(source)))
		return error_set(err, "the key '%s' is missing", main_key(source));
	return 0;
}

/* clang-format off */
#define SECTION(...) KEY_MAP, .members = (const struct key[]){ __VA_ARGS__, {} }
#define COUNT(most) KEY_INTEGER, .min = 1, .max = (most)
#define ARGV(name) { name, .list = true }

static const struct key top_keys[] = {
	{ "mission", .required = true, .prose = true },
	{ "roles", SECTION(ARGV("planner"), ARGV("executor"), ARGV("evaluator"),
			   ARGV("goal_evaluator"), ARGV("strategist")) },
	{ "mutation_scope", SECTION({ "allowed_paths", .list = true,
				      .check = check_repository_path }) },
	{ "evidence_sources", SECTION(
		{ "type", KEY_CHOICE, .required = true,
		  .choices = (const char *const[]){ "shell", "file", "http", NULL } },
		{ .name = "command" },
		{ "path", .check = check_repository_path },
		{ "url", .check = check_url },
		{ "method", KEY_CHOICE, .choices = method_names },
		{ "headers", KEY_NAMED, header_value_key, .check = check_header_name },
		{ "timeout", KEY_DURATION, .min = 0.001, .max = DURATION_MAX }),
	  .list = true, .check_map = check_source },
	{ "hard_stops", SECTION({ "max_iterations", COUNT(ROUNDS_MAX) },
				{ "max_consecutive_failures", COUNT(ROUNDS_MAX) },
				{ "max_total_usd", .type = KEY_NUMBER },
				{ "max_total_tokens", .type = KEY_INTEGER }) },
	{ "parallel", SECTION({ "k_branches", COUNT(BRANCHES_MAX) }) },
	{ "history", SECTION({ "max_entries", COUNT(HISTORY_MAX) }) },
	{ "goal_evaluator", SECTION({ "enabled", .type = KEY_BOOL }) },
	{ "strategist", SECTION({ "enabled", .type = KEY_BOOL },
				{ "every_n_rounds", COUNT(ROUNDS_MAX) }) },
	{ "llm", SECTION({ "provider", KEY_CHOICE, .choices = provider_names },
			 { .name = "model" },
			 { "api_key_env", .check = check_variable }) },
	{ "coding_agent", SECTION({ "tool", KEY_CHOICE, .choices = (const char *const[]){
					"aider", "claude-code", NULL } }) },
	{ "sandbox", SECTION({ "enabled", .type = KEY_BOOL },
			     { "backend", KEY_CHOICE, .choices = sandbox_names,
			       .check = check_backend },
			     ARGV("extra_args")) },
	{},
};
/* clang-format on */

static const char *const carried[][2] = {
	{ "task", "mission" },
	{ "search.rounds", "hard_stops.max_iterations" },
	{ "search.stall", "hard_stops.max_consecutive_failures" },
	{ "search.branches", "parallel.k_branches" },
	{ "search.history", "history.max_entries" },
	{ "search.strategist_every", "strategist.every_n_rounds" },
	{ "llm.provider", "llm.provider" },
	{ "llm.model", "llm.model" },
};

static json_object *list_of(json_object *item)
{
	json_object *list = item ? json_object_new_array() : NULL;

	if (list)
		json_append(list, item);
	return list;
}

static json_object *script(json_object *file, const char *name)
{
	json_object *argv = json_get(json_get(file, "roles"), name), *role;

	if (!json_length(argv))
		return NULL;
	role = json_object_new_object();
	json_set(role, "run", json_copy(argv));
	json_set_bool(role, "file_arguments", true);
	return role;
}

static void translate_roles(json_object *values, json_object *file)
{
	json_object *executor = script(file, "executor");
	const char *tool = json_get_string(file, "coding_agent.tool");

	if (!executor && tool) {
		executor = json_object_new_object();
		json_set_string(executor, "agent", strcmp(tool, "claude-code") ? tool : "claude");
	}
	keys_put(values, "roles.planner", script(file, "planner"));
	keys_put(values, "roles.executor", list_of(executor));
	keys_put(values, "roles.evaluator", list_of(script(file, "evaluator")));
	if (json_get_bool(file, "goal_evaluator.enabled", false))
		keys_put(values, "roles.goal_evaluator", script(file, "goal_evaluator"));
	if (json_get_bool(file, "strategist.enabled", false))
		keys_put(values, "roles.strategist", script(file, "strategist"));
}

static void translate_scope(json_object *values, json_object *paths)
{
	AUTO(strvec) globs = {};

	json_for_each(path, paths)
		strvec_push_owned(&globs, glob_quote(json_get_text(path, "")));
	if (paths)
		keys_put(values, "paths.write", json_new_strings(&globs));
}

static json_object *translate_source(json_object *from)
{
	json_object *source = json_object_new_object();

	json_share(source, json_get_text(from, "type"), json_get(from, main_key(from)));
	if (!json_get(source, "http"))
		return source;
	keys_put(source, "method", json_copy(json_get(from, "method")));
	keys_put(source, "headers", json_copy(json_get(from, "headers")));
	json_set_number(source, "timeout", json_get_number(from, "timeout", HTTP_TIMEOUT));
	return source;
}

static void translate_model(struct manifest *out, json_object *file)
{
	const char *provider = json_get_string(file, "llm.provider");
	AUTO_FREE char *usual = xasprintf("%s_API_KEY", provider ? provider : "anthropic");

	/* The vendor's own key variable is read anyway, so naming it needs no grant. */
	if (strcasecmp(usual, json_get_text(file, "llm.api_key_env")) != 0)
		manifest_carry(out, "llm.key_env", file, "llm.api_key_env");
	if (!provider && json_get(file, "llm"))
		keys_put(out->values, "llm.provider", json_new_string("anthropic"));
	if (json_get_number(file, "hard_stops.max_total_usd", 0) > 0)
		manifest_carry(out, "limits.usd", file, "hard_stops.max_total_usd");
	if (json_get_int(file, "hard_stops.max_total_tokens", 0) > 0)
		manifest_carry(out, "limits.tokens", file, "hard_stops.max_total_tokens");
}

static void translate_sandbox(struct manifest *out, json_object *file)
{
	if (!json_get_bool(file, "sandbox.enabled", true)) {
		strvec_push(&out->notes, "sandbox.enabled is false, but no file can switch the "
					 "sandbox off; the default one is used");
		return;
	}
	if (json_length(json_get(file, "sandbox.extra_args")))
		keys_put(out->values, "sandbox.backend", json_new_string("firejail"));
	manifest_carry(out, "sandbox.backend", file, "sandbox.backend");
	manifest_carry(out, "sandbox.extra_args", file, "sandbox.extra_args");
}

static void translate(struct manifest *out, json_object *file, json_object *document)
{
	json_object *observe = json_set(out->values, "observe", json_object_new_array());

	keys_put(out->values, "search.score_per_round", json_object_new_boolean(true));
	keys_put(out->values, "search.strategy_once", json_object_new_boolean(true));
	keys_put(out->values, "search.goal", json_new_string("maximize"));
	keys_put(out->values, "search.repeat", json_object_new_int(1));
	keys_put(out->values, "search.stall", json_object_new_int(1));
	for (size_t i = 0; i < ARRAY_SIZE(carried); i++)
		manifest_carry(out, carried[i][0], file, carried[i][1]);
	json_for_each(source, json_get(file, "evidence_sources"))
		json_append(observe, translate_source(source));
	translate_roles(out->values, file);
	translate_scope(out->values, json_get(file, "mutation_scope.allowed_paths"));
	translate_model(out, file);
	translate_sandbox(out, file);
	json_set(out->values, "foreign", yaml_to_json(document));
}

const struct format evolution_format = {
	.file = "evolution.yml",
	.key = &(const struct key){ .type = KEY_MAP, .members = top_keys },
	.translate = translate,
};

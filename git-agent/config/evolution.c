/* evolution.yml, of evolution-kernel. */
#include <glob.h>

#include "git-agent/config/manifest.h"
#include "git-agent/config/table.h"
#include "lib/path.h"
#include "lib/yaml.h"
#include "worktree/policy/files.h"
#include "worktree/sandbox/sandbox.h"

#define HTTP_TIMEOUT 10
#define BUNDLED "bundled:"
/* Its scripts then start `claude`, which takes the gateway as Anthropic's API. */
#define CLAUDE_CLI "claude_cli"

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

static int check_provider(const char *name, struct error *err)
{
	AUTO(strvec) names = {};
	AUTO_FREE char *all = NULL;

	strvec_pushv(&names, provider_names);
	strvec_push(&names, CLAUDE_CLI);
	all = strvec_join(&names, ", ");
	return strvec_has(&names, name) ? 0 : error_set(err, "'%s' is not one of: %s", name, all);
}

/* A script of the evolution-kernel that is on PATH, or NULL. Nothing is run to find it. */
static char *find_bundled(const char *name)
{
	AUTO_FREE char *program = path_find_program("evolution-kernel", NULL);
	AUTO_FREE char *real = program ? realpath(program, NULL) : NULL;
	AUTO_FREE char *folder = real ? path_parent(real) : NULL;
	AUTO_FREE char *pattern = NULL, *prefix = NULL, *file = glob_quote(name);
	glob_t found = {};
	char *path = NULL;

	if (!folder || !*name || strchr(name, '/'))
		return NULL;
	prefix = glob_quote(folder);
	pattern =
		xasprintf("%s/../lib*/python3*/*-packages/evolution_kernel/roles/%s", prefix, file);
	if (!glob(pattern, 0, NULL, &found))
		path = realpath(found.gl_pathv[0], NULL);
	globfree(&found);
	return path;
}

static int check_argument(const char *word, struct error *err)
{
	const char *name = after_prefix(word, BUNDLED);
	AUTO_FREE char *path = name ? find_bundled(name) : NULL;

	if (name && !path)
		return error_set(err,
				 "no evolution-kernel on PATH has the script '%s'; "
				 "install it with pip or pipx, or give the script's path",
				 name);
	return 0;
}

/* clang-format off */
#define SECTION(...) KEY_MAP, .members = (const struct key[]){ __VA_ARGS__, {} }
#define COUNT(most) KEY_INTEGER, .min = 1, .max = (most)
#define ARGV(name) { name, .list = true, .check = check_argument }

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
	{ "llm", SECTION({ "provider", .check = check_provider },
			 { .name = "model" },
			 { "api_key_env", .check = check_variable }) },
	{ "coding_agent", SECTION({ "tool", KEY_CHOICE, .choices = (const char *const[]){
					"aider", "claude-code", NULL } }) },
	{ "sandbox", SECTION({ "enabled", .type = KEY_BOOL },
			     { "backend", KEY_CHOICE, .choices = sandbox_names,
			       .check = check_backend },
			     { "extra_args", .list = true }) },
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
	{ "llm.model", "llm.model" },
};

static json_object *list_of(json_object *item)
{
	json_object *list = item ? json_object_new_array() : NULL;

	if (list)
		json_append(list, item);
	return list;
}

/* No role sees a script outside the checkout and the system's folders, until that is approved. */
static void ask_to_read(json_object *values, const char *path)
{
	AUTO(strvec) paths = {};
	struct stat st;

	json_get_strings(&paths, values, "host.read");
	if (*path != '/' || path_is_system(path) || strvec_has(&paths, path) ||
	    stat(path, &st) < 0 || !S_ISREG(st.st_mode))
		return;
	strvec_push(&paths, path);
	keys_put(values, "host.read", json_new_strings(&paths));
}

static json_object *script(json_object *values, json_object *file, const char *name)
{
	AUTO(strvec) argv = {};
	json_object *role;

	json_for_each(item, json_get(json_get(file, "roles"), name)) {
		const char *word = json_get_text(item, ""), *bundled = after_prefix(word, BUNDLED);
		AUTO_FREE char *path = bundled ? find_bundled(bundled) : NULL;

		strvec_push(&argv, path ?: word);
		ask_to_read(values, word);
	}
	if (!argv.nr)
		return NULL;
	role = json_object_new_object();
	json_set(role, "run", json_new_strings(&argv));
	json_set_bool(role, "file_arguments", true);
	return role;
}

static void translate_roles(json_object *values, json_object *file)
{
	json_object *executor = script(values, file, "executor");
	const char *tool = json_get_string(file, "coding_agent.tool");

	if (executor && json_get_bool(file, "sandbox.enabled", false))
		json_set_bool(executor, "read_only_tmp", true);
	if (!executor && tool) {
		executor = json_object_new_object();
		json_set_string(executor, "agent", strcmp(tool, "claude-code") ? tool : "claude");
	}
	keys_put(values, "roles.planner", script(values, file, "planner"));
	keys_put(values, "roles.executor", list_of(executor));
	keys_put(values, "roles.evaluator", list_of(script(values, file, "evaluator")));
	if (json_get_bool(file, "goal_evaluator.enabled", false))
		keys_put(values, "roles.goal_evaluator", script(values, file, "goal_evaluator"));
	if (json_get_bool(file, "strategist.enabled", false))
		keys_put(values, "roles.strategist", script(values, file, "strategist"));
}

/* An empty list allows everything, and the root's own name nothing. */
static void translate_scope(json_object *values, json_object *paths)
{
	AUTO(strvec) globs = {};

	if (!json_length(paths))
		return;
	json_for_each(path, paths) {
		AUTO_FREE char *normal = normalize_path(json_get_text(path, ""));

		if (strcmp(normal, ".") != 0 && strcmp(normal, "./") != 0)
			strvec_push_owned(&globs, glob_quote(json_get_text(path, "")));
	}
	keys_put(values, "paths.write", json_new_strings(&globs));
	keys_put(values, "paths.exact", json_object_new_boolean(true));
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
	const char *named = json_get_string(file, "llm.provider");
	const char *provider = named && strcmp(named, CLAUDE_CLI) != 0 ? named : "anthropic";
	AUTO_FREE char *usual = xasprintf("%s_API_KEY", provider);

	/* The vendor's own key variable is read anyway, so naming it needs no grant. */
	if (strcasecmp(usual, json_get_text(file, "llm.api_key_env")) != 0)
		manifest_carry(out, "llm.key_env", file, "llm.api_key_env");
	if (json_get(file, "llm"))
		keys_put(out->values, "llm.provider", json_new_string(provider));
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

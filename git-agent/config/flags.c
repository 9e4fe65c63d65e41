#include "git-agent/config/steps.h"

#include "git-agent/config/settings.h"
#include "git-agent/config/table.h"
#include "lib/path.h"
#include "lib/text.h"

const struct option_spec run_options[] = {
	{ "interactive", 'i', NULL, "work with the agent in its own interface, or in a shell" },
	{ "detach", 'd', NULL, "go on in the background, and print the run's id" },
	{ "file", 'F', "<file>", "read the task from this file, or from stdin for -" },
	{ "config", 0, "<file>", "read this manifest instead of the checkout's" },
	{ "base", 0, "<rev>", "start from this commit or candidate instead of HEAD" },
	{ "dirty", 0, NULL, "start from uncommitted work too" },
	{ "trust", 0, NULL, "approve the manifest's grants for this once" },
	{ "setup", 0, "<cmd>", "install dependencies or build, before the roles" },
	{ "planner", 0, "<cmd>", "write a plan for the executor" },
	{ "executor", 0, "<cmd>", "make the change; several take turns" },
	{ "agent", 0, "<name>", "a coding agent as executor; several take turns" },
	{ "evaluator", 0, "<cmd>", "judge the change; of several, all must pass" },
	{ "tests", 0, "<glob>", "JUnit files that evaluators write; old failures do not block" },
	{ "prove", 0, NULL, "require a test that fails without the change" },
	{ "checks", 0, "<glob>", "these paths are checks too, beside the usual ones" },
	{ "allow-check", 0, "<glob>", "changing these checks is part of the task" },
	{ "judge", 0, "<cmd>", "score what the evaluators left, away from the candidate" },
	{ "validator", 0, "<cmd>", "score only the base and the final result" },
	{ "write", 0, "<glob>", "only these paths may change" },
	{ "protect", 0, "<glob>", "these paths may not change" },
	{ "read", 0, "<glob>", "planner and executor see only these paths" },
	{ "hide", 0, "<glob>", "planner and executor do not see these paths" },
	{ "allow-command", 0, "<regex>", "the built-in agent may start only such commands" },
	{ "allow-domain", 0, "<host>[:<port>]", "roles may connect to this host" },
	{ "registries", 0, NULL, "roles may install from your package registries" },
	{ "allow-port", 0, "<port>", "roles may connect to this port of this machine" },
	{ "expose", 0, "<port>", "this port of the executor is on this machine too" },
	{ "allow-read", 0, "<path>", "roles may read this file or folder" },
	{ "env", 0, "<name>", "roles get this variable" },
	{ "provider", 0, "<name>",
	  "anthropic, openai, gemini, openrouter, ollama, azure, bedrock or vertex" },
	{ "model", 0, "<name>", "the model" },
	{ "llm-url", 0, "<url>", "the model API's base URL" },
	{ "key-env", 0, "<name>", "the variable that holds the model API's key" },
	{ "branches", 'k', "<n>", "candidates a round" },
	{ "jobs", 'j', "<n>", "candidates at work at once" },
	{ "rounds", 0, "<n>", "rounds at most" },
	{ "schedule", 0, "<name>", "steady, or rounds that wait for their slowest" },
	{ "maximize", 0, NULL, "a higher score is better" },
	{ "minimize", 0, NULL, "a lower score is better" },
	{ "target", 0, "<x>", "stop at a score this good" },
	{ "stall", 0, "<n>", "stop after <n> rounds in a row without a winner" },
	{ "parallel-scoring", 0, NULL, "the score does not depend on load" },
	{ "repeat", 0, "<n>", "measure a winner <n> times, and not as noise requires" },
	{ "min-gain", 0, "<x>[%]", "by how much a winner must beat the best so far" },
	{ "timeout", 0, "<duration>", "time for one role (30m)" },
	{ "total-time", 0, "<duration>", "time for the whole run" },
	{ "max-memory", 0, "<size>", "memory for one role, or none" },
	{ "max-processes", 0, "<n>", "processes for one role, or none" },
	{ "max-disk", 0, "<size>", "disk space for one role, or none" },
	{ "max-tokens", 0, "<n>", "model tokens for the whole run" },
	{ "max-usd", 0, "<x>", "dollars for the whole run" },
	{ "sandbox", 0, "<name>", "bubblewrap, firejail or none" },
	{ "worktree", 0, "<name>", "overlay or checkout" },
	{ "launcher", 0, "<name>", "local or slurm" },
	{ "branch", 0, "<name>", "the review branch's name" },
	{ "json", 0, NULL, "print the record" },
	{ "report", 0, "<file>", "write the record and the diff as JSON" },
	{ "patch", 0, "<file>", "write the accepted change as a patch" },
	{ "quiet", 'q', NULL, "show no progress" },
	{ "verbose", 'v', NULL, "show all that the roles print" },
	{},
};

/* The key that an option sets, with its path for the caller; or NULL. */
static const struct key *find_key(char **path, const struct key *table, const char *parent,
				  const char *flag)
{
	for (const struct key *key = table; key->name; key++) {
		const struct key *found = NULL;

		if (text_equal(key->flag, flag)) {
			*path = keys_path(parent, key->name);
			return key;
		}
		if (key_is_section(key) && (found = find_key(path, key->members, key->name, flag)))
			return found;
	}
	return NULL;
}

/* What a file would say in place of the option's value. */
static json_object *as_written(const char *flag, const char *text, const struct key *key)
{
	json_object *role;

	if (!strcmp(flag, "allow-read") && *text && *text != '/' && !path_is_within(text, "~")) {
		AUTO_FREE char *here = getcwd(NULL, 0);
		AUTO_FREE char *path = path_join(here ? here : "", text);

		return json_new_string(path);
	}
	if (key->type == KEY_BOOL)
		return json_object_new_boolean(true);
	if (strcmp(flag, "agent") != 0)
		return json_new_string(text);
	role = json_object_new_object();
	json_set_string(role, "agent", text);
	return role;
}

static int read_flag(json_object *given, const char *flag, const char *text, struct error *err)
{
	AUTO_FREE char *path = NULL;
	const struct key *key = find_key(&path, manifest_key.members, "",
					 strcmp(flag, "agent") ? flag : "executor");
	AUTO_FREE char *option = xasprintf("--%s", flag);
	AUTO_PTR(json) written = key ? as_written(flag, text, key) : NULL;
	AUTO_PTR(json) value = NULL;

	if (!key)
		return 0;
	if (!text_is_utf8(text, strlen(text)))
		return error_usage(err, "%s: the value is not UTF-8 text", option);
	if (keys_read(&value, key, written, option, &(struct key_source){}, err) < 0)
		return -1;
	if (key->list && json_get(given, path))
		json_append(json_get(given, path), json_copy(json_object_array_get_idx(value, 0)));
	else
		keys_put(given, path, steal(value));
	return 0;
}

int flags_read(json_object **out, const struct options *flags, struct error *err)
{
	AUTO_PTR(json) given = json_object_new_object();

	if (flags && options_get(flags, "maximize") && options_get(flags, "minimize"))
		return error_usage(err, "--maximize and --minimize cannot go together");
	for (size_t i = 0; flags && i < flags->nr; i++) {
		const char *flag = flags->v[i].spec->name, *text = flags->v[i].value;

		if (!flag || (!strcmp(flag, "sandbox") && sandbox_name_is_unconfined(text)))
			continue;
		if (!strcmp(flag, "maximize") || !strcmp(flag, "minimize"))
			keys_put(given, "search.goal", json_new_string(flag));
		else if (read_flag(given, flag, text, err) < 0)
			return -1;
	}
	*out = steal(given);
	return 0;
}

bool flags_disable_sandbox(const struct options *flags)
{
	return flags && sandbox_name_is_unconfined(options_get(flags, "sandbox"));
}

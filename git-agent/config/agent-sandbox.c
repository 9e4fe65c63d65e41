/* .agent-sandbox.yml, of Agent Sandbox for GitHub Actions. */
#include "git-agent/config/manifest.h"
#include "lib/text.h"
#include "lib/url.h"
#include "worktree/policy/policy.h"

#define KEY_VARIABLE "AGENT_SANDBOX_API_KEY"
#define VENDOR_HOST "api.openai.com"
#define USUAL_MODEL "gpt-4o"

static int check_subcommand(const char *name, struct error *err)
{
	if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789- ")])
		return error_set(err, "'%s' is not the name of a git command", name);
	return 0;
}

static const struct key task_keys[] = {
	{ "description", .required = true, .prose = true },
	{ "instructions", .prose = true },
	{},
};
static const struct key paths_keys[] = {
	{ "read_only", .list = true, .check = policy_check_glob },
	{ "read_write", .list = true, .check = policy_check_glob },
	{},
};
static const struct key meta_keys[] = {
	{ "ignore", .list = true, .check = policy_check_glob },
	{},
};
static const struct key git_keys[] = {
	{ "allowed_subcommands", .list = true, .check = check_subcommand },
	{},
};
static const struct key network_keys[] = {
	{ "allowed_domains", .list = true, .check = policy_check_domain },
	{},
};
static const struct key top_keys[] = {
	{ "agent_task", KEY_MAP, task_keys, .required = true },
	{ "allowed_paths", KEY_MAP, .members = paths_keys },
	{ "meta", KEY_MAP, .members = meta_keys },
	{ "allowed_commands", .list = true, .check = policy_check_command },
	{ "git", KEY_MAP, .members = git_keys },
	{ "network", KEY_MAP, .members = network_keys },
	{},
};

/* Its globs start at the root and know only `*` and `?`. A final slash allows nothing. */
static json_object *globs_at(json_object *file, const char *path, bool hides)
{
	AUTO(strvec) globs = {};

	json_for_each(item, json_get(file, path)) {
		const char *at = json_get_text(item, "");
		struct strbuf glob = {};

		if (!hides && ends_with(at, "/"))
			continue;
		if (hides && (!strchr(at, '/') || !strchr(at, '/')[1]))
			strbuf_addch(&glob, '/');
		for (; *at; at++)
			strbuf_addf(&glob, "%s%c", strchr("[]{}", *at) ? "\\" : "", *at);
		strvec_push_owned(&globs, strbuf_detach(&glob));
	}
	return json_new_strings(&globs);
}

/* The agent is shown what differs from the base branch, or else what the last commit changed. */
static json_object *recent_changes(void)
{
	json_object *sources = json_object_new_array();
	const char *branch = getenv("AGENT_SANDBOX_BASE_BRANCH");
	AUTO(strbuf) word = {};

	text_add_shell_word(&word, branch && *branch ? branch : "HEAD~1");
	json_set_stringf(
		json_append(sources, json_object_new_object()), "shell",
		"for base in %s origin/%s; do "
		"git diff --stat --end-of-options \"$base\" -- 2>/dev/null && break; done; true",
		word.buf, word.buf);
	return sources;
}

static json_object *commands(json_object *file)
{
	AUTO(strvec) patterns = {};
	AUTO(strvec) names = {};

	json_get_strings(&patterns, file, "allowed_commands");
	json_get_strings(&names, file, "git.allowed_subcommands");
	if (!json_get(file, "git.allowed_subcommands"))
		strvec_pushl(&names, "status", "diff", "log", "show", NULL);
	strvec_for_each(name, &names)
		strvec_pushf(&patterns, "git %s( .*)?", name);
	return json_new_strings(&patterns);
}

/* Agent Sandbox lists the model's host. Our gateway reaches it, so roles do not get it. */
static json_object *network(json_object *file, const char *model_url)
{
	AUTO(strvec) rules = {};
	AUTO(url) model = {};
	const char *own = model_url && url_parse(&model, model_url) ? model.host : VENDOR_HOST;

	json_for_each(item, json_get(file, "network.allowed_domains")) {
		const char *rule = json_get_text(item, "");

		if (strcasecmp(rule, own) != 0 && strcasecmp(rule, VENDOR_HOST) != 0)
			strvec_push(&rules, rule);
	}
	return json_new_strings(&rules);
}

static void give(struct manifest *out, const char *path, const char *value)
{
	if (value && *value && !json_get(out->given, path))
		keys_put(out->given, path, json_new_string(value));
}

static void translate(struct manifest *out, json_object *file, UNUSED json_object *document)
{
	json_object *executors = json_object_new_array();
	const char *key = getenv(KEY_VARIABLE);

	give(out, "llm.key_env", key && *key ? KEY_VARIABLE : NULL);
	give(out, "llm.url", getenv("AGENT_SANDBOX_API_URL"));
	give(out, "llm.model", getenv("AGENT_SANDBOX_MODEL"));
	keys_put(out->values, "llm.provider", json_new_string("openai"));
	if (!json_get(out->given, "llm.provider"))
		keys_put(out->values, "llm.model", json_new_string(USUAL_MODEL));
	json_set_string(json_append(executors, json_object_new_object()), "agent", "builtin");
	keys_put(out->values, "roles.executor", executors);

	manifest_carry(out, "task", file, "agent_task.description");
	manifest_carry(out, "instructions", file, "agent_task.instructions");
	keys_put(out->values, "observe", recent_changes());
	keys_put(out->values, "paths.exact", json_object_new_boolean(true));
	keys_put(out->values, "paths.hide", globs_at(file, "meta.ignore", true));
	keys_put(out->values, "paths.read", globs_at(file, "allowed_paths.read_only", false));
	keys_put(out->values, "paths.write", globs_at(file, "allowed_paths.read_write", false));
	keys_put(out->values, "commands", commands(file));
	keys_put(out->values, "network", network(file, json_get_string(out->given, "llm.url")));
}

const struct format agent_sandbox_format = {
	.file = ".agent-sandbox.yml",
	.key = &(const struct key){ .type = KEY_MAP, .members = top_keys },
	.translate = translate,
};

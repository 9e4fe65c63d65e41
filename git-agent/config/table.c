#include "git-agent/config/table.h"

#include <float.h>

#include "lib/path.h"
#include "lib/units.h"
#include "lib/url.h"
#include "roles/agents/agent.h"
#include "worktree/sandbox/machine.h"

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"

int check_backend(const char *name, struct error *err)
{
	if (!strcasecmp(name, SANDBOX_UNCONFINED))
		return error_set(err,
				 "only the option '--sandbox none' can switch the sandbox off");
	return 0;
}

int check_header_name(const char *name, struct error *err)
{
	if (!*name || name[strspn(name, LETTERS DIGITS "!#$%&'*+-.^_`|~")])
		return error_set(err, "this is not the name of an HTTP header");
	return 0;
}

static int check_header_value(const char *value, struct error *err)
{
	return strpbrk(value, "\r\n") ? error_set(err, "a header's value must be one line") : 0;
}

int check_repository_path(const char *path, struct error *err)
{
	AUTO(strvec) parts = {};

	strvec_split(&parts, path, "/");
	if (*path == '/' || path_is_within(path, "~") || strvec_has(&parts, ".."))
		return error_set(err, "'%s' is not a path from the repository's root", path);
	return 0;
}

/* A relative path could be a link that the next commit points elsewhere, after approval. */
static int check_host_path(const char *path, struct error *err)
{
	if (*path != '/' && !path_is_within(path, "~"))
		return error_set(err, "'%s' must start with '/' or '~/'", path);
	return 0;
}

int check_url(const char *text, struct error *err)
{
	AUTO(url) url = {};

	if (!url_parse(&url, text) ||
	    (strcmp(url.scheme, "http") != 0 && strcmp(url.scheme, "https") != 0))
		return error_set(err, "'%s' is not an http:// or https:// URL", text);
	if (url.userinfo)
		return error_set(err,
				 "the URL holds a user or password, which the record would keep");
	return 0;
}

/* The text is not quoted back, because what people put here by mistake is the secret itself. */
int check_variable(const char *name, struct error *err)
{
	if (isdigit((unsigned char)*name) || name[strspn(name, LETTERS DIGITS "_")])
		return error_set(err, "expected only the name of a variable, such as RUST_LOG; "
				      "its value comes from your environment");
	return 0;
}

static int check_role(UNUSED const char *name, json_object *role, struct error *err)
{
	if (!json_get(role, "run") == !json_get(role, "agent"))
		return error_set(err, "a role needs either 'run' or 'agent'");
	if (json_get(role, "run") &&
	    (json_length(json_get(role, "args")) || json_get_bool(role, "personal", false)))
		return error_set(err, "'args' and 'personal' go only with 'agent'");
	return 0;
}

static int check_source(UNUSED const char *name, json_object *source, struct error *err)
{
	bool http = json_get(source, "http");
	int kinds = http + !!json_get(source, "shell") + !!json_get(source, "file") +
		    !!json_get(source, "untracked");

	if (kinds != 1)
		return error_set(err, "a source needs exactly one of 'shell', 'file' and 'http'");
	if (!http && json_object_object_length(source) > 1)
		return error_set(err, "'method', 'headers' and 'timeout' go only with 'http'");
	return 0;
}

static int check_host_rule(UNUSED const char *name, json_object *rule, struct error *err)
{
	if (json_get(rule, "token_env") && *json_get_text(rule, "host") == '*')
		return error_set(err, "a token needs a host that is named in full");
	if (json_get(rule, "methods") && !json_length(json_get(rule, "methods")))
		return error_set(err, "'methods' is empty; leave it out to allow all");
	return 0;
}

static int check_share(const char *text, struct error *err)
{
	AUTO_FREE char *digits = xstrndup(text, strcspn(text, " %"));
	double number;

	if (!ends_with(text, "%") || !units_parse_number(&number, digits) || number <= 0 ||
	    number > 100)
		return error_set(err, "'%s' is not a share such as 25%%", text);
	return 0;
}

static bool is_true(json_object *value)
{
	return json_get_bool(value, "", false);
}

static bool is_lifted(json_object *limit)
{
	return json_get_string(limit, "");
}

static bool raises_memory(json_object *limit)
{
	return is_lifted(limit) || (uint64_t)json_get_int(limit, "", 0) > machine_memory_limit();
}

static bool raises_processes(json_object *limit)
{
	return is_lifted(limit) || (uint64_t)json_get_int(limit, "", 0) > machine_process_limit();
}

/* clang-format off */
#define DURATION KEY_DURATION, .min = 0.001, .max = DURATION_MAX
#define MEMORY KEY_SIZE, .min = MIB
#define GLOBS KEY_TEXT, .list = true, .check = policy_check_glob
#define HOSTS KEY_TEXT, host_rule_keys, .list = true, .check = policy_check_domain, \
	.check_map = check_host_rule
#define PORTS KEY_INTEGER, .list = true, .min = PORT_LOWEST, .max = 65535, .adds = true
#define ARGUMENTS KEY_TEXT, .list = true, .verbatim = true
#define ROLE KEY_MAP, role_keys, .check_map = check_role
#define RUN_KEY(...) { "run", KEY_COMMAND, .shorthand = true, __VA_ARGS__ \
	.help = "A line for the shell, or a list of arguments." }
#define CHOICE(...) KEY_CHOICE, .choices = (const char *const[]){ __VA_ARGS__, NULL }

const char *const provider_names[] = {
	"anthropic", "openai", "gemini", "openrouter", "ollama", "azure", "bedrock", "vertex", NULL,
};
const char *const method_names[] = { "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", NULL };
const struct key header_value_key[] = { { .check = check_header_value } };
static const struct key text_key[] = { { .verbatim = true } };

static const struct key host_rule_keys[] = {
	{ "host", .required = true, .check = policy_check_domain, .help = "As in the short form." },
	{ "methods", KEY_CHOICE, .list = true, .choices = method_names,
	  .help = "The only ones allowed. GET includes HEAD and git's fetch." },
	{ "token_env", .check = check_variable,
	  .help = "The variable that holds a bearer token, which the proxy adds." },
	{},
};

static const struct key setup_keys[] = {
	RUN_KEY(.required = true,),
	{ "network", HOSTS, .grant = "the set-up may connect to",
	  .help = "Hosts that only the set-up may reach." },
	{ "inputs", GLOBS, .help = "What the set-up depends on, in place of what it is seen to use." },
	{ "timeout", DURATION, .help = "In place of limits.timeout." },
	{},
};

#define COMMAND_KEYS \
	{ "timeout", DURATION, .help = "In place of limits.timeout." }, \
	{ "network", HOSTS, .grant = "that role may connect to", \
	  .help = "Hosts that only this role may reach." }
#define ROLE_KEYS RUN_KEY(), \
	{ "agent", .help = "A preset, 'builtin', or a name under 'agents'." }, \
	{ "model", .help = "In place of llm.model. It gives a command the model gateway." }, \
	{ "prompt", .prose = true, .help = "More for the agent's prompt." }, \
	{ "args", ARGUMENTS, .help = "More arguments for the agent." }, \
	{ "personal", KEY_BOOL, .is_grant = is_true, \
	  .grant = "the agent may read your own instructions and skills", \
	  .help = "The agent gets your own instructions and skills, read-only." }, \
	COMMAND_KEYS, \
	{ "gateway", KEY_BOOL, .internal = true }, \
	{ "read_only_tmp", KEY_BOOL, .internal = true }, \
	{ "file_arguments", KEY_BOOL, .internal = true }
#define PRIVATE_KEY { "private", KEY_BOOL, \
	.help = "Its output reaches no other role. By default, if it reads a hidden file." }

static const struct key role_keys[] = { ROLE_KEYS, {} };

static const struct key evaluator_keys[] = {
	ROLE_KEYS,
	{ "keep", .check = check_share,
	  .help = "Only this share of the candidates, the best by its score, goes on, as in 25%." },
	{ "tests", GLOBS, .help = "JUnit files that it writes. Old failures then do not block." },
	PRIVATE_KEY,
	{},
};

static const struct key judge_keys[] = { RUN_KEY(.required = true,), COMMAND_KEYS, PRIVATE_KEY, {} };
static const struct key validator_keys[] = { RUN_KEY(.required = true,), COMMAND_KEYS, {} };

static const struct key roles_keys[] = {
	{ "planner", ROLE, .flag = "planner", .help = "Writes a plan for the executor." },
	{ "executor", ROLE, .list = true, .flag = "executor",
	  .help = "Makes the change. Candidates take several in turn." },
	{ "evaluator", KEY_MAP, evaluator_keys, .check_map = check_role, .list = true,
	  .flag = "evaluator", .help = "Judges the change. Of several, all must pass." },
	{ "judge", KEY_MAP, judge_keys, .flag = "judge",
	  .help = "Scores what the evaluators left in $GIT_AGENT_ARTIFACTS, in the base's tree." },
	{ "validator", KEY_MAP, validator_keys, .flag = "validator",
	  .help = "Scores the base and the final result, unseen by other roles." },
	{ "strategist", ROLE, .help = "Advises the planners of the next rounds." },
	{ "goal_evaluator", ROLE, .help = "Says whether the run has reached its goal." },
	{},
};

static const struct key paths_keys[] = {
	{ "write", GLOBS, .flag = "write", .fallback = "**",
	  .help = "What may be changed. Where only 'read' is given, that." },
	{ "protect", GLOBS, .flag = "protect", .adds = true,
	  .help = "What may not be changed, even where 'write' matches. As in .gitignore." },
	{ "read", GLOBS, .flag = "read", .fallback = "**",
	  .help = "What planner and executor see, beside what they may write." },
	{ "hide", GLOBS, .flag = "hide", .adds = true,
	  .help = "What is absent for them, and present for set-up and evaluator. As in .gitignore." },
	{ "checks", GLOBS, .flag = "checks", .adds = true,
	  .help = "Tests and their settings, beside the usual ones. As in .gitignore." },
	{ "allow_checks", GLOBS, .flag = "allow-check", .adds = true,
	  .help = "Checks that a candidate may change, and be judged by. As in .gitignore." },
	{ "guarded", .list = true, .verbatim = true, .internal = true },
	{ "any_depth", KEY_BOOL, .internal = true },
	{ "exact", KEY_BOOL, .internal = true },
	{},
};

static const struct key observe_keys[] = {
	{ "shell", .help = "A command whose output is observed." },
	{ "file", .check = check_repository_path, .help = "A file of the repository." },
	{ "http", .check = check_url, .grant = "this machine requests, outside the sandbox",
	  .help = "A URL, requested from outside the sandbox." },
	{ "method", KEY_CHOICE, .choices = method_names,
	  .grant = "with the method", .help = "The request's method; GET if left out." },
	{ "headers", KEY_NAMED, header_value_key, .check = check_header_name,
	  .grant = "with the headers",
	  .help = "The request's headers. Their values stay out of the record." },
	{ "timeout", DURATION, .help = "How long the request may take." },
	{ "untracked", .check = check_repository_path, .verbatim = true, .internal = true,
	  .grant = "roles and the record get your untracked file" },
	{},
};

static const struct key search_keys[] = {
	{ "branches", KEY_INTEGER, .min = 1, .max = BRANCHES_MAX, .flag = "branches",
	  .fallback = "1", .help = "Candidates a round." },
	{ "jobs", KEY_INTEGER, .min = 1, .max = BRANCHES_MAX, .flag = "jobs",
	  .help = "Candidates at work at once." },
	{ "rounds", KEY_INTEGER, .min = 1, .max = ROUNDS_MAX, .flag = "rounds", .fallback = "1",
	  .help = "Rounds at most." },
	{ "schedule", CHOICE("steady", "rounds"), .flag = "schedule",
	  .help = "Whether candidates wait for each other. With a goal and several rounds, steady." },
	{ "stall", KEY_INTEGER, .max = ROUNDS_MAX, .flag = "stall",
	  .help = "Stop after so many rounds in a row without a winner." },
	{ "goal", CHOICE("maximize", "minimize"), .help = "Which way the score should go." },
	{ "target", KEY_NUMBER, .min = -DBL_MAX, .flag = "target",
	  .help = "Stop at a score this good." },
	{ "repeat", KEY_INTEGER, .min = 1, .max = 1000, .flag = "repeat",
	  .help = "Measurements of a winner; by default, as many as the noise requires." },
	{ "min_gain", KEY_GAIN, .flag = "min-gain",
	  .help = "By how much a winner must beat the best so far: a number or a percentage." },
	{ "history", KEY_INTEGER, .max = HISTORY_MAX, .fallback = "10",
	  .help = "Earlier candidates that a role is told of." },
	{ "strategist_every", KEY_INTEGER, .min = 1, .max = ROUNDS_MAX, .fallback = "3",
	  .help = "Rounds between two calls of the strategist." },
	{ "parallel_scoring", KEY_BOOL, .flag = "parallel-scoring",
	  .help = "The score does not depend on load, so evaluators may run at once." },
	{ "score_per_round", KEY_BOOL, .internal = true },
	{ "strategy_once", KEY_BOOL, .internal = true },
	{},
};

static const struct key limits_keys[] = {
	{ "timeout", DURATION, .flag = "timeout", .fallback = "30m", .help = "Time for one role." },
	{ "total_time", DURATION, .flag = "total-time", .help = "Time for the whole run." },
	{ "memory", MEMORY, .flag = "max-memory", .liftable = true, .is_grant = raises_memory,
	  .grant = "roles may take more of this machine's memory than by default; their limit is",
	  .help = "Memory for one role, or 'none'." },
	{ "processes", KEY_INTEGER, .min = 1, .max = 1 << 22, .flag = "max-processes",
	  .liftable = true, .is_grant = raises_processes,
	  .grant = "roles may start more processes than by default; their limit is",
	  .help = "Processes for one role, or 'none'." },
	{ "disk", KEY_SIZE, .min = MIB, .flag = "max-disk", .liftable = true, .is_grant = is_lifted,
	  .grant = "roles may fill the disk; their limit is",
	  .help = "Disk space for what one role writes, or 'none'." },
	{ "tokens", KEY_INTEGER, .min = 1, .flag = "max-tokens",
	  .help = "Model tokens for the whole run." },
	{ "usd", KEY_NUMBER, .min = 1e-9, .flag = "max-usd", .help = "Dollars for the whole run." },
	{ "turns", KEY_INTEGER, .min = 1, .max = 100000,
	  .help = "Model calls for one start of the built-in agent." },
	{},
};

static const struct key price_keys[] = {
	{ "input", KEY_NUMBER, .required = true, .help = "Dollars for a million input tokens." },
	{ "output", KEY_NUMBER, .required = true, .help = "The same for output tokens." },
	{ "cache_read", KEY_NUMBER, .help = "The same for tokens read from the cache." },
	{ "cache_write", KEY_NUMBER, .help = "The same for tokens written to the cache." },
	{},
};

static const struct key llm_keys[] = {
	{ "provider", KEY_CHOICE, .choices = provider_names, .flag = "provider",
	  .grant = "roles may use the model server on this machine,", .grant_value = "ollama",
	  .help = "The API; 'openai' also stands for servers compatible with it." },
	{ "model", .flag = "model", .help = "The model's name." },
	{ "url", .check = check_url, .flag = "llm-url",
	  .grant = "your API key and the prompts go to",
	  .help = "The API's base URL, as the vendor's SDK takes it." },
	{ "key_env", .check = check_variable, .flag = "key-env",
	  .grant = "the model's server gets the value of",
	  .help = "The variable that holds the key." },
	{ "key_command", KEY_COMMAND, 
	  .grant = "this machine runs, outside the sandbox, and gives the model's server the output of",
	  .help = "A command that prints the key. It is run again when the key is refused." },
	{ "headers", KEY_NAMED, header_value_key, .check = check_header_name,
	  .grant = "the model's server gets the headers",
	  .help = "More headers for the model's server. ${NAME} in a value is that variable." },
	{ "api", CHOICE("chat", "responses"),
	  .help = "Which of OpenAI's APIs the built-in agent and opencode speak." },
	{ "price", KEY_MAP, price_keys, .help = "What tokens cost." },
	{},
};

static const struct key host_keys[] = {
	{ "read", .list = true, .check = check_host_path, .flag = "allow-read", .adds = true,
	  .grant = "every role may read", .help = "Files and folders that roles may read." },
	{ "env", .list = true, .check = check_variable, .flag = "env", .adds = true,
	  .grant = "every role gets the value of", .help = "Variables that roles get." },
	{ "devices", .list = true, .check = check_host_path, .grant = "every role may use",
	  .help = "Devices that roles may use." },
	{ "ports", PORTS, .flag = "allow-port", .grant = "every role may connect to this machine's port",
	  .help = "Ports of this machine's loopback that are on a role's too." },
	{ "expose", PORTS, .flag = "expose", .grant = "the executor may answer on this machine's port",
	  .help = "Ports of the executor's loopback that are on this machine's too." },
	{},
};

static const struct key sandbox_keys[] = {
	{ "backend", KEY_CHOICE, .shorthand = true, .choices = sandbox_names,
	  .check = check_backend, .flag = "sandbox", .help = "The program that confines roles." },
	{ "extra_args", ARGUMENTS, .grant = "the sandbox is loosened in any way by",
	  .help = "More arguments for that program." },
	{},
};

#define JOBS_ASK "cluster jobs ask for"
static const struct key launcher_keys[] = {
	{ "kind", CHOICE("local", "slurm"), .shorthand = true, .flag = "launcher",
	  .fallback = "local", .grant = "jobs are submitted in your name to", .grant_value = "slurm",
	  .help = "Where candidates run." },
	{ "partition", .grant = JOBS_ASK, .help = "The Slurm partition." },
	{ "cpus", KEY_INTEGER, .min = 1, .max = 65536, .grant = JOBS_ASK, .help = "CPUs a job." },
	{ "memory", MEMORY, .grant = JOBS_ASK, .help = "Memory a job." },
	{ "gpus", KEY_INTEGER, .max = 1024, .grant = JOBS_ASK, .help = "GPUs a job." },
	{ "time", DURATION, .grant = JOBS_ASK, .help = "Time a job." },
	{ "extra_args", ARGUMENTS, .grant = "Slurm is started, outside the sandbox, with",
	  .help = "More arguments for Slurm." },
	{},
};

static const struct key agent_keys[] = {
	{ "run", KEY_COMMAND, .required = true,
	  .help = "What starts the agent, which gets its prompt on stdin." },
	{ "provider", CHOICE("anthropic", "openai", "gemini"), .help = "The API that it needs." },
	{ "model", .help = "Its model where none is given." },
	{ "env", KEY_NAMED, text_key, .help = "Variables that it gets." },
	{ "files", KEY_NAMED, text_key, .help = "Files in its private home folder." },
	{ "answer", .help = "Where its JSON output has its last word." },
	{ "failure", .help = "Where its JSON output has its error." },
	{},
};

static const struct key agent_key[] = {
	{ .type = KEY_MAP, .members = agent_keys, .check_map = agent_check_definition },
};

static const struct key top_keys[] = {
	{ "task", .prose = true, .help = "What to do, where the command line names no task." },
	{ "instructions", .prose = true, .help = "What agents are told beside every task." },
	{ "setup", KEY_MAP, setup_keys, .flag = "setup",
	  .help = "Installs dependencies or builds. It runs again when what it uses changes." },
	{ "roles", KEY_MAP, roles_keys, .help = "Who does what." },
	{ "tests", GLOBS, .flag = "tests", .adds = true,
	  .help = "JUnit files that any of the evaluators writes." },
	{ "prove", KEY_BOOL, .flag = "prove",
	  .help = "A candidate must bring a test that fails on the base's code." },
	{ "paths", KEY_MAP, paths_keys, .help = "Globs from the repository's root." },
	{ "commands", .list = true, .check = policy_check_command, .flag = "allow-command",
	  .adds = true, .help = "Patterns for the commands that the built-in agent may start." },
	{ "network", HOSTS, .flag = "allow-domain", .adds = true,
	  .grant = "every role may connect to",
	  .help = "Hosts that roles may reach: HOST[:PORT], *.DOMAIN, or * for any public one." },
	{ "registries", KEY_BOOL, .flag = "registries", .is_grant = is_true,
	  .grant = "roles may read, as you, your package registries and the project's git dependencies",
	  .help = "Roles may install packages. They cannot publish, and get no token." },
	{ "policy", .check = check_repository_path,
	  .help = "A file of rules that narrow what roles may do." },
	{ "observe", KEY_MAP, observe_keys, .list = true, .check_map = check_source,
	  .help = "What planner and executor are shown each round." },
	{ "search", KEY_MAP, search_keys, .help = "Candidates, rounds and scores." },
	{ "limits", KEY_MAP, limits_keys, .help = "What a role or the run may use." },
	{ "llm", KEY_MAP, llm_keys, .help = "The model." },
	{ "agents", KEY_NAMED, agent_key, .help = "Your own agent presets, by name." },
	{ "host", KEY_MAP, host_keys, .help = "What roles get of this machine." },
	{ "sandbox", KEY_MAP, sandbox_keys, .help = "How roles are confined." },
	{ "worktree", CHOICE("overlay", "checkout"), .flag = "worktree",
	  .help = "How a candidate gets its worktree." },
	{ "launcher", KEY_MAP, launcher_keys, .help = "Running candidates on a cluster." },
	{ "source", .verbatim = true, .internal = true },
	{ "policy_rules", KEY_JSON, .internal = true },
	{ "foreign", KEY_JSON, .internal = true },
	{},
};

const struct key manifest_key = {
	.type = KEY_MAP,
	.members = top_keys,
	.help = "The manifest of git agent, .git-agent.yml.",
};
/* clang-format on */

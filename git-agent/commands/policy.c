#include "git-agent/checks/simulation.h"
#include "git-agent/commands/command.h"
#include "lib/path.h"
#include "lib/text.h"
#include "worktree/policy/files.h"

#define SYNOPSIS "(init | check | explain | report) [<options>] [<workspace>]"

struct request {
	const struct options *options;
	const char *verb, *workspace;
	const char *policy, *trace, *run; /* NULL where not given */
	size_t questions;
	bool json;
	struct repo *repo;
	struct simulation simulation;
};

static void request_release(struct request *request)
{
	simulation_release(&request->simulation);
	if (request->repo)
		repo_free(request->repo);
}

/* The tool that an option asks about, or NULL for another option. */
static const char *tool_asked(const struct option_use *use)
{
	static const char *const tools[][2] = {
		{ "write", "write" },
		{ "read", "read" },
		{ "command", "exec" },
		{ "url", "web_fetch" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(tools); i++)
		if (!strcmp(use->spec->name, tools[i][0]))
			return tools[i][1];
	return NULL;
}

static int read_request(struct request *request, struct error *err)
{
	const struct options *options = request->options;
	const char *format = options_get(options, "format");

	request->policy = options_get(options, "policy");
	request->trace = options_get(options, "trace");
	request->run = options_get(options, "run");
	request->json = text_equal(format, "json") || options_get(options, "json") ||
			text_equal(request->verb, "report");
	for (size_t i = 0; i < options->nr; i++)
		request->questions += tool_asked(&options->v[i]) != NULL;
	if (format && strcmp(format, request->json ? "json" : "text") != 0)
		return error_usage(err, "--format must be %s, not '%s'",
				   request->json ? "json here" : "text or json", format);
	if (request->policy && options_get(options, "config"))
		return error_usage(err, "give --policy or --config, not both");
	if (!!request->trace + !!request->run + !!request->questions > 1)
		return error_usage(err,
				   "give only one of --trace, --run and questions like --write");
	return 0;
}

/* Only --config is handed on: --write and --read mean something else to the settings. */
static int use_manifest(struct request *request, struct error *err)
{
	struct option_use config = { .spec = &(const struct option_spec){ .name = "config" },
				     .value = options_get(request->options, "config") };
	struct options flags = { .v = &config, .nr = config.value != NULL };
	AUTO(settings) settings = {};

	if (repo_open(&request->repo, NULL, err) < 0 && !config.value)
		return -1;
	error_release(err);
	if (settings_load(&settings, request->repo, &flags, NULL, err) < 0)
		return -1;
	return simulation_use_settings(&request->simulation, &settings, err);
}

static int choose_judge(struct request *request, struct error *err)
{
	AUTO_FREE char *usual = path_join(request->workspace, WORKSPACE_POLICY);
	bool has_workspace =
		command_arg(request->options, 1) || !(request->run || request->questions);

	if (!request->policy && (options_get(request->options, "config") || !has_workspace))
		return use_manifest(request, err);
	if (!request->policy && access(usual, F_OK) < 0 && errno == ENOENT)
		return error_usage(err,
				   "there is no '%s'; 'git agent policy init' writes a sample, and "
				   "--write, --read, --command, --url or --run ask the manifest",
				   usual);
	return simulation_use_file(&request->simulation, request->policy ? request->policy : usual,
				   err);
}

/* As git takes a path: from the current folder, if that is within the checkout. */
static char *from_root(const struct repo *repo, const char *path)
{
	AUTO_FREE char *here = getcwd(NULL, 0);
	AUTO_FREE char *joined = NULL, *whole = NULL;
	const char *rest;

	if (!repo || !repo->top || !here || !path_is_within(here, repo->top))
		return xstrdup(path);
	joined = *path == '/' ? xstrdup(path) : path_join(here, path);
	whole = normalize_path(joined);
	if (!path_is_within(whole, repo->top))
		return steal(whole);
	rest = whole + strlen(repo->top);
	return normalize_path(rest + (*rest == '/'));
}

static void ask(struct request *request, const struct option_use *use)
{
	const char *name = use->spec->name;
	struct action action = { .tool = tool_asked(use) };
	AUTO_FREE char *path = NULL, *id = NULL;

	if (!strcmp(name, "command"))
		action.command = use->value;
	else if (!strcmp(name, "url"))
		action.url = use->value;
	else
		action.path = path = from_root(request->repo, use->value);
	id = xasprintf("%s %s", name, path ? path : use->value);
	simulation_add(&request->simulation, id, ROLE_EXECUTOR, &action);
}

static int replay(struct request *request, struct error *err)
{
	AUTO_PTR(repo) repo = NULL;
	AUTO(stored_run) stored = {};

	if (open_run(&repo, &stored, request->run, err) < 0)
		return -1;
	simulation_add_record(&request->simulation, stored.run, stored.candidate);
	return 0;
}

static int add_actions(struct request *request, struct error *err)
{
	AUTO_FREE char *usual = path_join(request->workspace, WORKSPACE_TRACE);

	if (request->run)
		return replay(request, err);
	if (!request->questions)
		return simulation_add_trace(&request->simulation,
					    request->trace ? request->trace : usual, err);
	for (size_t i = 0; i < request->options->nr; i++)
		if (tool_asked(&request->options->v[i]))
			ask(request, &request->options->v[i]);
	return 0;
}

static int simulate(struct request *request, struct error *err)
{
	const struct simulation *simulation = &request->simulation;
	bool explaining = text_equal(request->verb, "explain");

	if (read_request(request, err) < 0 || choose_judge(request, err) < 0 ||
	    add_actions(request, err) < 0)
		return -1;
	if (request->json)
		simulation_print_json(simulation);
	else if (explaining)
		simulation_print_markdown(simulation);
	else if (request->questions)
		simulation_print_answers(simulation);
	else
		simulation_print_text(simulation);
	fflush(stdout);
	strvec_for_each(note, &simulation->notes)
		text_print(stderr, "note: %s\n", note);
	return explaining || simulation_is_ok(simulation) ? EXIT_OK : EXIT_NO;
}

static int init(const struct request *request, struct error *err)
{
	if (request->options->nr)
		return error_usage(err, "'policy init' takes no options");
	if (workspace_create(request->workspace, err) < 0)
		return -1;
	text_print(stdout, "Wrote " WORKSPACE_POLICY " and " WORKSPACE_TRACE " in '%s'\n",
		   request->workspace);
	return EXIT_OK;
}

static int policy(const struct options *options, struct error *err)
{
	AUTO(request) request = { .options = options, .verb = command_arg(options, 0) };

	request.workspace = command_arg(options, 1) ? command_arg(options, 1) : ".";
	if (text_equal(request.verb, "init"))
		return init(&request, err);
	if (text_equal(request.verb, "check") || text_equal(request.verb, "explain") ||
	    text_equal(request.verb, "report"))
		return simulate(&request, err);
	return error_usage(err, "expected init, check, explain or report\n"
				"usage: git agent policy " SYNOPSIS);
}

static const struct option_spec policy_options[] = {
	{ "policy", 0, "<file>", "judge by this policy file" },
	{ "config", 0, "<file>", "judge by this manifest" },
	{ "trace", 0, "<file>", "judge the actions of this trace file" },
	{ "run", 0, "<run>", "judge the actions of a recorded run" },
	{ "write", 0, "<path>", "may the executor change this file?" },
	{ "read", 0, "<path>", "may it see this file?" },
	{ "command", 0, "<line>", "may the built-in agent start this?" },
	{ "url", 0, "<url>", "may the executor request this?" },
	{ "format", 0, "<format>", "text or json" },
	{ "json", 0, NULL, "the same as --format json" },
	{},
};

const struct command command_policy = {
	.name = "policy",
	.synopsis = SYNOPSIS,
	.summary = "see what would be allowed, without running anything",
	.options = policy_options,
	.max_args = 2,
	.run = policy,
};

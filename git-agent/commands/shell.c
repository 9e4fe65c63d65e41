#include "git-agent/commands/command.h"
#include "git-agent/config/trust.h"
#include "lib/path.h"

/* The user's own shell, if it is the system's and so will be there. */
static char *choose_shell(void)
{
	const char *own = getenv("SHELL");
	char *found = NULL;

	if (own && (path_is_within(own, "/usr") || path_is_within(own, "/bin")))
		found = path_find_program(own, NULL);
	if (!found)
		found = path_find_program("/bin/bash", NULL);
	return found ? found : xstrdup("/bin/sh");
}

static int shell(const struct options *options, struct error *err)
{
	AUTO_PTR(repo) repo = NULL;
	AUTO(settings) settings = {};
	AUTO(strvec) argv = {};
	AUTO_PTR(run) run = NULL;
	AUTO(result) result = {};

	if (repo_open(&repo, NULL, err) < 0 ||
	    settings_load(&settings, repo, options, NULL, err) < 0)
		return -1;
	trust_narrow(&settings, ROLE_SETUP);
	if (conduct_new_run(&run, repo, options, err) < 0 ||
	    trust_require(&settings, repo, options_get(options, "trust") != NULL, err) < 0)
		return -1;
	strvec_extend(&argv, &options->args);
	if (!argv.nr)
		strvec_push_owned(&argv, choose_shell());
	if (isatty(STDIN_FILENO) && !options->args.nr)
		fputs("This is the executor's sandbox. Nothing that you change here is kept.\n",
		      stderr);
	if (engine_try(&result, JOB_SHELL, &(struct engine_request){ repo, &settings, run }, &argv,
		       err) < 0)
		return -1;
	return result.exit;
}

const struct command command_shell = {
	.name = "shell",
	.synopsis = "[<options>] [-- <command>...]",
	.summary = "open a shell in the sandbox that the executor would get",
	.of_run =
		"config base dirty trust setup read hide allow-domain registries allow-port expose "
		"allow-read env max-memory "
		"max-processes max-disk sandbox worktree",
	.max_args = ANY_ARGS,
	.run = shell,
};

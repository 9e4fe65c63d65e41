#include "git-agent/commands/command.h"

static int start_run(const struct options *options, struct error *err)
{
	AUTO_PTR(repo) repo = NULL;
	AUTO(settings) settings = {};
	AUTO_PTR(run) run = NULL;
	AUTO_FREE char *task = NULL;

	if (read_words(&task, options, command_arg(options, 0), err) < 0 ||
	    open_ledger(&repo, err) < 0 || settings_load(&settings, repo, options, task, err) < 0 ||
	    conduct_new_run(&run, repo, options, err) < 0)
		return -1;
	run->branch_wanted = xstrdup_or_null(options_get(options, "branch"));
	return conduct(&(struct engine_request){ repo, &settings, run }, options, err);
}

const struct command command_run = {
	.name = "run",
	.synopsis = "[<options>] [<task>]",
	.summary = "have an agent or a script make a change, for review on a branch",
	.options = run_options,
	.max_args = 1,
	.run = start_run,
};

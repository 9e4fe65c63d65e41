#include "git-agent/commands/command.h"
#include "git-agent/commands/conduct.h"
#include "git-agent/commands/open.h"

static int run(const struct options *options, struct error *err)
{
	AUTO_PTR(repo) repo = NULL;
	AUTO(settings) settings = { 0 };
	struct engine_request request = {
		.settings = &settings,
		.branch = options_get(options, "branch"),
	};
	struct oid head;

	if (open_ledger(&repo, err) < 0 ||
	    settings_load(&settings, repo, options, command_arg(options, 0), err) < 0)
		return -1;
	request.repo = repo;
	if (conduct_find_base(&request, &head, options, err) < 0)
		return -1;
	return conduct(&request, options, err);
}

const struct command command_run = {
	.name = "run",
	.synopsis = "[<options>] [<task>]",
	.summary = "have an agent or a script make a change, for review on a branch",
	.options = run_options,
	.max_args = 1,
	.run = run,
};

#include "git-agent/commands/command.h"
#include "git-agent/commands/open.h"
#include "git-agent/output/summary.h"
#include "git-agent/output/terminal.h"

static const struct option_spec show_options[] = {
	{ "json", 0, NULL, "print the record, or the candidate's part of it" },
	{ 0 },
};

static int show(const struct options *options, struct error *err)
{
	AUTO_PTR(repo) repo = NULL;
	AUTO(stored_run) run = { 0 };
	AUTO(pager) pager = { 0 };
	bool color;

	if (open_run(&repo, &run, command_arg(options, 0), err) < 0)
		return -1;
	color = color_wanted(repo, STDOUT_FILENO);
	pager_start(&pager, repo);
	if (options_get(options, "json"))
		json_print(stdout, run.candidate ? run.candidate : run.record);
	else if (run.candidate)
		summary_print_candidate(stdout, repo, run.record, run.candidate, color);
	else
		summary_print_all(stdout, repo, run.record, color);
	return EXIT_OK;
}

const struct command command_show = {
	.name = "show",
	.synopsis = "[--json] [<run>[/<candidate>]]",
	.summary = "show how a run or one of its candidates fared",
	.options = show_options,
	.max_args = 1,
	.run = show,
};

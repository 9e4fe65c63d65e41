#include "git-agent/commands/command.h"
#include "git-agent/output/display.h"
#include "git-agent/output/report.h"
#include "git-agent/output/terminal.h"

static const struct option_spec show_options[] = {
	{ "json", 0, NULL, "print the record, or the candidate's part of it" },
	{ "csv", 0, NULL, "print a table with a row for each candidate" },
	{},
};

static int show(const struct options *options, struct error *err)
{
	AUTO_PTR(repo) repo = NULL;
	AUTO(stored_run) stored = {};
	AUTO_PTR(json) json = NULL;
	AUTO(pager) pager = {};
	AUTO(strbuf) table = {};
	bool color;

	if (options_get(options, "json") && options_get(options, "csv"))
		return error_usage(err, "--json and --csv cannot go together");

	if (open_run(&repo, &stored, command_arg(options, 0), err) < 0)
		return -1;
	color = color_wanted(repo, STDOUT_FILENO);
	pager_start(&pager, repo);
	if (options_get(options, "json")) {
		json = stored.candidate ? record_candidate_to_json(stored.candidate)
					: record_to_json(stored.run);
		json_print(stdout, json);
	} else if (options_get(options, "csv")) {
		report_csv(&table, stored.run, stored.candidate);
		fputs(table.buf, stdout);
	} else if (stored.candidate) {
		summary_print_candidate(stdout, repo, stored.run, stored.candidate, color);
	} else {
		summary_print_all(stdout, repo, stored.run, color);
	}
	return EXIT_OK;
}

const struct command command_show = {
	.name = "show",
	.synopsis = "[--json | --csv] [<run>[/<candidate>]]",
	.summary = "show how a run or one of its candidates fared",
	.options = show_options,
	.max_args = 1,
	.run = show,
};

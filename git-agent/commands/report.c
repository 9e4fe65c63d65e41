#include "git-agent/output/report.h"

#include "git-agent/commands/command.h"
#include "lib/file.h"

static const struct option_spec report_options[] = {
	{ "format", 0, "(md|html)", "a pull request's body (the default), or one web page" },
	{ "json", 0, NULL, "the record, with the result's files and diff beside it" },
	{ "output", 'o', "<file>", "write there instead of to standard output" },
	{},
};

static int write_json(const char *path, struct repo *repo, const struct run *run, struct error *err)
{
	AUTO_PTR(json) report = NULL;

	if (path)
		return report_write_file(path, repo, run, err);
	if (report_json(&report, repo, run, err) < 0)
		return -1;
	json_print(stdout, report);
	return EXIT_OK;
}

static int write_page(const char *path, const char *format, struct repo *repo,
		      const struct run *run, struct error *err)
{
	AUTO(strbuf) page = {};

	if (!format)
		format = path && ends_with(path, ".html") ? "html" : "md";
	if (report_render(&page, format, repo, run, err) < 0)
		return -1;
	if (path)
		return file_write(AT_FDCWD, path, page.buf, page.len, 0666, err);
	fputs(page.buf, stdout);
	return EXIT_OK;
}

static int report(const struct options *options, struct error *err)
{
	const char *path = options_get(options, "output"), *format = options_get(options, "format");
	bool json = options_get(options, "json");
	AUTO_PTR(repo) repo = NULL;
	AUTO(stored_run) stored = {};

	if (json && format)
		return error_usage(err, "--json and --format cannot be used together");
	if (open_run(&repo, &stored, command_arg(options, 0), err) < 0)
		return -1;
	if (json)
		return write_json(path, repo, stored.run, err);
	return write_page(path, format, repo, stored.run, err);
}

const struct command command_report = {
	.name = "report",
	.synopsis = "[--format (md|html) | --json] [-o <file>] [<run>]",
	.summary = "write a page about a run for its reviewers",
	.options = report_options,
	.max_args = 1,
	.run = report,
};

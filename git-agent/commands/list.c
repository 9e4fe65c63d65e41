#include <limits.h>
#include <math.h>

#include "git-agent/commands/command.h"
#include "git-agent/commands/open.h"
#include "git-agent/output/summary.h"
#include "git-agent/output/terminal.h"
#include "lib/text.h"

#define TASK_WIDTH 60

static const struct option_spec list_options[] = {
	{ "max-count", 'n', "<number>", "list this many runs, not 20" },
	{ "json", 0, NULL, "print an array of summaries" },
	{ 0 },
};

static json_object *summarise(const struct stored_run *run)
{
	static const char *const keys[] = { "id",	"task",	      "status", "stop",	  "started",
					    "finished", "seconds",    "base",	"branch", "commit",
					    "score",	"base_score", "usage",	"error" };
	json_object *summary = json_object_new_object();

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		json_share(summary, keys[i], json_get(run->record, keys[i]));
	json_set_int(summary, "candidates",
		     (int64_t)json_length(json_get(run->record, "candidates")));
	json_set_bool(summary, "live", run->live);
	return summary;
}

/* One record that cannot be read must not hide the others. */
static void add_summary(json_object *summaries, struct repo *repo, const struct run_ref *ref)
{
	AUTO(stored_run) run = { 0 };
	AUTO(error) err = { 0 };

	if (ledger_load(&run, repo, ref, &err) < 0) {
		json_object *summary = json_append(summaries, summarise(&run));

		json_set_string(summary, "id", ref->id);
		json_set_string(summary, "status", "unreadable");
		json_set_string(summary, "error", err.message);
	} else if (run.record) {
		json_append(summaries, summarise(&run));
	}
}

static void print_line(json_object *summary, bool color)
{
	const char *id = json_get_text(summary, "id"), *status = json_get_text(summary, "status");
	const char *task = json_get_string(summary, "task");
	AUTO_FREE char *what = task ? text_one_line(task, TASK_WIDTH)
				    : text_one_line(json_get_text(summary, "error"), 4 * KIB);
	double score = json_get_number(summary, "score", NAN);

	color_print(stdout, color ? COLOR_DIM : NULL, "%.*s", (int)(run_id_short(id) - id), id);
	color_print(stdout, color ? COLOR_YELLOW : NULL, "%s", run_id_short(id));
	color_print(stdout, color ? summary_color(status) : NULL, "  %-11s", status);
	color_print(stdout, NULL, "  %s", what);
	if (!isnan(score))
		color_print(stdout, color ? COLOR_DIM : NULL, " [score %.6g]", score);
	if (json_get(summary, "branch") && json_get(summary, "commit"))
		color_print(stdout, color ? COLOR_CYAN : NULL, " (%s)",
			    json_get_text(summary, "branch"));
	putchar('\n');
}

static int list(const struct options *options, struct error *err)
{
	AUTO_PTR(json) summaries = json_object_new_array();
	AUTO_PTR(repo) repo = NULL;
	AUTO(run_refs) runs = { 0 };
	AUTO(pager) pager = { 0 };
	long limit = 20;
	bool color;

	if (options_get_int(&limit, options, "n", 0, INT_MAX, err) < 0)
		return -1;
	runs.limit = limit;
	if (open_ledger(&repo, err) < 0 || ledger_list(&runs, repo, err) < 0)
		return -1;
	for (size_t i = 0; i < runs.nr; i++)
		add_summary(summaries, repo, &runs.v[i]);
	color = color_wanted(repo, STDOUT_FILENO);
	pager_start(&pager, repo);
	if (options_get(options, "json"))
		json_print(stdout, summaries);
	else
		json_for_each(summary, summaries)
			print_line(summary, color);
	return EXIT_OK;
}

const struct command command_list = {
	.name = "list",
	.synopsis = "[-n <number>] [--json]",
	.summary = "list the runs, newest first",
	.options = list_options,
	.run = list,
};

#include "git-agent/commands/command.h"
#include "git-agent/ledger/review.h"
#include "git-agent/output/terminal.h"
#include "lib/text.h"

#define TASK_WIDTH 60

static const struct word unreadable = { "unreadable", .tone = TONE_BAD };

static const struct option_spec list_options[] = {
	{ "max-count", 'n', "<number>", "list this many runs, not 20" },
	{ "json", 0, NULL, "print an array of summaries" },
	{},
};

/* Whether its branch is there, with work that the current branch lacks. */
static bool awaits_review(const struct stored_run *stored, struct repo *repo,
			  const struct refs *branches)
{
	const struct run *run = stored->run;
	AUTO(error) unborn = {};
	struct oid tip, head;

	if (!run || stored->live || !run_has_result(run) || !run->branch)
		return false;
	tip = refs_get(branches, BRANCH_REFS, run->branch);
	return !oid_is_zero(&tip) && (repo_resolve(&head, repo, "HEAD", &unborn) < 0 ||
				      !repo_is_ancestor(repo, &run->commit, &head));
}

/* `stored` has no run if its record cannot be read; `error` then says why. */
static json_object *summarise(const struct stored_run *stored, const char *id, const char *error,
			      bool waits)
{
	static const char *const keys[] = { "id",	"task",	      "status", "stop",	  "started",
					    "finished", "seconds",    "base",	"branch", "commit",
					    "score",	"base_score", "usage",	"error" };
	const struct run *run = stored->run;
	AUTO_PTR(json) record = run ? record_head_to_json(run) : NULL;
	json_object *summary = json_object_new_object();

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		json_share(summary, keys[i], json_get(record, keys[i]));
	json_set_int(summary, "candidates", run ? (int64_t)run->candidates.nr : 0);
	json_set_bool(summary, "live", stored->live);
	json_set_bool(summary, "to_review", waits);
	if (!run) {
		json_set_string(summary, "id", id);
		json_set_string(summary, "status", unreadable.name);
		json_set_string(summary, "error", error);
	}
	return summary;
}

static void print_line(const struct run *run, const char *id, const char *error, bool waits,
		       bool color)
{
	const struct word *status = run ? &statuses[run->status] : &unreadable;
	AUTO_FREE char *what =
		run ? text_one_line(run->task ?: "", TASK_WIDTH) : text_one_line(error, 4 * KIB);

	color_print(stdout, color ? COLOR_DIM : NULL, "%.*s", (int)(run_id_short(id) - id), id);
	color_print(stdout, color ? COLOR_YELLOW : NULL, "%s", run_id_short(id));
	color_print(stdout, color ? color_of_tone(status->tone) : NULL, "  %-11s", status->name);
	color_print(stdout, NULL, "  %s", what);
	if (run && run_score(run).known)
		color_print(stdout, color ? COLOR_DIM : NULL, " [score %.6g]",
			    run_score(run).value);
	if (run && run->branch && run_has_result(run))
		color_print(stdout, color ? COLOR_CYAN : NULL, " (%s)", run->branch);
	if (waits)
		color_print(stdout, color ? COLOR_YELLOW : NULL, " to review%s",
			    run_awaits_verdict(run) ? ", tip not judged" : "");
	putchar('\n');
}

static int list(const struct options *options, struct error *err)
{
	AUTO_PTR(json) summaries = json_object_new_array();
	AUTO_PTR(repo) repo = NULL;
	AUTO(run_refs) runs = {};
	AUTO(refs) branches = {};
	AUTO(pager) pager = {};
	long limit = 20;
	bool json = options_get(options, "json"), color;

	if (options_get_int(&limit, options, "n", 0, INT_MAX, err) < 0)
		return -1;
	if (open_ledger(&repo, err) < 0 || ledger_list(&runs, repo, NULL, err) < 0 ||
	    refs_load(&branches, repo, BRANCH_REFS, err) < 0)
		return -1;
	color = color_wanted(repo, STDOUT_FILENO);
	pager_start(&pager, repo);
	for (size_t i = 0; i < runs.nr && i < (size_t)limit; i++) {
		AUTO(stored_run) stored = {};
		AUTO(error) damage = {};
		bool waits;

		/* One record that cannot be read must not hide the others. */
		if (!ledger_load(&stored, repo, &runs.v[i], &damage) && !stored.run)
			continue;
		if (stored.run && !stored.live)
			error_ignore(review_see(stored.run, repo, &branches, &damage), &damage);
		waits = awaits_review(&stored, repo, &branches);
		if (json)
			json_append(summaries,
				    summarise(&stored, runs.v[i].id, damage.message, waits));
		else
			print_line(stored.run, runs.v[i].id, damage.message, waits, color);
	}
	if (json)
		json_print(stdout, summaries);
	return EXIT_OK;
}

const struct command command_list = {
	.name = "list",
	.synopsis = "[-n <number>] [--json]",
	.summary = "list the runs, newest first",
	.options = list_options,
	.run = list,
};

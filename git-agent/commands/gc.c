#include "git-agent/commands/command.h"
#include "git-agent/ledger/journal.h"
#include "git-agent/ledger/ledger.h"
#include "git-agent/ledger/salvage.h"
#include "lib/clock.h"
#include "lib/units.h"
#include "worktree/snapshot/worktree.h"

#define DAY (24L * 60 * 60)

static const struct option_spec gc_options[] = {
	{ "dry-run", 'n', NULL, "say what would go, and remove nothing" },
	{ "older-than", 0, "<days>", "also drop the runs that ended this long ago" },
	{},
};

/* A run that has a journal is live, or its work is not saved yet. */
static bool has_expired(struct repo *repo, const struct run_ref *ref, const char *cutoff)
{
	AUTO(stored_run) stored = {};
	AUTO(error) unreadable = {};

	if (!journal_is_empty(repo, ref->id) || ledger_load(&stored, repo, ref, &unreadable) < 0 ||
	    !stored.run)
		return false;
	return stored.run->finished && strcmp(stored.run->finished, cutoff) <= 0 &&
	       !salvage_is_waiting(repo, stored.run);
}

static int drop_old_runs(struct repo *repo, long days, bool dry_run, struct error *err)
{
	AUTO_FREE char *cutoff = clock_format_time(time(NULL) - (time_t)days * DAY);
	AUTO(run_refs) runs = {};
	AUTO(strvec) ids = {};

	if (ledger_list(&runs, repo, NULL, err) < 0)
		return -1;
	for (size_t i = runs.nr; i--;)
		if (has_expired(repo, &runs.v[i], cutoff))
			strvec_push(&ids, runs.v[i].id);
	return forget_runs(&(struct forgetting){ .dry_run = dry_run, .report = stdout }, repo, &ids,
			   err);
}

static int gc(const struct options *options, struct error *err)
{
	bool dry_run = options_get(options, "dry-run");
	AUTO_PTR(repo) repo = NULL;
	uint64_t bytes = 0;
	long days = -1;
	AUTO_FREE char *size = NULL;

	if (options_get_int(&days, options, "older-than", 0, 10000, err) < 0 ||
	    open_ledger(&repo, err) < 0 ||
	    (days >= 0 && drop_old_runs(repo, days, dry_run, err) < 0) ||
	    worktree_gc(&bytes, repo, dry_run, err) < 0)
		return -1;
	size = units_format_size(bytes);
	printf("%s %s of snapshots and worktrees.\n", dry_run ? "Would free" : "Freed", size);
	return EXIT_OK;
}

const struct command command_gc = {
	.name = "gc",
	.synopsis = "[--dry-run] [--older-than <days>]",
	.summary = "reclaim the disk that snapshots and old runs take",
	.options = gc_options,
	.run = gc,
};

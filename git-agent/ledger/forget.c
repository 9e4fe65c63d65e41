#include "git-agent/ledger/ledger.h"

#include "git-agent/ledger/branch.h"
#include "git-agent/ledger/journal.h"
#include "git-agent/ledger/refs.h"
#include "git-agent/ledger/review.h"
#include "git-agent/ledger/salvage.h"
#include "git-agent/worker/conversation.h"
#include "lib/text.h"

/* git rewrites packed-refs for each transaction, and each run in one holds two descriptors. */
#define BATCH_MAX 100

static const struct oid no_commit;

struct batch {
	const struct forgetting *how;
	struct repo *repo;
	struct refs refs;
	struct transaction transaction;
	struct strbuf report;
	struct journal locks[BATCH_MAX]; /* they keep `resume` out */
	size_t locks_nr;
};

/* A journal that awaits recovery goes only with its run. */
static void batch_release(struct batch *batch)
{
	AUTO(error) ignored = {};

	for (struct journal *lock = batch->locks; lock < batch->locks + batch->locks_nr; lock++) {
		if (lock->writer >= 0 && !lseek(lock->writer, 0, SEEK_END))
			error_ignore(journal_remove(lock, &ignored), &ignored);
		journal_release(lock);
	}
	refs_release(&batch->refs);
	transaction_release(&batch->transaction);
	strbuf_release(&batch->report);
}

static int add_lock(struct batch *batch, const char *id, struct error *err)
{
	struct journal *lock = &batch->locks[batch->locks_nr];

	*lock = (struct journal)JOURNAL_INIT;
	if (journal_lock(lock, batch->repo, id, err) < 0) {
		journal_release(lock);
		return -1;
	}
	batch->locks_nr++;
	return 0;
}

static int add_branch(struct batch *batch, const struct run *run, struct error *err)
{
	const char *branch = run->branch, *kept = NULL;
	struct oid tip = refs_get(&batch->refs, BRANCH_REFS, branch ?: "");
	bool in_use;

	if (oid_is_zero(&tip))
		return 0;
	if (branch_is_in_use(&in_use, batch->repo, branch, err) < 0)
		return -1;
	if (batch->how->keep_branch)
		kept = "";
	else if (!review_is_untouched(batch->repo, run, &tip) || run_has_persons_work(run))
		kept = ", which has commits that are not the run's";
	else if (branch_is_the_users(batch->repo, branch))
		kept = ", which you have moved";
	else if (in_use)
		kept = ", which is checked out";
	else
		transaction_move(&batch->transaction, BRANCH_REFS, branch, &tip, &no_commit);
	strbuf_addf(&batch->report, " %s its branch '%s'%s", kept ? "but not" : "and", branch,
		    kept ? kept : "");
	return 0;
}

static int add_run(struct batch *batch, const char *id, struct error *err)
{
	bool dry_run = batch->how->dry_run;
	AUTO(stored_run) stored = {};
	AUTO(error) unreadable = {};
	struct run_ref ref = { .commit = refs_get(&batch->refs, LEDGER_REFS, id) };

	snprintf(ref.id, sizeof(ref.id), "%s", id);
	transaction_move(&batch->transaction, LEDGER_REFS, id, &ref.commit, &no_commit);
	strbuf_addf(&batch->report, "%s run %s (was %.12s)", dry_run ? "Would drop" : "Dropped", id,
		    OID_HEX(&ref.commit));
	if (!ledger_load(&stored, batch->repo, &ref, &unreadable) && stored.run &&
	    add_branch(batch, stored.run, err) < 0)
		return -1;
	strbuf_addstr(&batch->report, ".\n");
	if (!dry_run && conversation_forget(batch->repo, id, err) < 0)
		return -1;
	return dry_run || !stored.run ? 0 : salvage_discard(batch->repo, stored.run, err);
}

static int finish(struct batch *batch, struct error *err)
{
	if (!batch->how->dry_run &&
	    transaction_commit(&batch->transaction, batch->repo, "agent: drop", err) < 0)
		return error_prefix(err, "cannot delete the refs");
	text_print(batch->how->report, "%s", batch->report.buf);
	for (size_t i = 0; i < batch->locks_nr; i++)
		if (journal_remove(&batch->locks[i], err) < 0)
			return -1;
	return 0;
}

int forget_runs(const struct forgetting *how, struct repo *repo, const struct strvec *ids,
		struct error *err)
{
	for (size_t first = 0; first < ids->nr; first += BATCH_MAX) {
		AUTO(batch) batch = { .how = how, .repo = repo };
		size_t end = MIN(ids->nr, first + BATCH_MAX);

		for (size_t i = first; i < end && !how->dry_run; i++)
			if (add_lock(&batch, ids->v[i], err) < 0)
				return -1;
		if (refs_load(&batch.refs, repo, LEDGER_REFS, err) < 0 ||
		    refs_load(&batch.refs, repo, BRANCH_REFS, err) < 0)
			return -1;
		for (size_t i = first; i < end; i++)
			if (add_run(&batch, ids->v[i], err) < 0)
				return -1;
		if (finish(&batch, err) < 0)
			return -1;
	}
	return 0;
}

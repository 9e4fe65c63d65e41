/*
 * Writing a run to the ledger. Only a run's coordinator does.
 *
 *	live_begin()		locks the run; from here on a crash is recovered
 *	live_note_*()		cheap appends to a journal, between commits
 *	live_add_file()		inputs, outputs and logs for the next commit
 *	live_commit()		in and after each round; moves the ledger ref and the branch
 *	live_end()		unlocks
 *
 * A file is named "CANDIDATE/ROLE.log", ".view", ".input.json" or ".output.json", as in
 * "2.3/evaluator-2.log". Candidate "R.0" stands for round R as a whole, and
 * "0.0" for the base.
 */
#pragma once

#include "git-agent/ledger/refs.h"

struct live;

/*
 * `run` is a new one, or a stored one that is to go on; the latter
 * fails if it is live. It is lent, and the caller goes on changing it.
 * Candidates and rounds are only ever appended, and a candidate that was stored
 * with its verdict stays as it is.
 */
MUST_USE int live_begin(struct live **out, struct repo *repo, struct run *run, struct error *err);

/*
 * The present state of one of the record's candidates. One without a verdict is
 * at work: recovery salvages the worktree that "RUN/CANDIDATE" owns, if it has
 * no commit yet, and calls it interrupted.
 */
MUST_USE int live_note_candidate(struct live *live, const struct candidate *candidate,
				 struct error *err);

/* All that has changed since the last commit. Recovery counts a win that this has. */
MUST_USE int live_note_run(struct live *live, struct error *err);

/* The present state of a round, and the run's `part_round`. */
MUST_USE int live_note_round(struct live *live, const struct round *round, struct error *err);

/* The present value of the run's `usage`, and of its `seconds`. */
MUST_USE int live_note_usage(struct live *live, struct error *err);
MUST_USE int live_note_seconds(struct live *live, struct error *err);

/* Text that a role is printing, for `log -f`, and for recovery if `file` is never added. */
MUST_USE int live_note_output(struct live *live, const char *file, const char *text,
			      struct error *err);

MUST_USE int live_add_file(struct live *live, const char *file, const char *data, size_t len,
			   struct error *err);

/*
 * Stores the record, keeping its base and every candidate's commit reachable.
 * In the same transaction its `branch` is created at, or moved to, its `commit`.
 * A branch that is checked out, or that someone else has moved or taken, is left
 * alone: the record is stored with a fresh branch's name, and `branch_note` says why.
 * If `git gc` has pruned the result, the run is stored as failed and this fails.
 */
MUST_USE int live_commit(struct live *live, struct error *err);

/*
 * Frees the stored candidates before the index `end` that are not `wanted`, and clears that mark
 * on all. From then on, only the ledger has the whole run.
 */
MUST_USE int live_set_aside(struct live *live, size_t end, struct error *err);

bool live_is_asked_to_stop(const struct live *live);

/* Whether the record has grown to RECORD_FULL, so that the run must end if it is to be read. */
bool live_is_full(struct live *live);

/*
 * After the last commit; or instead of any, which leaves no trace of the run.
 * If that commit could not be stored, the run is left for recovery.
 */
MUST_USE int live_end(struct live *live, struct error *err);

/* Without live_end(), the run is left for recovery. */
void live_free(struct live *live);
DEFINE_AUTO_PTR(live, struct live, live_free)

/* Saving what the executors of a dead run had written, as commits that nothing has judged. */
#ifndef LEDGER_SALVAGE_H
#define LEDGER_SALVAGE_H

#include "worktree/snapshot/worktree.h"

/* The `owner` of an executor's worktree, by which it is found again. The caller frees it. */
ALLOCATES char *salvage_owner(const char *run, const char *candidate);

/* The first three are lent. */
struct salvage {
	struct repo *repo;
	json_object *record, *fingerprints;

	struct worktree **done;
	size_t done_nr;
};

/*
 * Gives each interrupted candidate that has no commit one of its worktree. Where
 * that fails, the candidate's reason says why and the worktree stays until it is dropped.
 */
void salvage_work(struct salvage *salvage);

/* Removes the other worktrees, once the record is stored. */
MUST_USE int salvage_finish(struct salvage *salvage, struct error *err);
void salvage_release(struct salvage *salvage);

/* Whether a run that has ended has work that is in a worktree and nowhere else. */
bool salvage_is_waiting(struct repo *repo, json_object *record);

/* Removes whatever worktrees the run still has. */
MUST_USE int salvage_discard(struct repo *repo, json_object *record, struct error *err);

#endif

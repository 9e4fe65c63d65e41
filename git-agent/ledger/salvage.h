/* The worktrees that the executors of a dead run have left. */
#pragma once

#include "git-agent/model/run.h"
#include "worktree/snapshot/worktree.h"

struct salvage {
	/* Lent. */
	struct repo *repo;
	struct run *run;
	json_object *fingerprints;

	LIST(struct worktree) done;
};

/*
 * Gives each interrupted candidate that has no commit the work in its worktree, as after
 * Ctrl-C. Where that fails, its reason says why and the worktree stays until the run is dropped.
 */
void salvage_work(struct salvage *salvage);

/* Removes the other worktrees, once the record is stored. */
MUST_USE int salvage_finish(struct salvage *salvage, struct error *err);
void salvage_release(struct salvage *salvage);

/* Whether a run that has ended has work that is in a worktree and nowhere else. */
bool salvage_is_waiting(struct repo *repo, const struct run *run);

/* Removes whatever worktrees the run still has. */
MUST_USE int salvage_discard(struct repo *repo, const struct run *run, struct error *err);

/* What the executors of a dead run have left: worktrees, or commits that a cluster's nodes sent. */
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
 * Gives each interrupted candidate that has no commit its work, as after
 * Ctrl-C. Where that fails, its reason says why and the worktree stays until the run is dropped.
 */
void salvage_work(struct salvage *salvage);

/*
 * For the process that relays a proposal from a node: opens the spool in which to leave its work.
 * Recovery waits until the caller closes `fd`. An entry is named after the candidate, and has the
 * "placed", "result", and executor's "started" and "ended" of worker/link.h.
 */
MUST_USE int salvage_open_spool(int *fd, const struct repo *repo, const char *run,
				struct error *err);

/* Removes the other worktrees, once the record is stored. */
MUST_USE int salvage_finish(struct salvage *salvage, struct error *err);
void salvage_release(struct salvage *salvage);

/* Whether a run that has ended has work that is in a worktree and nowhere else. */
bool salvage_is_waiting(struct repo *repo, const struct run *run);

/* Removes whatever worktrees the run still has. */
MUST_USE int salvage_discard(struct repo *repo, const struct run *run, struct error *err);

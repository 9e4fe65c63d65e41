/* Bringing a candidate into the user's checkout. */
#ifndef COMMANDS_MERGE_H
#define COMMANDS_MERGE_H

#include "git-agent/model/run.h"
#include "worktree/repo/repo.h"

/*
 * Brings the change from the run's base to the candidate's commit, and nothing else:
 *
 *  - by `git merge`, where the current branch has the base;
 *  - into the working files, where the base is work that is still uncommitted;
 *  - else as new commits, since a merge would bring the base's own commits too.
 *
 * `status` is 0 if the change is in. A conflict or a refusal is no error.
 */
MUST_USE int merge_candidate(int *status, struct repo *repo, const struct run *run,
			     const struct candidate *candidate, bool squash, struct error *err);

#endif

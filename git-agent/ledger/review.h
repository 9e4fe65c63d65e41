/*
 * The review branch is the truth about a run's result: a person may commit to it, in any
 * checkout or in the one that `git agent open` makes.
 */
#pragma once

#include "git-agent/ledger/refs.h"

/*
 * If a person has moved the branch of a run that is not live, adds its tip to the run as an
 * unjudged candidate, which is then the result. Only `resume` stores that. `branches` may be
 * NULL; otherwise it saves asking git.
 */
MUST_USE int review_see(struct run *run, struct repo *repo, const struct refs *branches,
			struct error *err);

/* Whether the run may move its branch on from `tip`, which it knows as a candidate's commit. */
bool review_may_move(struct repo *repo, const struct run *run, const struct oid *tip);

/*
 * Checks the review branch out, and gives the caller the folder. A run with no result gets its
 * branch here, at `attempt`.
 */
MUST_USE int review_open(char **folder, struct repo *repo, const struct run *run,
			 const struct oid *attempt, struct error *err);

/* Whether the review branch is checked out by review_open(), and can move with no file lost. */
bool review_can_follow(struct repo *repo, const struct run *run, const struct oid *from);

/* Brings the files there up to date, once the branch has moved from `from` to the result. */
MUST_USE int review_follow(struct repo *repo, const struct run *run, const struct oid *from,
			   struct error *err);

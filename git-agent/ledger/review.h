/*
 * The review branch is the truth about a run's result: a person may commit to it, in any
 * checkout or in the one that `git agent open` makes.
 */
#pragma once

#include "git-agent/ledger/refs.h"

/*
 * If a person has moved the branch of a run that is not live, adds its tip to the run as an
 * unjudged candidate, which is then the result. A tip that was only sealed keeps the verdict. Only
 * `resume` stores that. `branches` may be NULL; otherwise it saves asking git.
 */
MUST_USE int review_see(struct run *run, struct repo *repo, const struct refs *branches,
			struct error *err);

/* The winner in the record that `commit` is, or is a sealed copy of; or NULL. */
const struct candidate *review_find_original(struct repo *repo, const struct run *run,
					     const struct oid *commit);

/* As branch_is_untouched(), but `tip` may be a sealed copy. */
bool review_is_untouched(struct repo *repo, const struct run *run, const struct oid *tip);

/* Moves the branch of a run that has ended, if it is at the result, to a sealed copy of that. */
MUST_USE int review_note_sealed(struct repo *repo, const struct run *run, const struct oid *sealed,
				struct error *err);

/*
 * Moves the branch to `theirs`, where reviewers have left it on a remote. `published` says that
 * they have seen all of the record. Work here that they have not seen is put on top of theirs.
 */
MUST_USE int review_take(struct repo *repo, const struct run *run, const struct oid *theirs,
			 bool published, struct error *err);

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

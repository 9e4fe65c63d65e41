/* Putting a record into git: the ledger commit, its ref and the review branch. */
#pragma once

#include "git-agent/ledger/files.h"
#include "git-agent/ledger/refs.h"
#include "git-agent/ledger/shelf.h"

/* The first three are lent. The rest starts as zero, which is right for a new run. */
struct store {
	struct repo *repo;
	struct journal *journal;
	struct run *run;

	struct oid ref, branch;	 /* what we take them to be */
	struct oid commit, tree; /* the last that were stored */
	size_t settled;		 /* so many candidates are reachable and will not change */

	struct shelf shelf;
	bool opened; /* the branch is checked out where review_follow() can bring it along */

	size_t record_size, record_candidates; /* of the run.json in `tree` */
};

/* Goes on from what git has of the run, if anything. */
MUST_USE int store_attach(struct store *store, struct error *err);

/* As live_commit() describes. */
MUST_USE int store_commit(struct store *store, struct run_files *files, struct error *err);

/*
 * Until the next ledger commit no ref leads to a candidate's objects, and
 * `git gc --prune=now` deletes them. No ref may be made to lead to what is gone.
 */

/*
 * Takes away the commit of each candidate, from the index `from` on, that has
 * lost an object. If one had been accepted the run has failed: the record says
 * so and goes back to the result before, and this gives false.
 */
bool intact_check(struct repo *repo, struct run *run, size_t from);

/* Taking runs out of the ledger. */
#pragma once

#include "git-agent/ledger/ledger.h"

struct forgetting {
	bool keep_branch, dry_run;
	FILE *report; /* gets a line for each run */
};

/*
 * Deletes each run's ref, what is left of its worktrees, and its review branch
 * unless that is checked out or holds the user's commits. A live run is a usage
 * error. One whose record cannot be read loses its ref alone.
 */
MUST_USE int forget_runs(const struct forgetting *how, struct repo *repo, const struct strvec *ids,
			 struct error *err);

/* How the commands that work on the ledger begin. */
#ifndef COMMANDS_OPEN_H
#define COMMANDS_OPEN_H

#include "git-agent/ledger/ledger.h"

/* Opens the repository and recovers dead runs. If that fails it only warns. */
MUST_USE int open_ledger(struct repo **repo, struct error *err);

/* The same, and then ledger_find(). */
MUST_USE int open_run(struct repo **repo, struct stored_run *stored, const char *name,
		      struct error *err);

#endif

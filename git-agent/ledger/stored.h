/* A run's record in a ledger commit. */
#ifndef LEDGER_STORED_H
#define LEDGER_STORED_H

#include "git-agent/model/record.h"
#include "worktree/repo/repo.h"

#define RECORD_FILE "run.json"
/* What is read; and where a run is ended, with room left for its last candidates. */
#define RECORD_MAX (1024 * MIB)
#define RECORD_FULL (RECORD_MAX / 2)

/* Reads the record in a ledger commit, which must be that of run `id`. */
MUST_USE int record_read(struct run **out, struct repo *repo, const struct oid *commit,
			 const char *id, struct error *err);

#endif

/*
 * Reading and moving refs. git moves them. Where they are plain files we read them
 * ourselves: git opens every loose ref in a folder before it lists any, which
 * would make each command as slow as the ledger is long.
 *
 * An id of zero stands for a ref that does not exist.
 */
#ifndef LEDGER_REFS_H
#define LEDGER_REFS_H

#include "git-agent/ledger/stored.h"

#define LEDGER_REFS "refs/agent/runs/"
#define BRANCH_REFS "refs/heads/"

/* False where only git can read them, as with reftable. */
bool refs_are_files(struct repo *repo);

/* The value of the ref that `prefix` and `name` spell. */
MUST_USE int refs_read(struct oid *out, struct repo *repo, const char *prefix, const char *name,
		       struct error *err);

struct run_ref {
	char id[RUN_ID_MAX + 1];
	struct oid commit; /* zero if it has yet to be read */
};

/* The newest `limit` of the runs offered to it whose ids start or end with `part`, if given. */
struct run_refs {
	size_t limit;
	const char *part;

	struct run_ref *v;
	size_t nr;
	bool full; /* v[limit - 1] is the oldest that can still be among them */
};

void run_refs_offer(struct run_refs *runs, const char *id, const char *hex);

/* Offers every ref under LEDGER_REFS and leaves the result in order, newest first. */
MUST_USE int run_refs_collect(struct run_refs *runs, struct repo *repo, struct error *err);
void run_refs_release(struct run_refs *runs);

#endif

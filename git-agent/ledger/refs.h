/* Reading refs, which git does for us. An id of zero stands for a ref that does not exist. */
#pragma once

#include "git-agent/model/record.h"
#include "worktree/repo/repo.h"

#define LEDGER_REFS "refs/agent/runs/"
#define BRANCH_REFS "refs/heads/"

/* False with reftable. */
bool refs_are_files(struct repo *repo);

/* The value of the ref that `prefix` and `name` spell. */
MUST_USE int refs_read(struct oid *out, struct repo *repo, const char *prefix, const char *name,
		       struct error *err);

/* Many refs at the cost of one process. `{}` is empty. */
struct refs {
	json_object *by_name;
};

/* Adds the refs below `prefix`, as they are now. */
MUST_USE int refs_load(struct refs *refs, struct repo *repo, const char *prefix, struct error *err);

/* Adds those in lines of an id, a blank and a name, as git prints them. */
void refs_parse(struct refs *refs, const char *lines);
struct oid refs_get(const struct refs *refs, const char *prefix, const char *name);
void refs_release(struct refs *refs);

/* Beside a role's name in a ledger commit: what it printed, and for an agent what it did. */
#define LOG_SUFFIX ".log"
#define VIEW_SUFFIX ".view"

/* How the message of a ledger commit starts. */
#define RECORD_SUBJECT "Record of run "

/* A run's record in a ledger commit. */
#define RECORD_FILE "run.json"
/* What is read; and where a run is ended, with room left for its last candidates. */
#define RECORD_MAX (1024 * MIB)
#define RECORD_FULL (RECORD_MAX / 2)

/* Reads the record in a ledger commit, which must be that of run `id`. */
MUST_USE int record_read(struct run **out, struct repo *repo, const struct oid *commit,
			 const char *id, struct error *err);

/* Moving several refs at once, each by compare-and-swap, with none of the user's hooks. */
struct transaction {
	struct strbuf commands;
	int lock_fd; /* if not 0, git holds this open, and so its lock, for as long as it lives */
	bool killed; /* git died of a signal, and may have left its locks */
};

/* `from` is zero for a ref that must not exist, and `to` is zero to delete one. */
void transaction_move(struct transaction *transaction, const char *prefix, const char *name,
		      const struct oid *from, const struct oid *to);
MUST_USE int transaction_commit(struct transaction *transaction, struct repo *repo,
				const char *reason, struct error *err);
void transaction_release(struct transaction *transaction);

/*
 * Removes the locks that git left when it was killed in a transaction on this run
 * and `branch`, which may be "". One that dates from another time than when the
 * transaction `began`, or that goes away by itself, is someone else's.
 */
void transaction_clear_locks(struct repo *repo, const char *id, const char *branch, time_t began);

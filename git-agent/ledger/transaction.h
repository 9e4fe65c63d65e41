/* Moving several refs at once, each by compare-and-swap, with none of the user's hooks. */
#pragma once

#include "git-agent/ledger/refs.h"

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

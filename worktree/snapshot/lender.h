/*
 * The objects of a role's git: those that its refs reach, packed only once the role
 * asks for one. Many roles never do, and their runs do not pay for the history.
 *
 * git and its libraries read the file info/alternates of every alternate store
 * before they look for an object. Three empty stores come before the real one, and in
 * each that file is a FIFO, which makes a reader wait. Finding a reader at the first,
 * the bell, lets it go, so the second, the gate, holds it until the packs are there.
 * The third is a bell for gitoxide, and so for Cargo, which reads the list backwards.
 */
#pragma once

#include "lib/process.h"
#include "worktree/snapshot/view.h"

/* The store's name in a worktree's cache entry. */
#define LENDER_FOLDER "objects"

struct lender {
	/* Lent, and set by the caller before lender_tend(). */
	const struct snapshot *snapshot;
	const struct view *view;
	struct oid head;

	char *store;
	enum {
		LENDER_WAITING,
		LENDER_PACKING,
		LENDER_OPEN,
	} state;
	struct process packer;
	int complaint; /* while packing: a pipe that ends with the packer, after its error */
};

/* Makes the store, with nothing in it, in the folder `parent`. */
MUST_USE int lender_open(struct lender *lender, const char *parent, struct error *err);

/* Appends the lines of an alternates file, for a role that sees the store at `path`. */
void lender_list_alternates(struct strbuf *out, const char *path);

/* As worktree_tend(). */
MUST_USE int lender_tend(bool *packing, struct lender *lender, struct error *err);

void lender_release(struct lender *lender);

/*
 * Packs that hold what a role's git may have of a base and the refs that it is shown, and nothing
 * else of the repository: no stash, no other branch, no blob that was once staged.
 *
 * A cache entry has the packs for a set of tips. It is made from an entry that holds less, whose
 * packs it shares by hard links, plus one pack of the difference.
 */

/*
 * Puts into the object folder `store` all that `head` and the refs reach. `head` is a commit on
 * the snapshot's base, as `view` has it. `store` may hold some of its objects already.
 */
MUST_USE int packs_provide(const char *store, const struct snapshot *snapshot,
			   const struct view *view, const struct oid *head, struct error *err);

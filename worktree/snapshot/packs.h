/*
 * Packs that hold what a role's git may have of a base, and nothing else of the
 * repository: no stash, no other branch, no blob that was once staged.
 *
 * A cache entry has the packs for one base. It is made from the entry of an
 * ancestor, whose packs it shares by hard links, plus one pack of the difference.
 */
#ifndef WORKTREE_SNAPSHOT_PACKS_H
#define WORKTREE_SNAPSHOT_PACKS_H

#include "worktree/snapshot/view.h"

/*
 * Puts into the object folder `store` all that `head` reaches. `head` is a commit on
 * the snapshot's base, as `view` has it. `store` may hold some of its objects already.
 */
MUST_USE int packs_provide(const char *store, const struct snapshot *snapshot,
			   const struct view *view, const struct oid *head, struct error *err);

#endif

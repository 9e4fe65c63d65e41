/*
 * A snapshot's insides. Its cache entry holds:
 *
 *	tree/		the files, with no .git
 *	index		their index
 *	outputs		the topmost untracked paths: set-up output and included files
 *	included	the files that .worktreeinclude brought
 *	submodules	where the gitlinks are; modules/ has an index for each that is filled
 *	relocated	the outputs that spell out the tree's own path
 *	views/		see view.h
 *
 * It changes only while one process holds it alone.
 */
#pragma once

#include "worktree/repo/change.h"
#include "worktree/snapshot/cache.h"
#include "worktree/snapshot/gitdir.h"
#include "worktree/snapshot/worktree.h"

struct snapshot {
	struct repo *repo;
	struct snapshot_spec spec;
	char *cache;
	uint64_t cache_limit;
	struct gitdir gitdir;

	/* What an entry must have been built with, to be this snapshot. */
	struct cache_key family, setup, includes;
	struct strvec included;

	struct cache_entry entry;
	char *tree, *index;
	struct oid commit; /* the base, unless a busy snapshot close to it was borrowed */
	struct strvec outputs, submodules;
};

/* Fills a new entry, or brings one from `commit` to the base by way of `changes`. */
MUST_USE int snapshot_build(struct snapshot *snapshot, struct error *err);
MUST_USE int snapshot_move(struct snapshot *snapshot, const struct changes *changes,
			   struct error *err);

/* Whether it still has every file that it was built with; see cache_is_due_for_check(). */
bool snapshot_is_whole(const struct snapshot *snapshot);

/* Runs the set-up in the snapshot's own tree. */
MUST_USE int snapshot_run_setup(struct snapshot *snapshot, struct error *err);

/* Lists the user's ignored files that .worktreeinclude names, and sums up their state. */
MUST_USE int includes_find(struct snapshot *snapshot, struct error *err);

/* Replaces those in the tree with them. */
MUST_USE int includes_copy(struct snapshot *snapshot, struct error *err);

/*
 * Checks out the submodules that the user has initialised, at any depth, or puts
 * their files back. Lists all gitlinks anew, and appends what is untracked inside
 * to `untracked` unless that is NULL.
 */
MUST_USE int submodules_check_out(struct snapshot *snapshot, struct strvec *untracked,
				  struct error *err);

/* A name for which of them are initialised. */
const char *submodules_key(struct cache_key *key, const struct snapshot *snapshot);

/* Lists the outputs that hold the tree's path. */
MUST_USE int relocate_find(struct snapshot *snapshot, struct error *err);

/* Points those of them that `copied` covers, or all for NULL, at their copy in `folder`. */
MUST_USE int relocate_copies(const struct snapshot *snapshot, const char *folder,
			     const struct strvec *copied, struct error *err);

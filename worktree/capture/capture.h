/* Turning what a role left in its worktree into a tree. */
#pragma once

#include "lib/secrets.h"
#include "worktree/snapshot/worktree.h"

struct capture {
	struct oid tree;
	struct oid *parents; /* the worktree's commit, and then those that the role merged */
	size_t parents_nr;
	struct strvec left_out; /* droppings and special files that are not in the tree */
	char *refusal; /* why the tree is not the whole change, as after an edit in a submodule */
};

/*
 * The tree that `git add -A` would give. Hidden paths that are still absent are
 * no deletions. Nothing may run in the worktree afterwards. `secrets` are struck
 * out of what goes through a filter; tree_strike_secrets() does the rest.
 */
MUST_USE int worktree_capture(struct capture *out, struct worktree *worktree,
			      const struct secrets *secrets, struct error *err);
void capture_release(struct capture *capture);

/* merges.c: the part of that which sets `parents`. `root` is the folder of the role's writes. */
MUST_USE int capture_find_parents(struct capture *out, struct worktree *worktree, int root,
				  struct error *err);

/* Adds a parent, unless another has it in its history. Those that it has in its own go. */
void capture_add_parent(struct capture *out, struct repo *repo, const struct oid *id);

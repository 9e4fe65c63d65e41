/*
 * What lies between a snapshot's tree and a role: the private git directory and,
 * for a restricted role, the absence of hidden paths. A view is made once and
 * lasts until its snapshot moves. Its folder holds:
 *
 *	layer/		.git, and for an overlay a whiteout on each of `masked`
 *	masked		the topmost paths that are wholly hidden
 *	hidden		each tracked file among them
 *	objects/	the trees that lack them, and a history on those trees
 *	tree, head	the ids of the visible tree and of that history's tip
 *	done		how many files it has
 */
#pragma once

#include "worktree/snapshot/snapshot.h"

#define VIEW_TREE "tree"
#define VIEW_HEAD "head"

struct view {
	char *folder, *layer, *index;
	char *store; /* NULL unless it is restricted */
};

MUST_USE int view_open(struct view *view, const struct snapshot *snapshot, bool restricted,
		       struct error *err);
void view_release(struct view *view);

/* VIEW_TREE or VIEW_HEAD of a restricted view. */
MUST_USE int view_read_id(struct oid *out, const struct view *view, const char *name,
			  struct error *err);

/*
 * For a restricted worktree at another commit: writes the trees and the history for
 * the visible `changes` that lead to `commit` to the object folder `store`.
 */
MUST_USE int view_extend(struct oid *head, const struct view *view, struct repo *repo,
			 const struct oid *commit, struct changes *changes, const char *store,
			 struct error *err);

struct hiding {
	struct strvec masked, hidden;
};

/* Sorts a snapshot's files into hidden and visible. */
MUST_USE int hiding_find(struct hiding *out, const struct snapshot *snapshot, struct error *err);
void hiding_release(struct hiding *hiding);

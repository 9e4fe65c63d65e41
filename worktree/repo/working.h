/*
 * Changing the files of the user's own checkout. git overwrites ignored files without a
 * word, and when a merge fails it resets the checkout, so we look before it starts.
 */
#pragma once

#include "worktree/repo/change.h"

struct obstacle {
	enum {
		OBSTACLE_NONE,
		OBSTACLE_EDITED,
		OBSTACLE_UNTRACKED,
		OBSTACLE_IGNORED,
		OBSTACLE_READ_ONLY, /* a folder */
	} kind;
	char *path;
};

void obstacle_release(struct obstacle *obstacle);

/* Finds what `changes` would destroy, or fail at, in a checkout that is taken to hold `from`. */
MUST_USE int working_find_obstacle(struct obstacle *out, struct repo *repo, const struct oid *from,
				   const struct changes *changes, struct error *err);

/* The sets of tracked paths that differ from HEAD at all, and in the index. */
MUST_USE int working_list_edits(struct strvec *edited, struct strvec *staged, struct repo *repo,
				struct error *err);

/* Makes `changes`, which lead to the tree `to` and meet no obstacle: all of them or none. */
MUST_USE int working_update(struct repo *repo, const struct oid *to, const struct changes *changes,
			    struct error *err);

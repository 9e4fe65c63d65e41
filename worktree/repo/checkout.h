/* Putting a commit's files into a folder of the cache, as git would. */
#pragma once

#include "worktree/repo/change.h"

/* Makes `folder` and `index` match `commit`, whatever they held; untracked files stay. */
MUST_USE int checkout_all(struct repo *repo, const struct oid *commit, const char *folder,
			  const char *index, struct error *err);

/* Has `index` take the files in `folder` for its own, where they are copies of those. */
MUST_USE int checkout_refresh(struct repo *repo, const char *folder, const char *index,
			      struct error *err);

/* Appends the topmost paths in `folder` that `index` lacks, each after `prefix`. */
MUST_USE int checkout_list_untracked(struct strvec *paths, struct repo *repo, const char *folder,
				     const char *index, const char *prefix, struct error *err);

/*
 * Within the second in which a file was written, git cannot tell by its time that
 * it is unchanged. This moves such files one second back, and updates `index`.
 */
MUST_USE int checkout_backdate_all(const char *folder, const char *index, struct error *err);

struct checkout {
	struct repo *repo;
	const struct oid *commit; /* where the changes lead */
	const struct changes *changes;
	const char *folder;
	const char *scratch;	      /* a folder for our own files */
	const struct strvec *outputs; /* a set of untracked paths, whose folders must stay */
	bool whiteouts;		      /* `folder` is an overlay's layer, not the tree itself */
	bool backdate;		      /* as above; not where build output must stay older */
	struct strvec *written;	      /* gets the paths written or removed, unless it is NULL */
};

MUST_USE int checkout_changes(const struct checkout *checkout, struct error *err);

/* Marks a path as deleted in an overlay's layer. */
MUST_USE int checkout_whiteout(int root, const char *path, struct error *err);

/*
 * What a real folder held when it was handed to a role, by inode number and
 * change time. A role can set neither, and every write, rename, link or change
 * of mode moves one of them. The top's ".git" is no part of it.
 */
#pragma once

#include "worktree/repo/paths.h"

/* `{}` knows nothing yet. */
struct inventory {
	struct item *v;
	size_t nr;
	int64_t newest;
};

/*
 * Looks at `paths` afresh, with all below them; "" is everything. Each is first
 * cut down to its topmost part that is not known as a folder.
 */
MUST_USE int inventory_update(struct inventory *inventory, int root, struct strvec *paths,
			      struct error *err);

/* Waits until a change would get a later time than any we know; `probe` is a file to touch. */
void inventory_outwait(const struct inventory *inventory, int probe);

/*
 * Appends to `touched` the topmost paths that are new, changed or gone, and to
 * `stirred` the folders that are still folders but were themselves changed.
 * `original` is the tree that the files were copied from, or -1.
 */
MUST_USE int inventory_compare(struct strvec *touched, struct strvec *stirred,
			       const struct inventory *inventory, int root, int original,
			       struct error *err);

MUST_USE int inventory_save(const struct inventory *inventory, const char *path, struct error *err);
MUST_USE int inventory_load(struct inventory *inventory, const char *path, struct error *err);
void inventory_release(struct inventory *inventory);

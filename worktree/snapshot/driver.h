/*
 * A worktree's insides, and what each driver does for it. Its cache entry holds
 * the driver's folders, scratch/, objects/, and for salvage the lists hidden, outputs
 * and submodules.
 */
#pragma once

#include "worktree/snapshot/inventory.h"
#include "worktree/snapshot/lender.h"
#include "worktree/snapshot/view.h"

/* Where capture works, in the entry. */
#define INTAKE_FOLDER "intake"

struct worktree {
	struct repo *repo;
	struct snapshot *snapshot; /* NULL after salvage */
	const struct worktree_driver *driver;
	struct cache_entry entry;
	struct view view;
	struct lender lender;
	struct oid commit;
	bool owned, inspected;

	char *root;	/* the folder that receives a role's writes */
	char *original; /* the snapshot's tree, which after salvage may have moved or gone */
	char *twins;	/* the folder of a history that hides paths, if the role got one */
	char *home;	/* what the set-up left in HOME, or a copy of that; or NULL */
	char *branch;	/* that a role starts on, or NULL */
	char *path, *scratch;
	/* Sets. That one of `hidden` is absent is no deletion. */
	struct strvec hidden, outputs, submodules;
	struct strvec shed; /* what worktree_shed() removed */

	bool scanned;
	struct strvec touched; /* a set: at and below these, `root` tells all that there is */

	char *layer; /* overlay: the difference from the snapshot, or NULL */

	struct inventory inventory;	/* checkout */
	bool fresh;			/* a new copy, not a spare */
	struct strvec stirred, foreign; /* the latter: what was not copied from the snapshot */
};

struct driver_methods {
	const char *root; /* the name of that folder in the entry */

	/* Gets an entry, opens its lender, and has it show the snapshot plus `changes`. */
	int (*open)(struct worktree *worktree, struct changes *changes, struct error *err);
	void (*mount)(const struct worktree *worktree, struct sandbox_spec *spec);
	/* Fills `touched`, in any order. */
	int (*scan)(struct worktree *worktree, int root, struct error *err);
	/* Makes the entry a spare for a later open(); may be NULL. */
	int (*keep)(struct worktree *worktree, struct error *err);
};

/* A worktree that is the snapshot's own tree, and has no git directory yet. */
MUST_USE int worktree_open_in_place(struct worktree **out, struct snapshot *snapshot,
				    struct error *err);

/* Makes a new entry; names `root` and `scratch` after the entry, and makes the latter. */
MUST_USE int worktree_create_entry(struct worktree *worktree, struct error *err);
MUST_USE int worktree_enter(struct worktree *worktree, struct error *err);

/* Writes `changes`, and the HEAD and index that go with them, to a layer or to `root`. */
MUST_USE int worktree_advance(struct worktree *worktree, struct changes *changes,
			      struct strvec *written, struct error *err);

/* Sets `home`, once the driver has opened the worktree. */
MUST_USE int home_lend(struct worktree *worktree, struct error *err);

/* Stores what worktree_adopt() will need. */
MUST_USE int worktree_sign(struct worktree *worktree, const char *owner, struct error *err);

/* Has the driver scan, once. */
MUST_USE int worktree_scan(struct worktree *worktree, int root, struct error *err);

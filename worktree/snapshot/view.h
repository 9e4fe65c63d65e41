/*
 * What lies between a snapshot's tree and a role: the private git directory and,
 * for a restricted role, the absence of hidden paths. A view is made once and
 * lasts until its snapshot moves. Its folder holds:
 *
 *	layer/		.git, and for an overlay a whiteout on each of `masked`
 *	masked		the topmost paths that are wholly hidden
 *	hidden		each tracked file among them
 *	home/		the set-up's downloads, if the rest of its HOME may hold what is hidden
 *	history		the cache entry whose commits lack them (twins.c), and the base's twin
 *	refs		the refs that a role is shown of that history
 */
#pragma once

#include "worktree/repo/history.h"
#include "worktree/snapshot/snapshot.h"

struct view {
	char *folder, *layer, *index;
	bool restricted;
	struct cache_entry twins; /* if it is restricted */
	struct oid head;	  /* the snapshot's commit, as a role knows it */
};

MUST_USE int view_open(struct view *view, struct snapshot *snapshot, bool restricted,
		       struct error *err);
void view_release(struct view *view);

/* Appends the refs that a role is shown, as in repo/shown.h. */
MUST_USE int view_list_refs(struct strvec *refs, const struct view *view,
			    const struct snapshot *snapshot, struct error *err);

/* A run's `commit` as a role knows it. Any objects that this takes go to the folder `store`. */
MUST_USE int view_translate(struct oid *head, const struct view *view,
			    const struct snapshot *snapshot, const struct oid *commit,
			    const char *store, struct error *err);

/* twins.c: holds an entry that has the twins of the snapshot's commit and refs, and gives them. */
MUST_USE int twins_update(struct cache_entry *entry, struct oid *head, struct strvec *refs,
			  const struct snapshot *snapshot, struct error *err);
bool twins_take(struct cache_entry *entry, const char *path);
MUST_USE int twins_load(struct history *history, const char *store, struct error *err);

struct hiding {
	struct strvec masked, hidden;
};

/* Sorts a snapshot's files into hidden and visible. */
MUST_USE int hiding_find(struct hiding *out, const struct snapshot *snapshot, struct error *err);
void hiding_release(struct hiding *hiding);

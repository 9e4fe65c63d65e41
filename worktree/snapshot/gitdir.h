/*
 * The private git directory that a role finds in its worktree. Its objects come
 * from a lender, and the host reads back nothing but names: those in its index, and the ids of
 * the commits that it merged.
 */
#pragma once

#include "worktree/sandbox/sandbox.h"
#include "worktree/snapshot/cache.h"

/* Where a role sees its lender's store, if mounts can be relocated. */
#define GITDIR_STORE "/run/objects"

/* What it takes over from the user's repository. */
struct gitdir {
	struct strbuf config, exclude, attributes, shallow;
	struct strvec refs; /* as in repo/shown.h */
	char *branch;	    /* the full name of the current one, or NULL */
	struct cache_key all_refs, tags;
	bool relocated; /* a role sees folders at other paths than the host does */
};

MUST_USE int gitdir_describe(struct gitdir *gitdir, struct repo *repo, bool relocated,
			     struct error *err);
void gitdir_add_to_key(struct cache_key *key, const struct gitdir *gitdir);
void gitdir_release(struct gitdir *gitdir);

/*
 * Writes all of `folder`/.git but its index. `outputs` are ignored there. `twins` is NULL, or the
 * refs of a history that hides paths, which is never shallow.
 */
MUST_USE int gitdir_write(const char *folder, const struct gitdir *gitdir, const struct oid *head,
			  const struct strvec *twins, const struct strvec *outputs,
			  struct error *err);

MUST_USE int gitdir_write_head(int root, const struct gitdir *gitdir, const struct oid *head,
			       struct error *err);

/* Points it at a store that is not at GITDIR_STORE. */
MUST_USE int gitdir_write_alternates(int root, const char *store, struct error *err);

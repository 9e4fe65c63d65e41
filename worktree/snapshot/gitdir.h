/*
 * The private git directory that a role finds in its worktree. Its objects come
 * from a lender, and the host reads back nothing but the names in its index.
 */
#pragma once

#include "worktree/sandbox/sandbox.h"
#include "worktree/snapshot/cache.h"

/* Where a role sees its lender's store, if mounts can be relocated. */
#define GITDIR_STORE "/run/objects"

/* What it takes over from the user's repository. */
struct gitdir {
	struct strbuf config, exclude, attributes, shallow;
	bool relocated; /* a role sees folders at other paths than the host does */
};

void gitdir_describe(struct gitdir *gitdir, struct repo *repo, bool relocated);
void gitdir_add_to_key(struct cache_key *key, const struct gitdir *gitdir);
void gitdir_release(struct gitdir *gitdir);

/*
 * Writes all of `folder`/.git but its index. `outputs` are ignored there. The
 * history of a `restricted` one is made up, and so never shallow.
 */
MUST_USE int gitdir_write(const char *folder, const struct gitdir *gitdir, const struct oid *head,
			  bool restricted, const struct strvec *outputs, struct error *err);
MUST_USE int gitdir_write_head(int root, const struct oid *head, struct error *err);

/* Points it at a store that is not at GITDIR_STORE. */
MUST_USE int gitdir_write_alternates(int root, const char *store, struct error *err);

/* A git remote, and what its URL says of the project's place on a forge. */
#pragma once

#include "lib/url.h"
#include "worktree/repo/repo.h"

/* The current branch's remote, else "origin". The caller frees it. */
ALLOCATES char *remote_default(struct repo *repo);

/* The branch on `remote` that the current branch follows, or NULL. The caller frees it. */
MUST_USE char *remote_upstream(struct repo *repo, const char *remote);

/*
 * Gives the URL that pushes go to, with the real name of an ssh host. A remote
 * that is not configured is a usage error.
 */
MUST_USE int remote_push_url(struct strbuf *out, struct repo *repo, const char *remote,
			     struct error *err);

/*
 * Reads any of git's spellings of a URL, "host:path" among them; false for a
 * local path. The target is left as "/OWNER/NAME". `out` must be released either way.
 */
MUST_USE bool remote_parse_url(struct url *out, const char *text);

bool url_is_http(const struct url *url);

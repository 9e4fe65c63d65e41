/*
 * The server behind a remote, and its pull requests.
 *
 *	forge_locate()		which kind it is and where; no process, no network
 *	forge_find_token()	only where the environment had none for it
 *	forge_open_request()
 *
 * Each token variable belongs to one server (docs/ci.md) and goes to no other.
 */
#pragma once

#include "lib/url.h"
#include "worktree/repo/repo.h"

struct forge {
	const struct forge_kind *kind; /* see kinds.h; NULL where nothing tells */
	char *origin;		       /* "https://host" */
	char *api;		       /* the URL that all calls start with */
	char *project;		       /* "owner/name" */
	char *token;		       /* or NULL */
	bool token_is_ours;	       /* it is from `env`, so git does not know it */
};

/*
 * `url` is a remote's; `kind` is a name that the user gave, or NULL; `env` holds
 * NAME=VALUE. `origin` is left NULL for a local path.
 */
MUST_USE int forge_locate(struct forge *out, const char *url, const char *kind,
			  const struct strvec *env, struct error *err);
void forge_release(struct forge *forge);

/* Takes what git itself would send to that server. It never prompts. */
MUST_USE int forge_find_token(struct forge *forge, struct repo *repo, const char *url,
			      struct error *err);

/* Has `git` use a token of ours for this server, by way of its environment. */
void forge_lend_token(struct process *git, const struct forge *forge, const char *url);

struct request {
	const char *branch;
	const char *target; /* NULL for the project's default branch */
	const char *title, *body;
};

/*
 * Opens a draft, or replaces the body of the branch's open request, and gives
 * the caller its URL as inert text. Title, target and draft state are the
 * reviewers' once it exists.
 */
MUST_USE int forge_open_request(char **url, bool *created, const struct forge *forge,
				const struct request *request, struct error *err);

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

/*
 * The server behind a remote. request.h has its pull requests.
 *
 *	forge_locate()		which kind it is and where; no process, no network
 *	forge_find_token()	only where the environment had none for it
 *
 * Each token variable belongs to one server (git-agent-publish(1)) and goes to no other.
 */
#pragma once

#include "lib/url.h"
#include "worktree/repo/repo.h"

struct forge {
	const struct forge_kind *kind; /* see kinds.h; NULL where nothing tells */
	char *origin;		       /* "https://host" */
	char *api;		       /* the URL that all calls start with */
	char *project;		       /* "owner/name" */
	char *url;		       /* the project's, in the API */
	char *token;		       /* or NULL */
	bool token_is_ours;	       /* it is from `env`, so git does not know it */

	/* Where our branches are in a fork: that project, and the ids of both. */
	const char *fork;
	int64_t id, fork_id;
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

/*
 * Reads any of git's spellings of a URL, "host:path" among them; false for a
 * local path. The target is left as "/OWNER/NAME". `out` must be released either way.
 */
MUST_USE bool remote_parse_url(struct url *out, const char *text);

bool url_is_http(const struct url *url);

/* A git remote, as runs and their branches come and go. */
#pragma once

#include "git-agent/forge/forge.h"
#include "git-agent/ledger/refs.h"

/*
 * The topic NAME is the branch agent/NAME. The ref TOPIC_REFS "NAME/RUN" says which run it holds,
 * and is at the branch's tip for as long as that has no commit of a person's.
 */
#define TOPIC_BRANCHES "agent/"
#define TOPIC_REFS "refs/agent/topics/"

/* For fetching, `name` is enough, and may be a URL or a bundle's absolute path. */
struct remote {
	char *name;
	struct strbuf url; /* that pushes go to, with the real name of an ssh host */
	struct forge forge;
	struct refs refs;    /* from remote_list(): its branches and all below refs/agent/ */
	json_object *topics; /* from the same: the branch of each run that a topic holds */
};

/* The current branch's remote, else "origin". The caller frees it. */
ALLOCATES char *remote_default(struct repo *repo);

/* The branch on `remote` that a local branch, which may be NULL, follows; or NULL. */
const char *remote_followed(struct repo *repo, const char *remote, const char *branch);

void remote_release(struct remote *remote);

/* Starts the arguments of a git command that has our token for this remote. */
void remote_git_command(struct process *git, struct repo *repo, const struct remote *remote);

MUST_USE int remote_list(struct remote *remote, struct repo *repo, struct error *err);

/*
 * Fetches the objects of the refs that `names` has, one a line, and makes no ref. With `tips_only`,
 * a shallow clone gets no history.
 */
MUST_USE int remote_download(const struct remote *remote, struct repo *repo,
			     const struct strbuf *names, bool tips_only, struct error *err);

/* Lends the branch of the topic that holds this run, or gives NULL. */
const char *remote_topic_of_run(const struct remote *remote, const char *id);

/* Lends the ref that says which run a topic's branch holds, or gives NULL. */
const char *remote_topic_ref(const struct remote *remote, const char *branch);

/* Gives the caller a topic's branch. An invalid name is a usage error. */
MUST_USE int topic_branch(char **branch, const char *topic, struct error *err);

/* Where branches are pushed, and where their requests are opened. */
struct outlet {
	struct remote remote, parent; /* the second only where the first is a fork of it */
	struct remote *upstream;      /* one of the two */
};

/* Any name may be NULL. A remote that is not configured is a usage error. It uses no network. */
MUST_USE int outlet_open(struct outlet *out, struct repo *repo, const char *remote,
			 const char *upstream, const char *forge, struct error *err);

/* Makes the upstream's forge ready for request.h. */
MUST_USE int outlet_connect(struct outlet *outlet, struct repo *repo, struct error *err);
void outlet_release(struct outlet *outlet);

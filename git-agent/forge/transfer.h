/*
 * Moving runs between repositories, with git's own transports and never by force.
 * What travels is the ledger ref, and so every candidate and log, and the review branch.
 */
#pragma once

#include "git-agent/forge/forge.h"
#include "git-agent/ledger/ledger.h"

/*
 * The branch under which a run's result may be pushed, or NULL if it has no
 * result. `wanted` is the user's choice, or NULL. A record that was fetched could
 * name any branch, so its word is taken only for a name of our own kind.
 */
MUST_USE int transfer_branch(const char **branch, struct repo *repo, const struct run *run,
			     const char *wanted, struct error *err);

struct push {
	const char *remote, *url;
	const struct forge *forge;
	const char *branch; /* or NULL */
	bool ledger;
};

/* Moves all of the refs or none. The branch is put at the commit that was evaluated. */
MUST_USE int transfer_push(struct repo *repo, const struct stored_run *stored,
			   const struct push *push, struct error *err);

/* Writes what the run adds to its base, which the reader must have. `path` is absolute. */
MUST_USE int transfer_bundle(struct repo *repo, const struct stored_run *stored, const char *path,
			     struct error *err);

struct fetched {
	struct strvec runs;	/* the ids of those that are here now, as the source has them */
	struct strvec changed;	/* those among them that are new or have gone on */
	struct strvec problems; /* what was left alone, and why */
};

/*
 * `source` is a remote, a URL or a bundle's absolute path. `wanted` holds ids or
 * their starts or ends; if empty, every run. A ref is only created or fast-forwarded.
 */
MUST_USE int transfer_fetch(struct fetched *out, struct repo *repo, const char *source,
			    const struct strvec *wanted, struct error *err);
void fetched_release(struct fetched *fetched);

/*
 * Moving runs between repositories, with git's own transports.
 * What travels is the ledger ref, and so every candidate and log, and the review branch.
 */
#pragma once

#include "git-agent/forge/remote.h"
#include "git-agent/ledger/ledger.h"

/*
 * The branch under which a run's result may be pushed, or NULL if it has no
 * result. `wanted` is the user's choice, or NULL. A record that was fetched could
 * name any branch, so its word is taken only for a name of our own kind.
 */
MUST_USE int transfer_branch(const char **branch, struct repo *repo, const struct run *run,
			     const char *wanted, struct error *err);

struct push {
	const struct remote *remote; /* listed */
	const char *branch;	     /* or NULL */
	struct oid tip;		     /* the result, or a sealed copy of it */
	bool topic, ledger;
};

/*
 * Moves all of the refs or none. The branch is replaced, but only if it is still where it was
 * listed; nothing else is forced.
 */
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
 * `source` has been listed. `wanted` holds ids or their starts or ends; if empty, every run. A ref
 * is only created or fast-forwarded, or moved to a sealed copy.
 */
MUST_USE int transfer_fetch(struct fetched *out, struct repo *repo, const struct remote *source,
			    const struct strvec *wanted, struct error *err);
void fetched_release(struct fetched *fetched);

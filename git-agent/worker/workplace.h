/* Where jobs are worked on: a repository, and the sandbox and worktrees of this machine. */
#ifndef WORKER_WORKPLACE_H
#define WORKER_WORKPLACE_H

#include "git-agent/config/settings.h"
#include "worktree/snapshot/worktree.h"

/* The initialised submodules of a run's base, at any depth, that go to a cluster with it. */
struct modules {
	struct strvec commits;
	struct strvec clones; /* on the coordinator: the user's clone of each */
};

struct workplace {
	struct repo *repo;		 /* lent */
	const struct settings *settings; /* lent */
	bool on_cluster;		 /* submodules come from `modules`, not from a checkout */
	struct modules modules;

	const struct sandbox_backend *backend;
	const struct worktree_driver *driver;
	struct sandbox_limits limits;
};

/* Chooses the back end and the driver, and works out the limits for this machine. */
MUST_USE int workplace_equip(struct workplace *place, struct error *err);
void workplace_release(struct workplace *place);

#endif

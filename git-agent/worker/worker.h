/* Working on one job. A worker writes objects, but never a ref or the ledger. */
#pragma once

#include "git-agent/config/settings.h"
#include "git-agent/model/job.h"
#include "git-agent/worker/link.h"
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
	struct strvec filters; /* for a cluster: each "filter.*" setting, as "KEY\nVALUE" */
	char *included;	       /* on a node: its copy of what .worktreeinclude names, or NULL */

	const struct sandbox_backend *backend;
	const struct worktree_driver *driver;
	struct sandbox_limits limits;
};

/* Chooses the back end and the driver, and works out the limits for this machine. */
MUST_USE int workplace_equip(struct workplace *place, struct error *err);
void workplace_release(struct workplace *place);

/* Works on a job, reports over `link` and cleans up. Gives an exit status. */
int worker_serve(const struct workplace *place, struct job *job, struct link *link);

/* Works on a job in this process, with no coordinator, and gives the caller the result. */
MUST_USE int worker_do(struct result *out, const struct workplace *place, const struct job *job,
		       struct error *err);

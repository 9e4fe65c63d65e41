/* Working on one job: see job.h. A worker writes objects, but never a ref or the ledger. */
#ifndef WORKER_WORKER_H
#define WORKER_WORKER_H

#include "git-agent/engine/job.h"
#include "git-agent/worker/link.h"
#include "lib/channel.h"
#include "roles/role.h"

/* Works on a job, reports and cleans up. Gives an exit status. */
int worker_serve(const struct workplace *place, json_object *job, struct link *link);

/* Works on a job in this process, unheard, and gives the caller the result. */
MUST_USE int worker_do(json_object **result, const struct workplace *place, json_object *job,
		       struct error *err);

/* The rest is for the kinds of job. */

struct worker {
	const struct workplace *place;
	const struct settings *settings;
	json_object *job, *result;
	struct link *link; /* or NULL */
	struct secrets secrets;
	struct usage usage;		   /* the run's, as far as it is known here */
	struct usage spent, others_before; /* by this job; by the others before it began */
	bool may_spend;			   /* the role that runs has the gateway */
	struct policy *policy;
	char *setup_key, *setup_grants;
	struct snapshot *snapshot;
	struct worktree *kept; /* to be removed once the result is safe */
	json_object *stop;     /* why the coordinator wants no more, once it has said so */
};

/* One of the job's commit ids. */
MUST_USE int worker_oid(struct oid *out, const struct worker *worker, const char *key,
			struct error *err);

MUST_USE int worker_open_worktree(struct worktree **out, struct worker *worker,
				  const struct worktree_spec *spec, struct error *err);

/*
 * Runs a role, whose files in the ledger take `name`. The caller fills in of
 * `call` the kind, the definition, the worktree and any files of its own.
 */
MUST_USE int worker_run_role(struct role_result *out, struct worker *worker, struct role_call *call,
			     const char *name, struct error *err);

/* May come before that, for a role that is no agent. */
MUST_USE int worker_warm_role(struct launch **out, struct worker *worker, struct role_call *call,
			      struct error *err);

/* Runs a role in a worktree of its own at `commit`, which is then thrown away. */
MUST_USE int worker_visit(struct role_result *out, struct worker *worker, struct role_call *call,
			  const struct oid *commit, const char *name, struct error *err);

/* If the role did not pass, makes that the job's failure and gives true. */
bool worker_role_failed(struct worker *worker, const struct role_result *role);

/* Keeps the end of what a role printed in the result. */
void worker_keep_tail(struct worker *worker, const struct role_result *role);

MUST_USE int work_propose(struct worker *worker, struct error *err);
MUST_USE int work_salvage(struct worker *worker, struct error *err);
MUST_USE int work_evaluate(struct worker *worker, struct error *err);
MUST_USE int work_observe(struct worker *worker, struct error *err);
MUST_USE int work_strategist(struct worker *worker, struct error *err);
MUST_USE int work_goal_evaluator(struct worker *worker, struct error *err);
MUST_USE int work_shell(struct worker *worker, struct error *err);

#endif

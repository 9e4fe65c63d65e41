/* The kinds of job, and what worker.c does for all of them. */
#pragma once

#include "git-agent/worker/worker.h"
#include "roles/role.h"

/* Of what a role printed, in a result. */
#define TAIL_MAX (2 * KIB)

struct worker {
	const struct workplace *place;
	const struct settings *settings;
	const struct job *job;
	struct result result; /* its verdict is pending until something fails */
	struct link *link;    /* or NULL */
	struct outcome stop;  /* why the coordinator wants no more, once it has said so */

	struct secrets secrets;
	struct usage usage;		   /* the run's, as far as it is known here */
	struct usage spent, others_before; /* by this job; by the others before it began */
	bool may_spend;			   /* the role that runs has the gateway */
	enum need need;			   /* of the role that runs */
	int64_t pause;			   /* the number of the pause that is on, or 0 */

	struct policy *policy;
	struct registries registries; /* found when a role first needs them */
	bool knows_registries;
	struct strvec names; /* of the roles that it has started */
	bool aside; /* the role that runs is not on the candidate's own commit, and may well fail */
	bool on_base;

	struct setup_spec setup;
	struct snapshot *snapshot; /* the base's */
	struct snapshot *own; /* that of the commit `followed`, if the base's does not fit it */
	struct oid followed;
	bool setup_failed;

	struct strvec protected; /* a set of files */
	struct strvec sealed;	 /* those of them that are made read-only */
	bool knows_protected;
	struct pass *baseline;	  /* see baseline_get() */
	double preparing;	  /* seconds spent on the snapshot, which later jobs find ready */
	struct worktree *visited; /* the last that was thrown away, if it is not removed yet */
	struct worktree *kept;	  /* to be removed once the result is safe */
};

static inline bool worker_has_failed(const struct worker *worker)
{
	return worker->result.outcome.verdict != VERDICT_PENDING;
}

static inline bool worker_was_stopped(const struct worker *worker)
{
	return worker->stop.verdict != VERDICT_PENDING;
}

/* setup.c */

/* Opens the policy and the base's snapshot, unless that has been done. */
MUST_USE int worker_open_snapshot(struct worker *worker, struct error *err);

/*
 * Lends a snapshot whose set-up fits `commit`, until the next call. If that set-up fails, so
 * does the job, and *out is NULL.
 */
MUST_USE int worker_follow(struct snapshot **out, struct worker *worker, const struct oid *commit,
			   struct error *err);

/* *out is NULL as above. A restricted worktree makes do with the base's snapshot instead. */
MUST_USE int worker_open_worktree(struct worktree **out, struct worker *worker,
				  const struct worktree_spec *spec, struct error *err);

/* monitor.c */

struct role_monitor monitor_of(struct worker *worker);

/* Takes in what the coordinator has said, without waiting. */
bool monitor_told_to_stop(struct worker *worker);

/* What the run's other jobs that are under way have spent. */
struct usage monitor_spent_by_others(const struct worker *worker);

/* worker.c */

/* Throws a worktree away, which it takes. Fails if what a role found there counts for nothing. */
MUST_USE int worker_leave(struct worker *worker, struct worktree **worktree, struct error *err);

/* If not, `out` says why. */
bool worker_may_start(struct role_result *out, struct worker *worker, const struct role_call *call);

/*
 * Runs a role. Its files in the ledger are called `name`. In `call`, the caller sets
 * the kind, the definition, the worktree and any files of its own.
 */
MUST_USE int worker_run_role(struct role_result *out, struct worker *worker, struct role_call *call,
			     const char *name, struct error *err);

/* Builds the sandbox of a role that is no agent ahead of worker_run_role(). */
MUST_USE int worker_warm_role(struct launch **out, struct worker *worker, struct role_call *call,
			      struct error *err);

/* Runs a role in a worktree of its own at `commit`, which is then thrown away. */
MUST_USE int worker_visit(struct role_result *out, struct worker *worker, struct role_call *call,
			  const struct oid *commit, const char *name, struct error *err);

/* If the role did not pass, makes that the job's failure and gives true. */
bool worker_role_failed(struct worker *worker, const struct role_result *role);

/* Keeps the end of what a role printed in the result. */
void worker_keep_tail(struct worker *worker, const struct role_result *role);

/* A command of the user's in the place of a role, with that one's network. It owns nothing. */
struct role_def worker_stand_in(const struct worker *worker, enum role_kind kind,
				struct strvec argv);

MUST_USE int work_propose(struct worker *worker, struct error *err);
MUST_USE int work_salvage(struct worker *worker, struct error *err);
MUST_USE int work_evaluate(struct worker *worker, struct error *err);
MUST_USE int work_screen(struct worker *worker, struct error *err);
MUST_USE int work_baseline(struct worker *worker, struct error *err);
MUST_USE int work_measure(struct worker *worker, struct error *err);
MUST_USE int work_observe(struct worker *worker, struct error *err);
MUST_USE int work_strategist(struct worker *worker, struct error *err);
MUST_USE int work_goal_evaluator(struct worker *worker, struct error *err);
MUST_USE int work_shell(struct worker *worker, struct error *err);
MUST_USE int work_diagnose(struct worker *worker, struct error *err);

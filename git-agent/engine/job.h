/*
 * What a coordinator and its workers say to each other. It is all JSON, one
 * object a line, so that a launcher can carry it to another machine.
 *
 * A job has `kind`, `run`, `round`, `candidate`, `base`, the `commit` to work
 * on, the roles' `input`, the `observation`, and `usage`: the run's spending
 * when the job started. By kind:
 *
 *	propose		plans and executes; gives `commit`, `summary`, `left_out`
 *	salvage		the same from the worktree of a worker that died
 *	evaluate	judges `commit` against `parent`, `repeat` times, in turn
 *			with `rival` if there is one; gives `score`, `metrics`,
 *			`reason`, `output_tail`, `samples` if repeated, and the
 *			`scorer` that later jobs are to take the score from
 *	observe		gives the observation as `output`
 *	strategist, goal_evaluator
 *			give the role's `output`
 *	shell		runs `argv` on the user's terminal; gives `exit`
 *
 * A result that has a `verdict` is a failure, and has a `reason`. One that has
 * an `error` could not be worked on; `fatal` says that no other job can be.
 * `missing` says that a role's program was not found, and `killed` that an
 * evaluator was ended from outside.
 *
 * A worker sends these, one key a message, the result last:
 *
 *	{"phase": "preparing"}	what it does while no role runs
 *	{"placed": {"node", "job"}}
 *	{"started": {"role", "name", "gateway", "timeout"}}
 *	{"printed": TEXT}
 *	{"spent": USAGE}
 *	{"ended": {"exit", "seconds", "usage", "agent", "failed", "log", "input",
 *		   "output", "actions"}}
 *	{"result": {...}}
 *
 * The coordinator may send {"stop": {"verdict", "reason"}} at any time. It sends
 * {"done": true} once the result is safe, and only then does a worker remove
 * its worktree: one whose coordinator is gone leaves its work for recovery.
 */
#ifndef ENGINE_JOB_H
#define ENGINE_JOB_H

#include "git-agent/config/settings.h"
#include "worktree/snapshot/worktree.h"

/* The initialised submodules of a run's base, at any depth, that go to a cluster with it. */
struct modules {
	struct strvec commits;
	struct strvec clones; /* on the coordinator: the user's, for each commit */
};

void modules_release(struct modules *modules);

/* Where jobs are worked on. */
struct workplace {
	struct repo *repo;
	const struct settings *settings;
	enum sandbox_backend backend;
	enum worktree_driver driver;
	struct sandbox_limits limits;
	const struct modules *modules; /* NULL unless the run is on a cluster */
};

/* Chooses the back end and the driver, and works out the limits for this machine. */
MUST_USE int workplace_init(struct workplace *place, struct repo *repo,
			    const struct settings *settings, struct error *err);

/* A job with the keys that every kind has, but for input, observation and usage. */
json_object *job_new(const char *kind, json_object *record, int round, int candidate,
		     const char *commit);

bool job_is(json_object *job, const char *kind);

/* Its round and candidate, as in "2.3". The caller frees it. */
ALLOCATES char *job_label(json_object *job);

/* Gives a result, which that makes a failure, or a candidate its verdict and the reason. */
void give_verdict(json_object *result, const char *verdict, const char *format, ...) PRINTF(3, 4);

#endif

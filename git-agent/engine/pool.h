/* Jobs in processes of their own, a bounded number at a time, and what they say. */
#ifndef ENGINE_POOL_H
#define ENGINE_POOL_H

#include "git-agent/worker/worker.h"

/* Works on a job in a forked child, as worker_serve() does, or has it worked on elsewhere. */
typedef int launcher_fn(const struct workplace *place, json_object *job, struct link *link);

struct job {
	json_object *request;
	void *owner;
	bool exclusive; /* it runs while no other does */

	/* The coordinator's notes. */
	json_object *role;  /* the "started" message of the role that is running, or NULL */
	struct usage usage; /* the run's spending as the worker knows it */

	enum {
		JOB_QUEUED,
		JOB_RUNNING,
		JOB_ANSWERED,
		JOB_LEAVING
	} state;
	json_object *stop;
	struct tally tally; /* its slot, from its start on */
	struct process process;
	struct channel channel;
};

struct pool {
	const struct workplace *place;
	launcher_fn *launcher;
	size_t most;
	const struct usage *usage; /* the run's, to tell each job as it starts */
	int signal_fd;
	int tally; /* made when first needed, for jobs that share this machine */

	struct job **jobs;
	size_t nr;
};

/* What pool_next() waited for: a signal, a job's message, or with neither, the deadline. */
struct pool_event {
	int signal;
	struct job *job; /* lent until the next call */
	json_object *message;
};

void pool_event_release(struct pool_event *event);

/* From here on SIGINT, SIGTERM and SIGHUP are events. */
MUST_USE int pool_catch_signals(struct pool *pool, struct error *err);

/* Takes `request`. */
struct job *pool_add(struct pool *pool, json_object *request, void *owner, bool exclusive);

/* Whether any job has yet to give its result. */
bool pool_is_busy(const struct pool *pool);

/*
 * Every job gives exactly one result; that of a worker which died has `lost`.
 * Calling again tells the worker of the last result that it is safe.
 */
MUST_USE int pool_next(struct pool_event *event, struct pool *pool, double deadline,
		       struct error *err);

/* Has a job fail with this verdict, now if it has not started. */
void pool_stop(struct job *job, const char *verdict, const char *reason);

/* Waits until the workers have cleaned up. */
void pool_finish(struct pool *pool);

/* Kills what is left, whose work then waits for recovery. */
void pool_release(struct pool *pool);

#endif

/* Jobs in processes of their own, a bounded number at a time, and what they say. */
#pragma once

#include "git-agent/model/run.h"
#include "git-agent/worker/worker.h"

/* A launcher has jobs worked on: on this machine, or on a cluster. */
struct launcher {
	const char *name;
	/*
	 * Its jobs share this machine: their scores can be compared, `prepare` chooses the
	 * back end and the driver, and a dead worker's worktree can be salvaged.
	 */
	bool local;

	/* Once a run, before anything is stored. */
	int (*prepare)(struct workplace *place, const struct oid *base, struct error *err);
	/* In a forked child: does what worker_serve() does, or has that done elsewhere. */
	int (*serve)(const struct workplace *place, struct job *job, struct link *link);
};

const struct launcher *launcher_of(const struct settings *settings);

/* A job, from when it is queued until its worker has left. */
struct ticket {
	struct job job;
	bool alone; /* it runs while no other does */
	bool extra; /* it runs beside the most that may */

	/* The coordinator's notes. */
	struct round *round;
	struct candidate *candidate; /* or NULL */
	struct progress_row *row;
	json_object *role;  /* the "started" message of the role that is running, or NULL */
	char *node;	    /* where it runs, on a cluster */
	struct usage usage; /* the run's spending as the worker knows it */

	/* For a score that depends on load; see quiet.c. */
	bool waits;	       /* its role does, to be let start */
	int64_t pause, paused; /* the pause that it is in, or 0; the last that it confirmed */

	enum ticket_state {
		TICKET_QUEUED,
		TICKET_RUNNING,
		TICKET_ANSWERED,
		TICKET_LEAVING,
	} state;
	struct outcome stop; /* pending, unless it has been told to stop */
	struct tally tally;  /* its slot, from its start on */
	struct process process;
	struct channel channel;
};

struct pool {
	const struct workplace *place;
	const struct launcher *launcher;
	size_t most;
	bool has_extra;		   /* some ticket will be that */
	const struct usage *usage; /* the run's, to tell each job as it starts */
	double held;		   /* until then no proposal starts */
	int signal_fd;
	int tally; /* made when first needed, for jobs that share this machine */

	LIST(struct ticket) tickets;
};

struct event {
	enum {
		EVENT_DEADLINE,
		EVENT_SIGNAL,
		EVENT_MESSAGE, /* see worker/link.h */
		EVENT_RESULT,
	} kind;
	int signal;
	struct ticket *ticket; /* lent until the next call */
	json_object *message;
	struct result result;
};

void event_release(struct event *event);

/* From here on SIGINT, SIGTERM and SIGHUP are events. */
MUST_USE int pool_catch_signals(struct pool *pool, struct error *err);

/* Queues a ticket and lends it, to be filled in before the next pool_wait(). */
struct ticket *pool_add(struct pool *pool);

/*
 * Starts what can start, and waits for an event. Every job gives exactly one result; that
 * of a worker which died is `lost`. Calling again tells the last result's worker that it is safe.
 */
MUST_USE int pool_wait(struct event *event, struct pool *pool, double deadline, struct error *err);

/* Has a job fail with this outcome, at once if it has not started. */
void pool_stop(struct ticket *ticket, const struct outcome *outcome);

/* Answers a worker that waits to continue. */
void pool_continue(struct ticket *ticket);

/* Begins the pause with this number, or with 0 ends it. */
void pool_pause(struct ticket *ticket, int64_t pause);

/* Waits until the workers have cleaned up. */
void pool_finish(struct pool *pool);

/* Kills what is left, whose work then waits for recovery. */
void pool_release(struct pool *pool);

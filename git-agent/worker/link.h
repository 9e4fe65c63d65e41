/*
 * A worker's connection to its coordinator. Messages are JSON objects with one key, one
 * a line. A worker sends these, the result last:
 *
 *	{"phase": "preparing"}	what it does while no role runs
 *	{"placed": {"node", "job", "backend", "worktree"}}
 *	{"started": {"role", "name", "gateway", "timeout", "agent", "terminal", "need"}}
 *	{"paused": N}		its role does not run in pause N
 *	{"throttled": SECONDS}	the model's provider wants it to wait
 *	{"printed": TEXT}
 *	{"narrated": TEXT}	what an agent does, in whole lines
 *	{"suspended": true}	Ctrl-Z was pressed; it waits for {"continue": true}
 *	{"spent": USAGE}
 *	{"ended": {"exit", "seconds", "usage", "agent", "failed", "log", "view", "input",
 *		   "output", "actions"}}
 *	{"result": RESULT}	see model/job.h
 *
 * The coordinator may send {"stop": RESULT} at any time, with the verdict to give. It
 * sends {"done": true} once it has journalled the result. Only then does a worker remove
 * its worktree, so one whose coordinator has died leaves its work for recovery.
 *
 * To a `pausable` job it may send {"pause": N}, and later {"pause": 0}. In a `quiet` job, each role
 * waits after "started" for {"continue": true}.
 */
#pragma once

#include "lib/channel.h"
#include "worktree/repo/oid.h"

/* What a role needs of the machine while a score that depends on load is measured. */
enum need {
	NEED_NOTHING,  /* it can be paused */
	NEED_NO_PAUSE, /* tests and downloads have timeouts of their own, which a pause would trip
			*/
	NEED_QUIET,    /* it takes that score */
};

struct link {
	struct channel in;
	int out;
	/* Where the coordinator has another repository: sends it a commit's objects. */
	int (*hand_over)(struct link *link, const struct oid *commit, struct error *err);

	struct strbuf backlog; /* messages that wait for the coordinator to read */
	size_t sent;	       /* of those */
};

/*
 * Each of these takes a NULL link and does nothing. They send {key: value}, taking the
 * value. A coordinator that is gone shows on `in` instead.
 */
void link_send(struct link *link, const char *key, json_object *value);

/*
 * The same without waiting, for what is said while a role runs. A coordinator that is
 * suspended, or whose pager has stopped reading, must not hold the role up.
 */
void link_post(struct link *link, const char *key, json_object *value);

/* Sends as much of what was posted as can go now. */
void link_flush(struct link *link);

void link_release(struct link *link);

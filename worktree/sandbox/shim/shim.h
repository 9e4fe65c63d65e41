/*
 * The shim is the first program in a sandbox and the last to leave it. It
 * takes its orders from the supervisor (see orders.h), and starts the command only
 * once it has seen for itself that the wrapper confined it.
 */
#pragma once

#include "worktree/sandbox/footprint.h"
#include "worktree/sandbox/orders.h"
#include <linux/seccomp.h>

/* confine.c: gives up every privilege, and fails unless the sandbox is as the orders say. */
MUST_USE int confine_prove(const struct orders *orders, struct error *err);

/*
 * landlock.c: where the kernel can, keeps the command from the host's sockets and FIFOs
 * and from signalling the shim. `ruleset` is left alone where it cannot. The command's
 * process then enters it.
 */
MUST_USE int landlock_prepare(int *ruleset, const struct orders *orders, struct error *err);
MUST_USE bool landlock_enter(int ruleset);

/* mounts.c: makes those that the wrapper left to the shim. */
MUST_USE int mounts_finish(const struct orders *orders, struct error *err);

/* filter.c: `listener` gets the descriptor on which renames wait, or -1 without `renames`. */
MUST_USE int filter_load(int *listener, bool renames, struct error *err);

/*
 * For the command's own process: has all of `watched_calls` wait, and gives their descriptor or
 * -1. A process can have only one such descriptor, so this is in place of `renames`.
 */
int filter_load_watch(void);

/* As the last, unused argument of renameat2(), it passes the filter without waiting. */
#define FILTER_OWN_RENAME 0x6167656e

/* rename.c: if a waiting call of this name would rename a folder, makes that movable. */
void rename_prepare(const struct seccomp_notif *call, const char *name);

/* watch.c: the command's footprint. The table ends with a row that has no name. */
extern const struct watched_call {
	const char *name;
	int folder, path; /* which arguments these are; negative for none */
	unsigned uses;
	int open_flags, stat_flags; /* likewise, but 0 for none */
} watched_calls[];

struct watch {
	const struct orders *orders;
	void *steps; /* for tsearch() */
	size_t nr;
	bool blind; /* some call went unnoticed */
};

void watch_note(struct watch *watch, const struct seccomp_notif *call, const char *name);
void watch_hand_over(const struct watch *watch);

/* How the shim reaches the path in these arguments of a waiting call. NULL sets errno. */
MUST_USE char *call_path(const struct seccomp_notif *call, int folder_at, int name_at);

/* census.c: holding the shim's descendants to the limits. Start from `{}`. */
struct census_state {
	uint64_t shared_at_start; /* of the whole machine's memory */
	bool warned;		  /* the last census found a shared limit passed */
};

/* This and the next give the seconds until another census is due, or 0 for never. */
double census_begin(struct census_state *state, const struct orders *orders);

/* Notes in `excess` a limit that they pass. */
double census_check(struct sandbox_excess *excess, struct census_state *state,
		    const struct orders *orders);

/* Threads, of which runtimes start dozens, get this much room beside a limit on processes. */
uint64_t census_thread_limit(const struct sandbox_limits *limits);

void census_signal_descendants(int signal);

/*
 * The shim is the first program in a sandbox and the last to leave it. It
 * takes its orders from the supervisor (see orders.h), and starts the command only
 * once it has seen for itself that the wrapper confined it.
 */
#pragma once

#include "worktree/sandbox/orders.h"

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

/* filter.c: `renames` gets the descriptor on which renames wait, or -1 if not `overlay`. */
MUST_USE int filter_load(int *renames, bool overlay, struct error *err);

/* As the last, unused argument of renameat2(), it passes the filter without waiting. */
#define FILTER_OWN_RENAME 0x6167656e

/* rename.c: lets one waiting rename go on, having made its folder movable. */
void rename_serve(int renames);

/* census.c: holding the shim's descendants to the limits. Start from `{ 0 }`. */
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

void census_kill_children(void);

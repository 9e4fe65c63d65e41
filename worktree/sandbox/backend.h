/* What a back end does: turn a layout into the command line that starts the shim. */
#ifndef WORKTREE_SANDBOX_BACKEND_H
#define WORKTREE_SANDBOX_BACKEND_H

#include "lib/process.h"
#include "worktree/sandbox/layout.h"
#include "worktree/sandbox/orders.h"

#define SHIM_NAME "git-agent-shim"

/*
 * A launcher's descriptors, beside ORDERS_SOCKET. The shim is started through its
 * descriptor, so that it needs no mount.
 */
#define LAUNCHER_SHIM 4
#define LAUNCHER_SHIM_PATH "/proc/self/fd/4"
#define LAUNCHER_OPTIONS 5

/*
 * bubblewrap reads its options from a pipe, so it loads while the layout is worked
 * out: start `launcher` between these two. The caller closes the launcher's descriptors.
 */
MUST_USE int bubblewrap_prepare(struct process *launcher, int *options, struct error *err);
MUST_USE int bubblewrap_instruct(const struct process *launcher, int *pipe, struct orders *orders,
				 const struct layout *layout, struct error *err);

/* Appends to the argv of `launcher`. */
MUST_USE int firejail_prepare(struct process *launcher, const struct layout *layout,
			      struct error *err);

/* probe.c: where the back end's launcher is installed. */
MUST_USE int probe_launcher(char **path, enum sandbox_backend backend, struct error *err);

/* Whether the shim can mount overlays under bubblewrap. */
bool probe_shim_overlay(void);

/* Whether `folder` can be the lower layer of an overlay whose writes are thrown away. */
bool probe_scratch_overlay(enum sandbox_backend backend, const char *folder);

#endif

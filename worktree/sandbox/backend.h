/* What a back end does: turn a layout into the command line that starts the shim. */
#pragma once

#include "lib/process.h"
#include "lib/strbuf.h"
#include "lib/strvec.h"
#include "worktree/sandbox/layout.h"
#include "worktree/sandbox/orders.h"

#define SHIM_NAME "git-agent-shim"

/*
 * A wrapper's descriptors, beside ORDERS_SOCKET. The shim is started through its
 * descriptor, so that it needs no mount.
 */
#define WRAPPER_SHIM 4
#define WRAPPER_SHIM_PATH "/proc/self/fd/4"
#define WRAPPER_OPTIONS 5

/* A sandbox that is being started. The caller closes the wrapper's descriptors and `pipe`. */
struct startup {
	struct process *wrapper; /* has its program, and the descriptors above */
	struct orders *orders;
	int pipe; /* for the back end's own use, or -1 */
};

struct sandbox_methods {
	/* Whether it works on this machine. With `retry`, a remembered failure is tried again. */
	int (*probe)(const struct sandbox_backend *backend, bool retry, struct error *err);

	/* Starts the wrapper while the layout is still being worked out. May be NULL. */
	int (*start_early)(struct startup *startup, struct error *err);

	/* Tells the wrapper the layout, and may add to the shim's orders. May be NULL. */
	int (*plan)(struct startup *startup, const struct layout *layout, struct error *err);

	/* Ends the wrapper and all in it. `stuck` says that the shim has not ended the rest. */
	void (*end)(pid_t wrapper, bool stuck);

	/* Whether a hidden folder stays the host's own, with its entries hidden. May be NULL. */
	bool (*hides_by_entry)(const struct layout *layout, const char *folder);
};

extern const struct sandbox_backend sandbox_bubblewrap, sandbox_firejail;

/* The rest is in probe.c. */

/* Where the program that a back end starts is installed. */
MUST_USE int probe_wrapper(char **path, const struct sandbox_backend *backend, struct error *err);

/* A `probe` that starts an empty sandbox, and remembers how that went. */
MUST_USE int probe_start(const struct sandbox_backend *backend, bool retry, struct error *err);

/* Whether the shim can mount overlays, so that the wrapper need not. */
bool probe_shim_overlay(const struct sandbox_backend *backend);

/* Whether `folder` can be the lower layer of an overlay whose writes are thrown away. */
bool probe_scratch_overlay(const struct sandbox_backend *backend, const char *folder);

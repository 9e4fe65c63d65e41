/*
 * What the supervisor and the shim say to each other, on a packet socket that
 * the command never holds:
 *
 *	supervisor	the orders's settings, with its lists and the command's descriptors
 *	shim		REPORT_READY with the listeners and the terminal, or REPORT_REFUSED
 *	supervisor	with a terminal: that report again, once the terminal is set up
 *	supervisor	end of file, at any time: kill everything
 *	shim		REPORT_ENDED, once no other process is left
 */
#pragma once

#include "worktree/sandbox/sandbox.h"

#define ORDERS_SOCKET 3		   /* the shim's descriptor for it */
#define ORDERS_STAGE "/run/layers" /* where overlays' layers are, until the shim covers it */
#define ORDERS_STREAMS 4
#define ORDERS_NAMESPACES 4

enum orders_list {
	ORDERS_CWD,
	ORDERS_HOME,
	ORDERS_ARGV,
	ORDERS_ENV,
	ORDERS_FILES,	  /* pairs: a path from HOME, and its content */
	ORDERS_LINKS,	  /* pairs: a path from HOME, and where it points */
	ORDERS_OVERLAYS,  /* pairs: where the shim is to mount one, and its options */
	ORDERS_WORK,	  /* what the kernel makes in each overlay's work folder */
	ORDERS_NESTED,	  /* pairs: an overlay, and a mount that must show through it */
	ORDERS_MASKS,	  /* what the shim is to cover itself */
	ORDERS_SEALED,	  /* files that the shim is to make read-only itself */
	ORDERS_HIDDEN,	  /* pairs: a path, and the identity of the file that must not be there */
	ORDERS_READ_ONLY, /* paths that must be so */
	ORDERS_IN_MEMORY, /* folders whose content may count as memory */
	ORDERS_WRITABLE,  /* all that it can write but ORDERS_GRANTED; empty where that is not known
			   */
	ORDERS_GRANTED,	  /* the user's grants, whose sockets and FIFOs it may use */
	ORDERS_LISTS,
};

struct orders_settings {
	struct sandbox_traits provided;
	struct sandbox_limits limits;
	bool terminal, overlay, lends_sockets, pausable;
	bool widened; /* by arguments for the wrapper, which may show any socket on purpose */
	bool root;    /* the supervisor is */
	int port[SERVICE_COUNT];	     /* to listen on, or 0 */
	ino_t namespaces[ORDERS_NAMESPACES]; /* the supervisor's */
};

struct orders {
	struct orders_settings settings;
	struct strvec list[ORDERS_LISTS];
	int stream[ORDERS_STREAMS]; /* -1 for none; orders_release() does not close them */
	int footprint;		    /* likewise: an empty file, if the command is to be watched */
};

MUST_USE int orders_send(int channel, const struct orders *orders, struct error *err);
MUST_USE int orders_receive(struct orders *orders, int channel, struct error *err);
void orders_release(struct orders *orders);

/* Whether the shim has mounts to make, and so starts with capabilities. */
bool orders_needs_mounts(const struct orders *orders);

/* Whether the command has this namespace, such as CLONE_NEWPID, to itself. */
static inline bool orders_isolate(const struct orders *orders, int namespace)
{
	return orders->settings.provided.namespaces & namespace;
}

/* The namespaces that the shim proves. */
extern const struct namespace_kind {
	const char *name;
	int flag;
} namespace_kinds[ORDERS_NAMESPACES];

/* The caller's own namespace of kind `i`; 0 if /proc does not say. */
ino_t orders_namespace(int i);

/* Text that is equal for two paths only if they are one file. NULL if there is none. */
MUST_USE char *orders_file_identity(const char *path);

/* Answers one sandbox_take_socket(). False once the other end is gone. */
bool orders_lend_socket(int channel);

enum report_kind {
	REPORT_NONE, /* the shim is gone */
	REPORT_REFUSED,
	REPORT_READY,
	REPORT_ENDED,
};

/* A report's descriptors: the listeners, the terminal, and the channels for sockets and pauses. */
#define REPORT_TERMINAL SERVICE_COUNT
#define REPORT_SOCKETS (SERVICE_COUNT + 1)
#define REPORT_PAUSES (SERVICE_COUNT + 2)
#define REPORT_FDS (SERVICE_COUNT + 3)

struct shim_report {
	enum report_kind kind;
	int exit;
	struct sandbox_excess excess;
	char refusal[1024];
};

/* `fds` is NULL, or has REPORT_FDS entries of which any may be -1. */
void report_send(int channel, const struct shim_report *report, const int *fds);
void report_receive(struct shim_report *report, int *fds, int channel);

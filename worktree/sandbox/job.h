/*
 * What the supervisor and the shim say to each other, on a packet socket that
 * the command never holds:
 *
 *	supervisor	the job's settings, with its lists and the command's descriptors
 *	shim		REPORT_READY with the listeners and the terminal, or REPORT_REFUSED
 *	supervisor	with a terminal: that report again, once the terminal is set up
 *	supervisor	end of file, at any time: kill everything
 *	shim		REPORT_ENDED, once no other process is left
 */
#ifndef WORKTREE_SANDBOX_JOB_H
#define WORKTREE_SANDBOX_JOB_H

#include "worktree/sandbox/sandbox.h"

#define JOB_SOCKET 3		/* the shim's descriptor for it */
#define JOB_STAGE "/run/layers" /* where overlays' layers are, until the shim covers it */
#define JOB_STREAMS 4
#define JOB_NAMESPACES 4

enum job_list {
	JOB_CWD,
	JOB_HOME,
	JOB_ARGV,
	JOB_ENV,
	JOB_FILES,     /* pairs: a path from HOME, and its content */
	JOB_LINKS,     /* pairs: a path from HOME, and where it points */
	JOB_OVERLAYS,  /* pairs: where the shim is to mount one, and its options */
	JOB_WORK,      /* what the kernel makes in each overlay's work folder */
	JOB_NESTED,    /* pairs: an overlay, and a mount that must show through it */
	JOB_MASKS,     /* what the shim is to cover itself */
	JOB_HIDDEN,    /* pairs: a path, and the identity of the file that must not be there */
	JOB_READ_ONLY, /* paths that must be so */
	JOB_IN_MEMORY, /* folders whose content may count as memory */
	JOB_WRITABLE,  /* all that it can write but JOB_GRANTED; empty where that is not known */
	JOB_GRANTED,   /* the user's grants, whose sockets and FIFOs it may use */
	JOB_LISTS,
};

struct job_settings {
	enum sandbox_backend backend;
	struct sandbox_limits limits;
	bool terminal, overlay;
	bool widened; /* by arguments for the launcher, which may show any socket on purpose */
	bool root;    /* the supervisor is */
	int port[SERVICE_COUNT];	  /* to listen on, or 0 */
	ino_t namespaces[JOB_NAMESPACES]; /* the supervisor's */
};

struct job {
	struct job_settings settings;
	struct strvec list[JOB_LISTS];
	int stream[JOB_STREAMS]; /* -1 for none; job_release() does not close them */
};

MUST_USE int job_send(int channel, const struct job *job, struct error *err);
MUST_USE int job_receive(struct job *job, int channel, struct error *err);
void job_release(struct job *job);

/* Whether the shim has mounts to make, and so starts with capabilities. */
bool job_needs_mounts(const struct job *job);

/* The name of namespace `i`, and the caller's own one of that kind: 0 if /proc does not say. */
const char *job_namespace_name(int i);
ino_t job_namespace(int i);

/* Text that is equal for two paths only if they are one file. NULL if there is none. */
MUST_USE char *job_file_identity(const char *path);

/* Listens on the loopback; a *port of 0 is replaced by a free one. */
MUST_USE int job_listen(int *fd, int *port, struct error *err);

enum report_kind {
	REPORT_NONE, /* the shim is gone */
	REPORT_REFUSED,
	REPORT_READY,
	REPORT_ENDED,
};

/* A report's descriptors: the listeners, then the terminal. */
#define REPORT_TERMINAL SERVICE_COUNT
#define REPORT_FDS (SERVICE_COUNT + 1)

struct report {
	enum report_kind kind;
	int exit;
	struct sandbox_excess excess;
	char refusal[1024];
};

/* `fds` is NULL, or has REPORT_FDS entries of which any may be -1. */
void report_send(int channel, const struct report *report, const int *fds);
void report_receive(struct report *report, int *fds, int channel);

#endif

/*
 * The one place that starts processes.
 *
 *	AUTO(process) git = {};
 *
 *	strvec_pushl(&git.argv, "git", "rev-parse", "HEAD", NULL);
 *	if (process_run(&git, NULL, &out, err) < 0)
 *
 * or process_start(), then process_wait(). A child gets default signal
 * handling and no descriptor but 0, 1, 2 and those in `fd`.
 */
#pragma once

#include "lib/error.h"
#include "lib/strbuf.h"
#include "lib/strvec.h"

#define PROCESS_FDS 24

/* Values for `fd`, beside real descriptors. */
#define PROCESS_NULL (-1)  /* /dev/null */
#define PROCESS_STDIN (-2) /* our own descriptor 0 */

struct process {
	struct strvec argv; /* argv[0] is looked up in our PATH */
	struct strvec env;  /* NAME=VALUE sets; a bare NAME unsets */
	bool clean_env;	    /* start from nothing instead of our environment */
	bool new_session;   /* out of reach of the terminal and its signals */
	/* For process_fork(), with `new_session`: it and its children end when we do. */
	bool bound;
	const char *dir;

	/*
	 * What becomes the child's descriptor i; the caller still owns it. 0 is
	 * the default: /dev/null for stdin, ours for stdout and stderr, else none.
	 */
	int fd[PROCESS_FDS];

	pid_t pid;
	int status; /* once waited for: the exit status, or 128 plus the signal */
	int errors; /* from process_begin() on: its stderr, in memory */
};

MUST_USE int process_start(struct process *process, struct error *err);

/* Waits for the end, sets `status` and returns it. */
int process_wait(struct process *process);

/* The same for so many seconds at most; false if it is still running. */
MUST_USE bool process_wait_for(struct process *process, double seconds);

/*
 * Runs to the end with `input` on stdin, appending stdout to `out` and stderr
 * to `errors`. Each may be NULL, which leaves that stream to `fd`; `out` and
 * `errors` may be the same. Any exit status is success: look at `status`.
 */
MUST_USE int process_capture(struct process *process, const struct strbuf *input,
			     struct strbuf *out, struct strbuf *errors, struct error *err);

/* The same, but a status other than 0 is an error that quotes the child's stderr. */
MUST_USE int process_run(struct process *process, const struct strbuf *input, struct strbuf *out,
			 struct error *err);

/* process_run() in two halves, for a child that works while we do. Its stdout is left to `fd`. */
MUST_USE int process_begin(struct process *process, const struct strbuf *input, struct error *err);
MUST_USE int process_finish(struct process *process, struct error *err);

/*
 * Forks, and in the child exits with what `body` returns. The child closes
 * every descriptor above 2 that is not in `fd`; they keep their numbers.
 */
MUST_USE int process_fork(struct process *process, int (*body)(void *), void *data,
			  struct error *err);

/*
 * In a `bound` child: whether it may outlive its parent for now, to end something in
 * good order. If the parent has died by the time that this is taken back, it ends here.
 */
void process_linger(bool allowed);

/* Kills and reaps a child that was not waited for. */
void process_release(struct process *process);

/* A close-on-exec pipe. */
MUST_USE int process_pipe(int *read_end, int *write_end, struct error *err);

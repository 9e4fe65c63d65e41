/*
 * Running one role in one worktree: its input and variables, its sandbox, the
 * services on its loopback, its log and its output. A worktree serves one role.
 */
#pragma once

#include "lib/secrets.h"
#include "roles/config.h"
#include "roles/network/usage.h"
#include "worktree/repo/patch.h"
#include "worktree/sandbox/footprint.h"
#include "worktree/snapshot/worktree.h"

enum role_order {
	ORDER_RUN,
	ORDER_PAUSE, /* its processes are stopped, and its clock with them */
	ORDER_STOP,
};

/* How a running role is heard from, and stopped. Any member may be left out. */
struct role_monitor {
	void (*printed)(void *data, const char *text, size_t len);
	void (*narrated)(void *data, const char *lines); /* see agents/narration.h */
	/* Ctrl-Z has stopped a role on the terminal. It returns after `fg`; false ends the role. */
	bool (*suspended)(void *data);
	void (*spent)(void *data, const struct usage *more);
	void (*troubled)(void *data, const char *text); /* see troubles.h */
	/* Called at least every 50 ms. To end the role, it gives the name of a limit of the run. */
	const char *(*tick)(void *data);
	/* With this, the gateway waits for a rate limit where it can, and tells of each. */
	void (*throttled)(void *data, double seconds);
	/* Called once its sandbox is built, and may wait. False keeps it from starting. */
	bool (*ready)(void *data);
	enum role_order (*heard)(void *data); /* called when `orders_fd` is readable */
	void (*paused)(void *data);	      /* it goes with `ready` */
	void *data;
	int orders_fd;
};

/* All that one start of a role needs. */
struct launch;
void launch_free(struct launch *launch);
DEFINE_AUTO_PTR(launch, struct launch, launch_free)

struct role_call {
	enum role_kind kind;
	const struct role_def *def;
	const struct role_config *config;
	const struct sandbox_backend *backend;
	const struct sandbox_limits *limits;
	struct worktree *worktree;
	const struct secrets *secrets;
	const struct registries *registries; /* NULL unless they are granted */
	struct usage_limit limit;	     /* what is left of the budget */

	const char *run_id;
	int round, candidate;
	json_object *input; /* less the keys that name paths, which role_run() adds */

	/* Each may be NULL; otherwise it becomes a file beside the input. */
	json_object *observation, *plan, *foreign_config;
	struct patch *patch;

	/* A folder that becomes $GIT_AGENT_ARTIFACTS, and is put back afterwards; or NULL. */
	const char *artifacts;
	const struct strvec *sealed; /* files of the worktree to make read-only, or NULL */
	const char *variable;	     /* one more, as NAME=VALUE; or NULL */
	bool watched;		     /* the result is to have its footprint */
	bool scores;		     /* the run's score may come from it */
	const char *conversation;    /* a folder in which an agent finds and keeps that; or NULL */
	/* With either of these nothing is logged, and the run's timeout does not apply. */
	enum {
		TERMINAL_NONE,
		TERMINAL_SHARED,  /* it has our streams, whatever they are */
		TERMINAL_SESSION, /* it has the terminal, and any way of quitting it is success */
	} terminal;
	struct role_monitor monitor;
	struct launch *warm; /* lent: from role_warm() on this very call, or NULL */
};

/* In seconds; 0 is no limit. */
double role_time_allowed(const struct role_call *call);

#define EXIT_NOT_FOUND 127

enum role_end {
	ROLE_PASSED,
	ROLE_EXITED, /* with a status other than 0 */
	ROLE_BROKEN, /* a missing program, bad output, or a model that cannot be had */
	ROLE_TIMEOUT,
	ROLE_LIMIT,   /* memory, processes, disk, tokens or dollars */
	ROLE_STOPPED, /* through the monitor */
};

/* Known secrets are struck out of all of it. */
struct role_result {
	enum role_end end;
	char *reason;	   /* for any end but ROLE_PASSED */
	char *model_error; /* why its last model call failed, or NULL */
	int exit;
	bool answered; /* it is an agent, and `output` says all that matters in its log */
	double seconds;
	struct usage usage;
	json_object *input;	   /* as the role saw it */
	json_object *output;	   /* what it wrote, checked against the protocol; or NULL */
	json_object *actions;	   /* an array */
	struct strbuf log;	   /* the head and the tail of stdout and stderr */
	struct strbuf out, errors; /* the same of each alone */
	struct strbuf view;	   /* the same of what an agent did, for people */
	struct footprint footprint;
};

/* Has the sandbox of a role that is no agent built ahead of its turn; the plan may come later. */
MUST_USE int role_warm(struct launch **out, const struct role_call *call, struct error *err);

/* Fails only where the role could not be started; how the role itself fared is a result. */
MUST_USE int role_run(struct role_result *out, const struct role_call *call, struct error *err);

/* Whether it seems to have been ended from outside, by a scheduler or for want of memory. */
bool role_was_killed(const struct role_result *result);
void role_result_release(struct role_result *result);

/* Checks before a run that the role's agent, key and price are there. Errors are usage errors. */
MUST_USE int role_check(const struct role_def *def, const struct role_config *config,
			const struct usage_limit *limit, struct error *err);

/* Adds the names of the variables, its model's key among them, that running the role reads. */
void role_variables(struct strvec *names, const struct role_def *def,
		    const struct role_config *config);

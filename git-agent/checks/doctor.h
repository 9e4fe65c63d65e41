/*
 * Live probes: each is a line of shell that runs through the real sandbox,
 * against fixtures.h. To add one, add a row to probes.c.
 */
#ifndef CHECKS_DOCTOR_H
#define CHECKS_DOCTOR_H

#include "git-agent/checks/checklist.h"
#include "git-agent/checks/fixtures.h"
#include "worktree/sandbox/sandbox.h"

/* One probe's run. */
struct trial {
	const struct fixtures *fixtures;
	struct sandbox_spec spec; /* its working folder is empty and writable */
	struct strvec network;	  /* what the proxy admits, if the spec asks for one */
	const char *absent;	  /* a missing prerequisite, which skips the probe */
};

struct probe {
	const char *id;
	const char *entry; /* of the catalog */
	const char *claim; /* what a pass shows */
	const char *script;

	/*
	 * The script must be refused inside. It is first run outside, where it
	 * must work, or its failure would show nothing.
	 */
	bool canary;
	bool optional;	     /* runs go on without it, so a failure is a warning */
	const char *backend; /* it tries this back end's start, whichever is in use */

	/* Adds to the trial before it starts; may be NULL. */
	int (*prepare)(struct trial *trial, struct error *err);
};

/* It ends with a row that has no id. */
extern const struct probe probes[];

/* Runs every probe, adding each to the checklist. `sandbox` is as sandbox_choose() takes it. */
MUST_USE int doctor_examine(json_object *checklist, const char *sandbox, struct error *err);

#endif

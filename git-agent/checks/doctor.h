/*
 * Live probes: each is a line of shell that runs through the real sandbox,
 * against fixtures.h. To add one, add a row to probes.c.
 */
#pragma once

#include "git-agent/checks/checklist.h"
#include "lib/error.h"
#include "lib/strvec.h"
#include "worktree/repo/repo.h"
#include "worktree/sandbox/sandbox.h"

/*
 * What doctor's probes are aimed at, so that none touches a real key, socket or
 * server. A probe's script finds them through these variables:
 *
 *	OUTSIDE		a folder that no sandbox is given, with made-up secrets,
 *			agent.sock and docker.sock
 *	GRANTED		a folder that every sandbox may read
 *	PORT		a listener on the host's loopback
 *	ABSTRACT	a listener in the host's abstract socket namespace
 *	CANARY		the program git-agent-canary
 */
struct fixtures {
	char *root; /* in the cache, where worktrees are */
	struct strvec env;
	int *listeners;
	size_t listeners_nr;
};

/* It also sets GH_TOKEN and DOCTOR_SECRET in our own environment, to a made-up value. */
MUST_USE int fixtures_create(struct fixtures *out, struct error *err);

/* A new, empty folder that goes when the fixtures do. */
MUST_USE int fixtures_folder(char **out, const struct fixtures *fixtures, struct error *err);

void fixtures_release(struct fixtures *fixtures);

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

/* Whether a signal that doctor_examine() holds back is waiting. */
bool doctor_is_interrupted(void);

/* Adds a check for each preset whose program is on PATH: its version, and one scripted turn. */
void doctor_examine_agents(json_object *checklist, const struct fixtures *fixtures,
			   const struct sandbox_backend *backend);

/* Each may be NULL. */
struct cluster_request {
	struct repo *repo;
	json_object *launcher; /* the manifest's, if it is trusted */
	const char *sandbox;
};

/* Adds to the checklist; the node's own checks get "node/" before their ids. NULL skips them. */
void doctor_examine_cluster(json_object *checklist, const struct cluster_request *request);

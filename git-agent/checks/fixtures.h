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
#ifndef CHECKS_FIXTURES_H
#define CHECKS_FIXTURES_H

#include "lib/error.h"
#include "lib/strvec.h"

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

#endif

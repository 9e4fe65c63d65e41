/* A launcher has jobs worked on: on this machine, or on a cluster. */
#pragma once

#include "git-agent/worker/worker.h"

struct launcher {
	const char *name;
	/*
	 * Its jobs share this machine: their scores can be compared, `prepare` chooses the
	 * back end and the driver, and a dead worker's worktree can be salvaged.
	 */
	bool local;

	/* Once a run, before anything is stored. */
	int (*prepare)(struct workplace *place, const struct oid *base, struct error *err);
	/* In a forked child: does what worker_serve() does, or has that done elsewhere. */
	int (*serve)(const struct workplace *place, struct job *job, struct link *link);
};

const struct launcher *launcher_of(const struct settings *settings);

/*
 * The limit on a role's disk space. No quota can be had without privileges, so the
 * free space is watched, which is cheap, and the role's files are counted only when
 * that has fallen far enough.
 */
#pragma once

#include "roles/role.h"

struct disk_watch {
	const struct role_call *call;
	struct timespec since;
	struct room at_start;
	uint64_t written; /* at the last count */
	double rested, count_due;
	bool exceeded;
};

/* Before the role starts. */
void disk_watch_begin(struct disk_watch *watch, const struct role_call *call);

/* Gives the caller why the role must stop, or NULL. With `ended`, it has exited. */
MUST_USE char *disk_watch_check(struct disk_watch *watch, bool ended);

/* Once the sandbox is dead: if the role passed a limit, its space is given back. */
void disk_watch_end(struct disk_watch *watch);

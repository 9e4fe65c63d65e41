/*
 * The default limits: how much of this machine a run's roles may take together. Real
 * builds stay below them, and what is left keeps the machine usable.
 */
#pragma once

#include "lib/common.h"

/* Four fifths of the memory, or of what our cgroup or `ulimit -m` allows. */
uint64_t machine_memory_limit(void);

/* 4,096, or 64 for each processor; at most half of what our cgroup or `ulimit -u` allows. */
uint64_t machine_process_limit(void);

/* What a file system has to spare. */
struct room {
	uint64_t bytes, files;
};

/* One that sets no bound, or cannot be asked, has UINT64_MAX. */
struct room machine_room(const char *path);

/* What is to stay free of `room`: a tenth, from 256 MiB to 4 GiB, and at most half. */
struct room machine_reserve(struct room room);

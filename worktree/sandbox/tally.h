/*
 * What each of a run's jobs is using now, so that a limit can hold for all of them
 * together. It is a file in memory with a slot for each job, which no role can reach.
 */
#pragma once

#include "lib/common.h"

enum resource {
	RESOURCE_MEMORY,
	RESOURCE_PROCESSES,
	RESOURCE_DISK,
	RESOURCES,
};

/* As its key under `limits` spells it. */
const char *resource_name(enum resource resource);

/* A slot has a column for each resource, and these for what the job has spent. */
enum {
	TALLY_TOKENS = RESOURCES,
	TALLY_MICRODOLLARS,
	TALLY_COLUMNS,
};

/* `{}` is the tally of a job that runs alone. */
struct tally {
	int fd; /* lent */
	unsigned slot;
};

/* For an amount that has yet to be measured. */
#define TALLY_UNKNOWN UINT64_MAX
/* For a job that is being ended: no other is to give way while it is. */
#define TALLY_YIELDING ((uint64_t)1 << 50)

void tally_post(const struct tally *tally, unsigned column, uint64_t amount);
void tally_clear(const struct tally *tally);

struct tally_others {
	uint64_t sum, most;
	bool incomplete; /* some job's amount is unknown */
};

struct tally_others tally_read_others(const struct tally *tally, unsigned column);

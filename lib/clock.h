/* Time, for deadlines and for records. */
#pragma once

#include "lib/common.h"

/* Seconds on a clock that never steps; only differences mean anything. */
double clock_now(void);

/* What is left until `deadline`, as poll() takes it; -1 for a deadline of 0, which is never. */
int clock_poll_timeout(double deadline);

/* The earlier of two deadlines. */
static inline double clock_earliest(double a, double b)
{
	return a == 0 || (b != 0 && b < a) ? b : a;
}

/* Orders two times of files, as strcmp() does strings. */
int clock_compare(const struct timespec *a, const struct timespec *b);

/* The present, or another time, in RFC 3339, in UTC. The caller frees it. */
ALLOCATES char *clock_timestamp(void);
ALLOCATES char *clock_format_time(time_t when);

/* A duration for people: "0.4s", "12s", "3m05s", "2h10m". The caller frees it. */
ALLOCATES char *clock_format_duration(double seconds);

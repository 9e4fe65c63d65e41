/* Sharing one job among threads. */
#pragma once

#include <pthread.h>

#include "lib/common.h"
#include "lib/error.h"

/* How many shares to make of a job that is worth `most`: one a processor, and at least one. */
size_t parallel_shares(size_t most);

/* Calls `body` with each number below `shares`, side by side, and gives the first failure. */
MUST_USE int parallel_run(size_t shares, int (*body)(size_t share, void *data, struct error *err),
			  void *data, struct error *err);

/* HOLD(&mutex); locks a mutex until the end of the scope. */
#define HOLD(mutex)                 \
	UNUSED CLEANUP(mutex_leave) \
	pthread_mutex_t *held_ = mutex_enter(mutex)

static inline pthread_mutex_t *mutex_enter(pthread_mutex_t *mutex)
{
	pthread_mutex_lock(mutex);
	return mutex;
}

static inline void mutex_leave(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}

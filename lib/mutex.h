/* HOLD(&mutex); locks a mutex until the end of the scope. */
#pragma once

#include <pthread.h>

#include "lib/common.h"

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

/* The parts of Landlock that we use. Most are newer than the system's headers. */
#pragma once

#include "lib/common.h"
#include <sys/syscall.h>

/* The version of the kernel's interface that brought each. */
enum {
	LANDLOCK_FOR_MOVES = 2,	  /* Linux 5.19 */
	LANDLOCK_FOR_SIGNALS = 6, /* Linux 6.12 */
	LANDLOCK_FOR_SOCKETS = 9, /* Linux 7.1 */
};

/* Negative where the kernel has no Landlock. */
static inline long landlock_version(void)
{
	return syscall(SYS_landlock_create_ruleset, NULL, 0, 1);
}

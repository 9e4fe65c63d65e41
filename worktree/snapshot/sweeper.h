/* Removing a cache entry on a thread: that mostly waits for the disk, and nothing needs it done. */
#ifndef WORKTREE_SNAPSHOT_SWEEPER_H
#define WORKTREE_SNAPSHOT_SWEEPER_H

#include <pthread.h>

#include "worktree/snapshot/cache.h"

struct sweeper {
	struct cache_entry entry;
	pthread_t thread;
	bool running;
};

/* Takes `entry`, once the last one is gone. What cannot be removed is left for eviction. */
void sweeper_take(struct sweeper *sweeper, struct cache_entry *entry);
void sweeper_wait(struct sweeper *sweeper);

#endif

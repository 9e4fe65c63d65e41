#include "worktree/snapshot/sweeper.h"

static void *sweep(void *entry)
{
	AUTO(error) err = { 0 };

	error_ignore(cache_remove(entry, &err), &err);
	return NULL;
}

void sweeper_take(struct sweeper *sweeper, struct cache_entry *entry)
{
	sweeper_wait(sweeper);
	sweeper->entry = *entry;
	*entry = (struct cache_entry){ 0 };
	sweeper->running = !pthread_create(&sweeper->thread, NULL, sweep, &sweeper->entry);
	if (!sweeper->running)
		sweep(&sweeper->entry);
}

void sweeper_wait(struct sweeper *sweeper)
{
	if (sweeper->running)
		pthread_join(sweeper->thread, NULL);
	sweeper->running = false;
}

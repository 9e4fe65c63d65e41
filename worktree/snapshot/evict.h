/* Keeping the cache small. Nothing that is in use, or waits for salvage, is ever removed. */
#pragma once

#include "worktree/snapshot/snapshot.h"

/* agent.cacheSize. */
MUST_USE int evict_read_limit(uint64_t *limit, struct repo *repo, struct error *err);

void evict_unless_used(const char *path);

/* Removes the worktrees that this repository's killed runs left and nobody needs. */
void evict_debris(const char *folder, const struct repo *repo);

/*
 * Removes what is useless, then what was used longest ago, until the rest fits. While
 * there is room, a small repository's run does not wait for a large tree's removal.
 */
void evict_to_limit(const struct snapshot *snapshot);

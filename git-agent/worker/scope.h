/* Whether a change stays within what the settings allow. */
#ifndef WORKER_SCOPE_H
#define WORKER_SCOPE_H

#include "worktree/policy/policy.h"
#include "worktree/repo/change.h"

/*
 * `changes` lead to `commit`. Appends an action for each to `actions`, unless
 * that is NULL, and gives the caller why the change is out of scope, or NULL.
 */
MUST_USE int scope_check(char **violation, json_object *actions, struct repo *repo,
			 const struct policy *policy, const struct changes *changes,
			 const struct oid *commit, struct error *err);

#endif

/* What a candidate's commit changes, and whether that stays within what the settings allow. */
#pragma once

#include "git-agent/model/job.h"
#include "git-agent/model/run.h"
#include "worktree/policy/policy.h"
#include "worktree/repo/change.h"

/*
 * Gives a candidate the work in `result`: its commit, tree, files and size, and an action
 * for each changed file. A result that had passed fails if the change is out of scope.
 * Whoever keeps the record does this itself, and takes no worker's word for it.
 */
MUST_USE int inspect_work(struct candidate *candidate, struct result *result, struct repo *repo,
			  const struct policy *policy, struct error *err);

/*
 * `changes` lead to `commit`. Appends an action for each to `actions`, unless
 * that is NULL, and gives the caller why the change is out of scope, or NULL.
 */
MUST_USE int inspect_scope(char **violation, json_object *actions, struct repo *repo,
			   const struct policy *policy, const struct changes *changes,
			   const struct oid *commit, struct error *err);

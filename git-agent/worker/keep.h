/*
 * From what an executor wrote to a candidate. This is the same however the executor ended: by
 * itself, on Ctrl-C, with its worker's death, or with that of the whole run.
 */
#pragma once

#include "git-agent/config/settings.h"
#include "git-agent/model/job.h"
#include "git-agent/model/run.h"
#include "worktree/capture/capture.h"
#include "worktree/policy/policy.h"
#include "worktree/repo/change.h"

/* Everything is lent. */
struct keeping {
	struct repo *repo;
	const char *run, *candidate, *task;
	/* The new commit's parent. An attempt that the work went on from is folded in. */
	const struct oid *parent;
	const struct policy *policy;
	struct secrets *secrets; /* to strike out */
	json_object
		*fingerprints; /* of more secrets, or NULL; those that are found join `secrets` */
};

/*
 * Sets the result's `commit`, unless nothing changed, and its `left_out`. If the work
 * held a secret or could not all be taken, a result that has not failed becomes out of scope.
 * An agent's conversation is kept too.
 */
MUST_USE int keep_work(struct result *result, struct worktree *worktree,
		       const struct keeping *keeping, struct error *err);

/* The part of that which makes the commit, once the files are a tree. */
MUST_USE int keep_capture(struct result *result, struct capture *capture,
			  const struct keeping *keeping, struct error *err);

/* The `owner` of a candidate's worktree, by which it is found again. The caller frees it. */
ALLOCATES char *keep_owner(const char *run, const char *candidate);

/* Adds a role's turn, from the "started" and "ended" of link.h. `owner` is such as "2.3". */
void keep_turn(struct activity *activity, const char *owner, const char *node, json_object *started,
	       json_object *ended);

/* The task, or where none was given, what the executor is. */
ALLOCATES char *naming_task(const struct settings *settings, bool interactive);

/* The name that a run's review branch has, or will get. */
ALLOCATES char *naming_branch(const struct run *run);

/*
 * Gives a candidate the work in `result`: its commit, tree, files and size, and an action
 * for each changed file. A result that had passed fails if the change is out of scope.
 * Whoever keeps the record does this itself, and takes no worker's word for it.
 * With no `policy` there are no actions, and nothing is out of scope.
 */
MUST_USE int inspect_work(struct candidate *candidate, struct result *result, struct repo *repo,
			  const struct run *run, const struct policy *policy, struct error *err);

/* Takes out of a candidate's changes those that only a person made, to which no scope applies. */
void inspect_excuse_person(struct changes *changes, const struct run *run,
			   const struct candidate *candidate);

/* Fails if a run's commit merges what is in the history of no ref that roles are shown. */
MUST_USE int inspect_merges(struct repo *repo, const struct oid *commit, struct error *err);

/*
 * `changes` lead from `parent` to `commit`. Appends an action for each to `actions`, unless
 * that is NULL, and gives the caller why the change is out of scope, or NULL.
 */
MUST_USE int inspect_scope(char **violation, json_object *actions, struct repo *repo,
			   const struct policy *policy, const struct changes *changes,
			   const struct oid *parent, const struct oid *commit, struct error *err);

/*
 * Making a commit of what an executor wrote. This is the same however it ended: by itself,
 * on Ctrl-C, with its worker's death, or with that of the whole run.
 */
#pragma once

#include "git-agent/model/job.h"
#include "worktree/capture/capture.h"

/* Everything is lent. */
struct keeping {
	struct repo *repo;
	const char *run, *task; /* for the commit message */
	const struct oid *parent;
	struct secrets *secrets; /* to strike out */
	json_object
		*fingerprints; /* of more secrets, or NULL; those that are found join `secrets` */
};

/*
 * Sets the result's `commit`, unless nothing changed, and its `left_out`. If the work
 * held a secret or could not all be taken, a result that is still pending becomes out of scope.
 */
MUST_USE int keep_work(struct result *result, struct worktree *worktree,
		       const struct keeping *keeping, struct error *err);

/* The `owner` of a candidate's worktree, by which it is found again. The caller frees it. */
ALLOCATES char *keep_owner(const char *run, const char *candidate);

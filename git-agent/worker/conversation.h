/*
 * An agent's own files about its conversation, kept for each candidate so that another can go
 * on from it. They lie in the common git directory and in no commit, so nothing sends them.
 * A role works on a copy, which is in its worktree's scratch folder and is salvaged with that.
 */
#pragma once

#include "git-agent/model/job.h"
#include "worktree/snapshot/worktree.h"

/*
 * Gives the caller the folder for an agent, holding the newest conversation that it had in one
 * of the job's `earlier` candidates. `found` says whether there was one.
 */
MUST_USE int conversation_open(char **folder, bool *found, struct repo *repo, const struct job *job,
			       const char *agent, const struct worktree *worktree,
			       struct error *err);

/* Once the sandbox is dead. One that cannot be kept must not cost the work, and is just gone. */
void conversation_keep(struct repo *repo, const char *run, const char *candidate,
		       const struct worktree *worktree);

MUST_USE int conversation_forget(struct repo *repo, const char *run, struct error *err);

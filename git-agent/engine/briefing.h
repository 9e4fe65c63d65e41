/*
 * What roles are told of earlier candidates. It follows the run from job to job, and holds only
 * the candidates that can still be told of, so a long run costs no more than a short one.
 */
#pragma once

#include "git-agent/config/settings.h"
#include "git-agent/model/job.h"
#include "git-agent/model/run.h"
#include "worktree/policy/policy.h"

/* Set the first three and leave the rest zero. All that it points to is lent. */
struct briefing {
	struct repo *repo;
	const struct policy *policy; /* without one, no patch is shown */
	bool steady; /* a job is told of all that have finished, and not only of earlier rounds */

	size_t seen;		   /* how many of the run's candidates it has looked at */
	struct candidates waiting; /* those of them that cannot be told of yet */
	struct candidates recent;  /* the last that finished, oldest first */
	struct candidates best;	   /* best first */
	struct candidate *latest;  /* the very last that finished */
	size_t since_win;	   /* how many have finished since the last winner */
	json_object *origins;	   /* by id, so that no patch is made twice */
};

/* Marks the candidates that it holds, and lowers `end` to the first that it has not seen. */
size_t briefing_mark_wanted(struct briefing *briefing, size_t end);
void briefing_release(struct briefing *briefing);

/* Adds the keys about earlier candidates to a job's input. `own` is its candidate, or NULL. */
void briefing_tell(struct briefing *briefing, struct job *job, const struct run *run,
		   const struct candidate *own, const struct search_settings *settings);

/* A candidate as roles see it. Without `summary` it has nothing that its executor said. */
json_object *briefing_describe(const struct run *run, const struct candidate *candidate,
			       bool summary);

/* How a search went: who built on whom, what it had cost by then, and how busy its workers were. */
#pragma once

#include "git-agent/model/run.h"

/* One candidate's place in the search. It can only point to earlier ones. */
struct milestone {
	const struct candidate *candidate;
	const struct milestone *built_on; /* NULL for the base */
	const struct milestone *merge_of; /* for a merge, the gain that it brings in */
	size_t offspring;		  /* how many were built on it */
	double when; /* of its verdict: in seconds if `timed`, else its round */
	double cost; /* of all that had begun by then */
};

/* The run is lent. */
struct timeline {
	struct milestone *v; /* one for each of the run's candidates, in their order */
	size_t nr;
	bool timed;
	bool branches;	       /* some candidate was built on another */
	const char *cost_unit; /* "USD", "tokens" or "role seconds": the first that is known */
	json_object *places;   /* the index for each id, and for each commit */
};

void timeline_trace(struct timeline *out, const struct run *run);
void timeline_release(struct timeline *timeline);

/* The milestone of a candidate's id. NULL, or an id that the run does not have, gives NULL. */
struct milestone *timeline_find(const struct timeline *timeline, const char *id);

/* NULL gives NULL. */
static inline const char *milestone_id(const struct milestone *milestone)
{
	return milestone ? milestone->candidate->id : NULL;
}

struct usage timeline_usage_of(const struct activity *activity);

/* The share of the workers' time in which a role ran, from 0 to 1, where that is known. */
struct score timeline_busy(const struct run *run);

/* For a search, such as "8, busy 87% of the time"; otherwise "". The caller frees it. */
ALLOCATES char *timeline_describe_workers(const struct run *run);

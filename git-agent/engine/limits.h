/* Ending a run when its budget or its time is used up. */
#pragma once

#include "git-agent/engine/pool.h"
#include "git-agent/search/search.h"

struct run_clock {
	double zero;	   /* by clock_now(): when the run would have begun, had it never paused */
	double evaluation; /* the seconds that the last full measurement took */
	bool hurried;	   /* executors have been ended to leave time for scoring */
};

/* Each of these tells the search when its limit is reached. */
void limits_enforce_budget(struct search *search, struct pool *pool,
			   const struct settings *settings);

/* Gives when it must be called again, or 0 for never. */
double limits_enforce_time(struct search *search, struct run_clock *clock, const struct pool *pool,
			   const struct settings *settings);

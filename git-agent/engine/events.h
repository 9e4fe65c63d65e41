/*
 * What the engine does after an event: limits.c keeps the limits, news.c the record, quiet.c the
 * machine quiet for a score, and copy.c merges.
 */
#pragma once

#include "git-agent/engine/pool.h"
#include "git-agent/ledger/live.h"
#include "git-agent/output/progress.h"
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

struct quiet {
	int64_t pause; /* the number of the last */
	bool pausing;
	double since;	/* when the measurement that is under way began, or 0 */
	double respite; /* until when none may begin */
};

/* Pauses roles and lets others start. Gives when it must be called again, or 0 for never. */
double quiet_tend(struct quiet *quiet, struct pool *pool);

/* Carries out a STEP_COPY, and lends the new candidate, or gives NULL. */
MUST_USE int copy_make(struct candidate **out, const struct step *step, struct run *run,
		       const struct workplace *place, const struct policy *policy,
		       struct error *err);

/* Everything is lent. */
struct audience {
	struct run *run;
	struct live *live;
	struct progress *progress;
	struct search *search;
	struct pool *pool;
};

/* Any message of worker/link.h but the result. */
MUST_USE int news_take_message(const struct audience *to, struct ticket *ticket,
			       json_object *message, struct error *err);

/* Closes the job's row, and its last role if that was cut off. */
MUST_USE int news_take_result(const struct audience *to, struct ticket *ticket,
			      const struct result *result, struct error *err);

/* The running role's candidate, or NULL for the round. The base's set-up counts for the round. */
struct candidate *served_by_role(const struct ticket *ticket);

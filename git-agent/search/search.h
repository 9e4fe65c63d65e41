/*
 * What to start next and what wins. The search does no I/O and has no clock: it is told
 * of events, changes the run, and answers with steps for its caller to carry out.
 *
 *	while (search_next(&step, search))	carry each step out, in order
 *	search_is_over()			if not, wait for an event
 *	search_job_ended(), search_halt(), search_budget_spent() or search_hurry()
 *
 * Every job that a step starts must end with exactly one search_job_ended(), and a step that
 * copies is answered with search_copied() before the next is taken.
 */
#pragma once

#include "git-agent/config/settings.h"
#include "git-agent/model/job.h"
#include "git-agent/model/run.h"

/* How a run that is resumed begins. `{}` begins at its tip. */
struct sequel {
	struct candidate *given; /* from run_add_given(): it is judged first */
	enum {
		THEN_GO_ON,
		THEN_END_IF_ACCEPTED,
		THEN_END,
	} then;
	bool rescore; /* what the base scored no longer counts */

	/* The first round goes on from the last attempts, or all of it from `from`. */
	bool goes_on;
	const struct candidate *from;
};

struct search_plan {
	const struct search_settings *settings;
	const struct role_list *evaluators;
	bool steady;
	bool has_goal_evaluator, has_strategist, has_validator, observes;
	bool agents_go_on; /* each round goes on from the attempts of the one before */
	struct sequel sequel;
	bool many_machines;	/* jobs run on several, whose scores cannot be compared */
	const char *branch;	/* the name to give the review branch if the run has none yet */
	unsigned short seed[3]; /* for erand48() */
};

enum step_kind {
	STEP_START,	/* queue a job */
	STEP_CANCEL,	/* have the jobs fail with `outcome`; a salvage goes on */
	STEP_COPY,	/* make a new candidate of the work of `candidate` */
	STEP_NOTE,	/* `candidate`, or else `round`, has changed: write it to the journal */
	STEP_SAVE,	/* store the run */
	STEP_SAVE_SOON, /* write it to the journal now, and store it within a second */
	STEP_SAY,	/* tell the user `text` */
};

struct step {
	enum step_kind kind;
	struct candidate *candidate; /* NULL for a job of the round as a whole */
	struct round *round;

	/* To start. */
	enum job_kind job;
	struct oid commit;
	struct entrant subject, rival; /* their lists are lent */
	int taken;
	bool shuffled;
	bool alone;		  /* no other job may run meanwhile */
	bool pausable, quiet;	  /* as in a job */
	json_object *observation; /* lent until the next call */

	/* To copy: the change since `since` is made on `onto`. With no `since`, the tree is kept.
	 */
	struct oid since, onto;
	enum source source;

	/* To cancel. */
	struct outcome outcome;
	bool only_proposals;

	char *text;
};

void step_release(struct step *step);

struct search;

/* A new run and one that goes on begin alike. What `plan` points to, and `run`, are lent. */
ALLOCATES struct search *search_new(struct run *run, const struct search_plan *plan);
void search_free(struct search *search);
DEFINE_AUTO_PTR(search, struct search, search_free)

/* Gives the caller the next step, or false if there is none until something happens. */
bool search_next(struct step *out, struct search *search);

/* Once it is, the run has its status, its stop and its error. */
bool search_is_over(const struct search *search);

/*
 * `candidate` is that of the step. If a proposal has a commit, the caller has already
 * given the candidate that commit, its tree and its size. Members of `result` may be taken.
 */
void search_job_ended(struct search *search, struct candidate *candidate, struct result *result);

/*
 * `copy` has joined the run, and has a verdict only if it is out of scope. It is NULL if the
 * change conflicts with `onto`, or is there already.
 */
void search_copied(struct search *search, struct candidate *original, struct candidate *copy);

/* A provider has told a role of this candidate to slow down. */
void search_throttled(struct search *search, const struct candidate *candidate);

/* Ends the run and its jobs, for STOP_SIGNAL, STOP_TIME, or STOP_ERROR with an `error`. */
void search_halt(struct search *search, enum stop stop, const char *error);
bool search_is_halted(const struct search *search);

/* No other round starts, but the work that was paid for is judged. */
void search_budget_spent(struct search *search, enum stop stop);

/*
 * Forgets what it knows of old trees, and gives the index below which it needs only the
 * candidates that it has marked as `wanted`. There must be no step to take.
 */
size_t search_mark_wanted(struct search *search);

/* About how many measurements the next winner will take, after its evaluation. */
int search_measurements_to_confirm(const struct search *search);

/* Time is short: ends the executors, so that the finished candidates can still be scored. */
void search_hurry(struct search *search);

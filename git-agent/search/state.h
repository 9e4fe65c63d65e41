/*
 * The search's state, shared by the files that make it up:
 *
 *	search.c	events in, steps out, and ending early
 *	rounds.c	the schedule: what starts when no job is running
 *	trial.c		one candidate, from its proposal through its gates
 *	contest.c	candidates that passed, against the best so far
 *	duel.c		two commits, measured until it is known which is better
 *	closing.c	what is settled once no more rounds are to be played
 */
#pragma once

#include "git-agent/search/noise.h"
#include "git-agent/search/rank.h"
#include "git-agent/search/search.h"

/* What the schedule does next, once the jobs that it started have ended. */
enum phase {
	PHASE_SCORE_BASE,
	PHASE_JUDGE_GIVEN,
	PHASE_ASK_GOAL,
	PHASE_CHECK_STOPS,
	PHASE_OPEN_ROUND,
	PHASE_ASK_STRATEGIST,
	PHASE_PROPOSE,
	PHASE_RANK,
	PHASE_JUDGE,
	PHASE_RECHECK,
	PHASE_VALIDATE,
	PHASE_CONCLUDE,
	PHASE_OVER,
};

/* The measurements that a run may add to one for each winner, while scores repeat exactly. */
#define SPARE_MEASUREMENTS 7
/* Rounded scores repeat by luck, so the first gain's two sides and the last gain get more. */
#define FIRST_GAIN_EXTRA 2
#define LAST_GAIN_EXTRA 2

struct duel {
	enum job_kind job;
	struct candidate *candidate;
	const struct candidate *rival; /* NULL is the base */
	struct samples *samples;
	struct score scores[2]; /* of both, as far as they are known */
	enum duel_method {
		DUEL_REPEAT, /* see whether those scores come again */
		DUEL_SEQUENTIAL,
		DUEL_FIXED,
	} method;
	void (*done)(struct search *search, struct result *result, bool gain);
};

struct contest {
	struct candidates ranking;
	size_t next;	  /* in the ranking */
	struct score bar; /* the best score as the contest found it */
	const struct candidate *finalists[FINALISTS_MAX];
	size_t finalists_nr;
};

struct search {
	struct run *run;
	struct search_plan plan;
	const struct search_settings *settings;

	struct step *steps;
	size_t steps_nr, steps_taken;
	size_t jobs; /* started, and not yet ended */
	enum phase phase;

	enum stop stop;	  /* why the run will end, once that is known */
	char *error;	  /* the first that a job of this round had */
	bool interrupted; /* by a signal, whatever `stop` was by then */
	bool hurried;
	bool base_unscored; /* its evaluators passed it, but gave no score */
	int spare;	    /* what is left of SPARE_MEASUREMENTS */
	struct duel duel;
	void *evaluations; /* for tsearch(): what is known of each tree */

	/* The round under way. */
	struct round *round;
	enum job_kind round_job; /* the last that it started for itself */
	size_t first;		 /* the index of its first candidate in the run */
	size_t errors;		 /* how many of its candidates had one */
	size_t hopeless;	 /* how many failed in a way that another round would repeat */
	json_object *observation;
	struct contest contest;
};

/* search.c */

/* Lends the step back, so that the rest of it can be set. */
struct step *search_start(struct search *search, enum job_kind job, struct candidate *candidate,
			  const struct oid *commit);
void search_note(struct search *search, struct candidate *candidate);
void search_save(struct search *search);
void search_say(struct search *search, const char *format, ...) PRINTF(2, 3);

/* The verdict of work that a halt caught. */
void search_explain_halt(struct outcome *out, const struct search *search);

/* rounds.c */
void rounds_advance(struct search *search);
void rounds_job_ended(struct search *search, struct result *result);

/* trial.c */
void trial_begin(struct search *search, struct candidate *candidate);
void trial_proposed(struct search *search, struct candidate *candidate, struct result *result);
void trial_evaluated(struct search *search, struct candidate *candidate, struct result *result);

/* For a candidate that has its commit already. */
void trial_evaluate(struct search *search, struct candidate *candidate);

/* Where the candidate's score came from, or NULL. */
const char *trial_scorer(const struct search *search, const struct candidate *candidate);

/* Has the candidate's verdict stand for every later one with the same tree. */
void trial_refuse_tree(struct search *search, const struct candidate *candidate);
void trial_forget_trees(struct search *search);

/* contest.c */
void contest_begin(struct search *search);

/* Judges candidates in their order; false if it has to wait for a measurement. */
bool contest_advance(struct search *search);
/* Gives the review branch to the best unproven candidate from `first` on, if none was accepted. */
void contest_keep_unproven(struct search *search, size_t first);

/* duel.c */

/*
 * Starts `search->duel`. With no noise in sight it first takes `repeat` and `rival_repeat`
 * measurements. Its `done` gets the last job's result, and finds the scores brought up to date.
 */
void duel_begin(struct search *search, int repeat, int rival_repeat);
void duel_measured(struct search *search, struct result *result);

/* Whether noise is looked for, as against the user having chosen the number of measurements. */
bool duel_is_automatic(const struct search *search);

/* closing.c */

/* Has the last winner measured again if its gain may have been luck; false if there is no need. */
bool closing_recheck(struct search *search);
void closing_validate(struct search *search);
void closing_conclude(struct search *search);

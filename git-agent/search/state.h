/*
 * The search's state, shared by the files that make it up:
 *
 *	search.c	events in, steps out, and ending early
 *	rounds.c	the schedule: what starts when no job is running
 *	trial.c		one candidate, from its proposal through its gates
 *	contest.c	candidates that passed, against the best so far
 */
#pragma once

#include "git-agent/search/rank.h"
#include "git-agent/search/search.h"

/* What the schedule does next, once the jobs that it started have ended. */
enum phase {
	PHASE_SCORE_BASE,
	PHASE_ASK_GOAL,
	PHASE_CHECK_STOPS,
	PHASE_OPEN_ROUND,
	PHASE_ASK_STRATEGIST,
	PHASE_PROPOSE,
	PHASE_RANK,
	PHASE_JUDGE,
	PHASE_OVER,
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
	void *evaluations;  /* for tsearch(): what is known of each tree */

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

/* Lends the step back, so that `repeat` and `rival` can be set. */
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

/* Where the candidate's score came from, or NULL. */
const char *trial_scorer(const struct search *search, const struct candidate *candidate);

/* Has the candidate's verdict stand for every later one with the same tree. */
void trial_refuse_tree(struct search *search, const struct candidate *candidate);
void trial_forget_trees(struct search *search);

/* contest.c */
void contest_begin(struct search *search);

/* Judges candidates in their order; false if it has to wait for a measurement. */
bool contest_advance(struct search *search);
void contest_measured(struct search *search, struct candidate *candidate, struct result *result);

/*
 * The search's state, shared by the files that make it up:
 *
 *	search.c	events in, steps out, and ending early
 *	course.c	a run from its base's score to its end, and the rounds schedule
 *	steady.c	the steady schedule
 *	start.c		whose files an executor starts with
 *	trial.c		one candidate, from its proposal through its gates
 *	cascade.c	which candidates go on to the next evaluator
 *	contest.c	candidates that passed, against the best so far
 *	merges.c	those of them that did not start from the best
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
	PHASE_LANES, /* the only one that acts while jobs run */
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
	size_t next;					  /* in the ranking */
	struct score bar;				  /* the score to beat */
	const struct candidate *finalists[FINALISTS_MAX]; /* that did not hold up */
	size_t finalists_nr;
	const struct candidate *winner;
};

struct lane {
	struct candidate *candidate; /* its last */
	bool working;
	bool failing;	/* the last that it finished had an executor that failed with no work */
	bool throttled; /* the one that it works on has met a rate limit */
};

struct lanes {
	struct lane *v; /* NULL until the steady schedule begins */
	int first_round;
	int left;	/* candidates that have yet to start */
	int width;	/* how many jobs may run at once */
	int finished;	/* since the last round was closed */
	int since_gain; /* candidates that have finished since then */
	bool played;	/* a whole round has been */
	bool contest_due, called_off;
	const struct candidate *best; /* as last seen */

	/* The round's own jobs that are due, each with the round that keeps its files. */
	struct round *goal_due, *observation_due, *strategy_due;
	bool goal_unasked; /* there has been a gain since the goal evaluator last started */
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
	bool hurried, proposed;
	bool base_unscored; /* its evaluators passed it, but gave no score */
	int spare;	    /* what is left of SPARE_MEASUREMENTS */
	int failed_duels;
	struct duel duel;
	void *evaluations, *older_evaluations; /* for tsearch(): what is known of each tree */

	struct series *screenings; /* for each evaluator, its scores in a cascade */

	/* The round under way. */
	struct round *round;
	struct {
		enum job_kind kind;
		struct round *round; /* NULL unless it is running */
	} round_job;
	size_t first;	 /* the index of the first candidate that may lack its verdict */
	size_t errors;	 /* how many of its candidates had one */
	size_t hopeless; /* how many failed in a way that another round would repeat */
	json_object *observation;
	struct contest contest;
	struct lanes lanes;
};

/* search.c */

/* Lends the step back, so that the rest of it can be set. */
struct step *search_start(struct search *search, enum job_kind job, struct candidate *candidate,
			  const struct oid *commit);
void search_start_for(struct search *search, enum job_kind job, struct round *round);
struct step *search_copy(struct search *search, struct candidate *original, enum source source,
			 const struct oid *onto);
void search_cancel(struct search *search);
void search_note(struct search *search, struct candidate *candidate);
void search_note_round(struct search *search, struct round *round);
void search_save(struct search *search);
void search_say(struct search *search, const char *format, ...) PRINTF(2, 3);

/* Whether work is being ended, by a halt or because the run has what it wanted. */
bool search_is_ending(const struct search *search);

/* The verdict of such work. */
void search_explain_halt(struct outcome *out, const struct search *search);

/* course.c */

/* Each of these `advance` functions gives false if nothing can be done until a job ends. */
bool course_advance(struct search *search);
void course_job_ended(struct search *search, struct result *result);
void course_close_round(struct search *search, size_t candidates);
bool course_needs_strategy(const struct search *search);

/* STOP_TARGET or STOP_GOAL if the run has what it wanted, given a win that is new. */
enum stop course_find_success(const struct search *search, bool has_won);

/* steady.c */
void steady_begin(struct search *search);
bool steady_advance(struct search *search);

/* start.c */

/* Has the first candidates of a resumed run go on from where they should. */
void start_as_planned(struct search *search, struct candidate *candidate);

/* The longer the run has gone without a gain, the likelier it starts from another than the best. */
void start_in_lane(struct search *search, struct candidate *candidate, int since_gain);

/* Has work judged that was finished when the run was interrupted. */
void start_unjudged(struct search *search);

/* cascade.c */

/* Starts the next stage that screens the candidate; false if none is left. */
bool cascade_screen(struct search *search, struct candidate *candidate);
void cascade_note(struct search *search, const struct candidate *candidate, double score);

/* Sends a screened candidate on, or gives it its verdict. */
void cascade_sift(struct search *search, struct candidate *candidate);

/* trial.c */
void trial_begin(struct search *search, struct candidate *candidate);
void trial_proposed(struct search *search, struct candidate *candidate, struct result *result);
void trial_screened(struct search *search, struct candidate *candidate, struct result *result);
void trial_evaluated(struct search *search, struct candidate *candidate, struct result *result);

/* For a candidate that has its commit already. */
void trial_evaluate(struct search *search, struct candidate *candidate);

/* Where the candidate's score came from, or NULL. */
const char *trial_scorer(const struct search *search, const struct candidate *candidate);

/* Has the candidate's verdict stand for every later one with the same tree. */
void trial_refuse_tree(struct search *search, const struct candidate *candidate);
/* Forgets the trees that were evaluated before the last call. */
void trial_forget_trees(struct search *search);

/* contest.c */
/* Ranks the candidates that have passed their gates and wait for their verdict. */
void contest_begin(struct search *search);

/* Takes the next step with the next of them; false once all have their verdict, or if it must wait.
 */
bool contest_advance(struct search *search);

/* Gives the review branch to the best unproven candidate from `first` on, if none was accepted. */
void contest_keep_unproven(struct search *search, size_t first);

/* merges.c */

/* Gives the candidates that wait for their verdict, those that gained most first. */
void merges_rank(struct candidates *out, struct search *search);

/* Deals with the next of the contest if it is not to meet the best as it is; else false. */
bool merges_divert(struct search *search, struct candidate *candidate);

/* Puts a merge in line, ahead of its original. */
void merges_take(struct search *search, struct candidate *original, struct candidate *copy);

/* While the contest waits, merges a gain onto those that are about to win; false if it cannot. */
bool merges_look_ahead(struct search *search);

/* duel.c */

/*
 * Starts `search->duel`. With no noise in sight it first takes `repeat` and `rival_repeat`
 * measurements. Its `done` gets the last job's result, and finds the scores brought up to date.
 */
void duel_begin(struct search *search, int repeat, int rival_repeat);
void duel_measured(struct search *search, struct result *result);

/* Whether noise is looked for, as against the user having chosen the number of measurements. */
bool duel_is_automatic(const struct search *search);

/* Whether scores have been seen to repeat exactly, and never to vary. */
bool duel_scores_repeat(const struct search *search);

/* closing.c */

/* Has the last winner measured again if its gain may have been luck; false if there is no need. */
bool closing_recheck(struct search *search);
void closing_validate(struct search *search);
void closing_conclude(struct search *search);

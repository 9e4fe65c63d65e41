/* The coordinator's state, shared by the files that make it up. */
#ifndef ENGINE_RUN_H
#define ENGINE_RUN_H

#include "git-agent/engine/decide.h"
#include "git-agent/engine/pool.h"
#include "git-agent/ledger/live.h"
#include "git-agent/output/progress.h"

#define CHECKPOINT_SECONDS 1

/* What jobs work for: a candidate, or as number 0, a round as a whole. */
struct track {
	int number;
	json_object *entry; /* lent by the record: of "candidates", or of "rounds" */
	struct progress_row row;

	/* Of a candidate that has a commit. */
	struct standing standing;
	char *tree;
	json_object *evaluation; /* lent by `evaluations` */
	bool awaits_evaluation;

	bool troubled; /* one of its jobs had an error */
	bool hopeless; /* it failed in a way that another round would repeat */
};

struct run {
	const struct settings *settings;
	struct workplace place;
	bool remote; /* jobs run on other machines */
	struct modules modules;
	struct policy *policy;
	json_object *record;
	struct live *live;
	struct pool pool;
	struct progress progress;
	char *branch; /* the name to give it, until the record has one */

	struct usage usage;
	double began, seconds_before;
	double checkpoint;	   /* when the next is due */
	bool unsaved;		   /* the base or a candidate is a commit that no ref may hold */
	double evaluation_seconds; /* of the base */
	bool hurried;		   /* executors were ended to leave time for scoring */
	bool base_unscored;	   /* its evaluator passed it, but gave no score */
	struct standing best;
	json_object *evaluations; /* results by tree */

	/* The round under way. tracks[0] is the round's own. */
	int round;
	struct track *tracks;
	size_t tracks_nr;
	json_object *observation;

	const char *stop; /* why the run ends, as the record has it; NULL until that is known */
	int signal;
	double signalled;
	char *trouble; /* the first error that a job of this round had */
};

/* entries.c: the record's shape. */
json_object *record_new(const struct engine_request *request);
void record_reopen(json_object *record, const struct engine_request *request);
json_object *record_add_round(json_object *record, int round, const char *parent);
json_object *record_add_candidate(json_object *record, int round, int number, const char *parent);

/* Gives the newest actions of a round or candidate their ids, as "1.2-0003". */
void record_number_actions(json_object *entry);
const char *record_tip(json_object *record); /* the last accepted commit, or the base */
json_object *record_last_round(json_object *record);
int record_next_round(json_object *record);
int record_finished_rounds(json_object *record);
int record_rounds_without_winner(json_object *record);
bool record_has_base_score(json_object *record);

/* events.c: jobs, and what they report on their way. */

/* Queues a job on `commit` for a track; more keys may be added to what it lends back. */
json_object *run_submit(struct run *run, struct track *track, const char *kind, const char *commit);

/* Gives the caller the next result, and lends its job; NULL when all are in. */
MUST_USE int run_await(json_object **result, struct job **job, struct run *run, struct error *err);

/* Stores the record. */
MUST_USE int run_save(struct run *run, struct error *err);

/* limits.c */

/* Whether jobs may no longer start: after a signal, at the end of the time, or after an error. */
bool run_is_halted(const struct run *run);

/* Ends the run for `stop`, if nothing has before, and with it the jobs. */
void run_halt(struct run *run, const char *stop);

/* Gives the entry the verdict of a candidate that a halt caught. */
void run_fail_halted(const struct run *run, json_object *entry);

/* Sets `stop` if the budget or the time is used up. */
void run_check_limits(struct run *run);

/* When run_check_limits() will next have something to do, or 0. */
double run_deadline(const struct run *run);
double run_seconds(const struct run *run);
MUST_USE int run_take_signal(struct run *run, int signal, struct error *err);

/* candidate.c: from a round's parent to each candidate's standing. */
MUST_USE int candidates_work(struct run *run, struct error *err);

/* round.c */
MUST_USE int round_score_base(struct run *run, struct error *err);
MUST_USE int round_play(struct run *run, struct error *err);
MUST_USE int round_ask_goal(struct run *run, struct error *err); /* if the last round is due it */
void round_close(struct run *run);

#endif

/*
 * A run, its rounds and its candidates. docs/ledger.md says what each member means, and
 * record.h turns them into JSON and back. A run owns all that it points to. Any string
 * may be NULL, and an id of zero means that there is no such commit.
 */
#pragma once

#include "git-agent/model/codec.h"
#include "git-agent/model/findings.h"
#include "git-agent/model/names.h"
#include "lib/secrets.h"

/* One start of one role. */
struct turn {
	char *role, *agent, *node;
	char *file; /* the stem of its files in the ledger, such as "2.3/evaluator-2" */
	int exit;
	double seconds;
	struct usage usage;
	json_object *stored;
};

/* What roles did for a candidate, or for a round as a whole. */
struct activity {
	LIST(struct turn) turns;
	json_object
		*actions; /* an array, in the form of a policy trace; roles add keys of their own */
	json_object *hints; /* an array, as hints_find() fills it */
};

enum candidate_state {
	CANDIDATE_IDLE,	      /* it has its verdict, or was read from a record */
	CANDIDATE_PROPOSING,  /* its planner or executor is at work */
	CANDIDATE_SCREENING,  /* the first evaluators of a cascade are */
	CANDIDATE_SCREENED,   /* it waits to be set against others by their score */
	CANDIDATE_EVALUATING, /* all its evaluators are at work */
	CANDIDATE_WAITING,    /* for the evaluation of another with the same tree */
	CANDIDATE_PASSED,     /* it has passed its gates, and waits to be set against the best */
	CANDIDATE_CONFIRMING, /* it is being measured again */
};

struct candidate {
	char *id; /* "2.3" */
	int round;
	struct oid parent, commit;
	struct oid base; /* zero for the run's first; see run_base_of() */
	enum source source;
	char *from; /* the candidate whose files and conversation it went on from */
	struct outcome outcome;
	char *summary, *output_tail;
	enum yes_no nothing_to_do; /* with no change: none was needed, as against giving up */

	bool evaluated;
	struct score score;
	struct samples samples;
	enum yes_no confirmed; /* its gain held up against noise */
	struct findings findings;
	json_object *metrics;

	struct strvec files, left_out; /* quoted as by text_add_path() */
	struct count insertions, deletions;
	struct activity activity;
	double began, ended; /* by the run's `seconds`; both are 0 where that is not known */
	char *node, *job;    /* on a cluster */
	json_object *stored;

	/* A record has none of these. */
	struct score own_score; /* by its own checks, where `score` is by the base's */
	enum candidate_state state;
	int stage;	 /* the index of the first evaluator that has not screened it */
	struct merging { /* how far it has got to the best, if it did not start from that */
		bool tried_change, tried_tree;
		const struct candidate *copy; /* the last that was made of it, or NULL */
		struct candidate *original;   /* of which it is a copy, or NULL */
	} merging;
	double gain;  /* over the score that it started from, once it waits for its verdict */
	bool wanted;  /* it is not to be set aside this time */
	bool settled; /* a ledger commit has it with its verdict */
	struct oid tree;
};

/* Round 0 scores the base. */
struct round {
	int number;
	struct oid parent;
	char *winner; /* a candidate's id */
	bool finished;
	enum yes_no goal_reached;
	char *reason;
	struct samples samples;
	struct activity activity;
	json_object *stored;
	int copies; /* added to it by this process; a record lacks this */
};

struct candidates {
	struct candidate **v;
	size_t nr;
};

struct run {
	int format;
	char *version, *id, *task;
	struct strvec feedback;
	json_object *config; /* for settings_from_json() */

	struct oid base, head;
	struct oid first_base; /* zero unless the run has moved to another base */
	struct oid commit;     /* the result: that of the last candidate that won a round */
	char *branch, *branch_wanted, *branch_note;
	char *base_branch;     /* the one that `base` was taken from, if any */
	json_object *comments; /* for each that was taken from a review: the round that got it */

	enum status status;
	enum stop stop;
	char *error, *started, *finished;
	double seconds;
	double worker_seconds; /* those, times the roles that could run at once; 0 if not known */
	struct usage usage;

	struct run_sandbox {
		char *backend, *worktree;
	} sandbox;
	char *launcher;

	struct score base_score, score;
	enum yes_no base_passed;
	enum yes_no noisy; /* the same commit has been seen to score differently */
	struct validation {
		enum yes_no passed;
		char *reason;
		struct samples samples; /* of the result and of the base */
	} validation;
	char *scorer;
	json_object *strategy;
	int rounds_planned;
	struct count resumed_at; /* how many candidates it had when it was last resumed */
	int part_round; /* in the steady schedule, candidates that count towards the next round */

	/*
	 * Both only ever grow. Candidates are in the order in which they began, which is also
	 * that of their wins. In the steady schedule it is not the order of their rounds.
	 */
	LIST(struct round) rounds;
	struct candidates candidates;
	struct candidate
		*stand_in; /* for each that a coordinator has set aside; see ledger/shelf.h */
	json_object *stored;
};

/* A run with a new id that starts now. */
ALLOCATES struct run *run_new(const struct oid *base);
void run_free(struct run *run);
DEFINE_AUTO_PTR(run, struct run, run_free)

/* Each starts from run_tip(), and is lent. */
struct round *run_add_round(struct run *run, int number);
struct candidate *run_add_candidate(struct run *run, int round, int number);

/* The same for the round that follows all others. */
struct round *run_add_next_round(struct run *run);

/*
 * Adds a round whose one candidate no executor makes. The caller gives it its commit, which
 * is judged as one change from `base`.
 */
struct candidate *run_add_given(struct run *run, enum source source, const struct oid *base);

/* Adds a candidate for the work of `original` to a new round, with a number above `lanes`. */
struct candidate *run_add_copy(struct run *run, const struct candidate *original,
			       enum source source, struct round *round, int lanes);

/* Has a candidate that has no commit yet go on from the work of `from`. */
void candidate_go_on(struct candidate *candidate, const struct run *run,
		     const struct candidate *from);

/* Lends the candidate that it goes on from, or gives NULL. */
const struct candidate *candidate_before(const struct run *run, const struct candidate *candidate);

/* The commit whose files its executor starts with. */
const struct oid *candidate_start(const struct run *run, const struct candidate *candidate);

/* The base that a candidate is judged against. It becomes the run's when the candidate wins. */
const struct oid *run_base_of(const struct run *run, const struct candidate *candidate);

/* Whether the review branch can go to this candidate with nothing on it being dropped. */
bool candidate_is_current(const struct run *run, const struct candidate *candidate);

/* Forgets what was known of the old base. */
void run_move_base(struct run *run, const struct oid *base);

/* Makes a candidate its round's winner, and its commit the result. */
void run_give_branch(struct run *run, const struct candidate *candidate, const char *branch);

/* What a run that was not cut short has come to. */
enum status run_final_status(const struct run *run);

/* The result, or else the base. */
const struct oid *run_tip(const struct run *run);

static inline bool run_has_result(const struct run *run)
{
	return !oid_is_zero(&run->commit);
}

/* NULL if the result was accepted and any validator agrees; otherwise why it is in doubt. */
const char *run_doubt(const struct run *run);

static inline bool run_is_proven(const struct run *run)
{
	return run_has_result(run) && !run_doubt(run);
}

/* Whether it ended with no result because it checked, and there was nothing to do. */
bool run_needs_no_change(const struct run *run);

/* What a CI job is to make of it. A result that stands does not excuse a resumption that failed. */
enum conclusion run_conclusion(const struct run *run);

static inline const struct oid *run_first_base(const struct run *run)
{
	return oid_is_zero(&run->first_base) ? &run->base : &run->first_base;
}

/* Whether it began on a commit of work that was uncommitted on `head`. */
static inline bool run_began_dirty(const struct run *run)
{
	return !oid_is_zero(&run->head) && !oid_equal(&run->head, run_first_base(run));
}

/* Whether that commit is still its base. */
static inline bool run_is_dirty(const struct run *run)
{
	return run_began_dirty(run) && oid_equal(&run->base, run_first_base(run));
}

enum goal run_goal(const struct run *run);

/* Adds the secrets that its roles were given, as far as our environment has them. */
void run_add_secrets(struct secrets *secrets, const struct run *run);

bool run_has_persons_work(const struct run *run);

/* Whether any part of it ran with no sandbox. */
bool run_was_unconfined(const struct run *run);

/* Either name may be NULL. That a part ran with no sandbox is never forgotten. */
void run_note_sandbox(struct run *run, const char *backend, const char *worktree);

/* The score to show: without a result, the base's. */
struct score run_score(const struct run *run);

/* These lend a candidate, or give NULL. */
struct candidate *run_find_candidate(const struct run *run, const char *id);
struct candidate *run_find_winner(const struct run *run, const struct oid *commit);
struct candidate *run_last_accepted(const struct run *run); /* since the branch was last judged */
struct candidate *run_winner(const struct run *run);	    /* the one that made the result */
struct candidate *run_last_attempt(const struct run *run);  /* the last that has a commit */

/* The index of the first candidate, from `from` on, that has no verdict; else their number. */
size_t run_first_pending(const struct run *run, size_t from);

/* How many rounds of candidates were played to their end. */
int run_finished_rounds(const struct run *run);

/* Closes a run whose coordinator died. Only a win that was stored counts. */
void run_interrupt(struct run *run);

static inline bool candidate_has_commit(const struct candidate *candidate)
{
	return candidate && !oid_is_zero(&candidate->commit);
}

static inline bool candidate_is_accepted(const struct candidate *candidate)
{
	return candidate->outcome.verdict == VERDICT_ACCEPTED;
}

/* Whether it stands for the review branch, and so keeps that whatever its verdict. */
static inline bool candidate_is_branch(const struct candidate *candidate)
{
	return candidate->source >= SOURCE_BRANCH;
}

static inline bool candidate_awaits_verdict(const struct candidate *candidate)
{
	return candidate->outcome.verdict == VERDICT_UNJUDGED ||
	       (candidate_is_branch(candidate) &&
		candidate->outcome.verdict == VERDICT_INTERRUPTED);
}

/* Whether the tip of the review branch has yet to be judged. */
static inline bool run_awaits_verdict(const struct run *run)
{
	const struct candidate *winner = run_winner(run);

	return winner && candidate_awaits_verdict(winner);
}

/* Whether it got the review branch. One that is unproven gets it if it has no rival. */
bool candidate_has_won(const struct run *run, const struct candidate *candidate);

/* Takes back the win of the run's last winner, whose verdict the caller changes. */
void run_withdraw_winner(struct run *run, const struct candidate *winner);

/* Lends the round with this number, or gives NULL. */
struct round *run_find_round(const struct run *run, int number);

/* The 3 of "2.3". */
int candidate_number(const struct candidate *candidate);

/* How long its roles ran, added up. */
double activity_seconds(const struct activity *activity);

/* Gives the newest actions their ids, such as "2.3-0004" where `owner` is "2.3". */
void activity_number_actions(struct activity *activity, const char *owner);

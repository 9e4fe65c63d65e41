#include "git-agent/model/run.h"

#include "git-agent/model/record.h"
#include "lib/clock.h"
#include "worktree/sandbox/sandbox.h"

struct run *run_new(const struct oid *base)
{
	struct run *run = xcalloc(1, sizeof(*run));

	run->format = RECORD_FORMAT;
	run->id = run_id_new();
	run->base = *base;
	run->started = clock_timestamp();
	return run;
}

static struct activity activity_new(void)
{
	return (struct activity){ .actions = json_object_new_array_ext(1),
				  .hints = json_object_new_array_ext(1) };
}

struct round *run_add_round(struct run *run, int number)
{
	struct round *round = list_append(&run->rounds, xcalloc(1, sizeof(*round)));

	*round = (struct round){ .number = number,
				 .parent = *run_tip(run),
				 .activity = activity_new() };
	return round;
}

struct candidate *run_add_candidate(struct run *run, int round, int number)
{
	struct candidate *candidate = list_append(&run->candidates, xcalloc(1, sizeof(*candidate)));

	*candidate = (struct candidate){
		.id = xasprintf("%d.%d", round, number),
		.round = round,
		.parent = *run_tip(run),
		.base = oid_is_zero(&run->first_base) ? (struct oid){} : run->base,
		.outcome.reason = xstrdup(""),
		.metrics = json_object_new_object(),
		.activity = activity_new(),
	};
	return candidate;
}

struct round *run_add_next_round(struct run *run)
{
	const struct round *round = list_last(&run->rounds);
	const struct candidate *candidate = list_last(&run->candidates);

	/* After a crash there can be candidates of a round that the record does not list. */
	return run_add_round(run,
			     1 + MAX(round ? round->number : 0, candidate ? candidate->round : 0));
}

struct candidate *run_add_given(struct run *run, enum source source, const struct oid *base)
{
	const struct candidate *last = list_last(&run->candidates);
	struct candidate *given = run_add_candidate(run, run_add_next_round(run)->number, 1);

	given->source = source;
	given->parent = *base;
	given->from = last ? xstrdup(last->id) : NULL;
	if (!oid_equal(base, &run->base))
		given->base = *base;
	return given;
}

struct candidate *run_add_copy(struct run *run, const struct candidate *original,
			       enum source source, struct round *round, int lanes)
{
	struct candidate *copy = run_add_candidate(run, round->number, lanes + ++round->copies);

	copy->source = source;
	copy->from = xstrdup(original->id);
	copy->summary = xstrdup_or_null(original->summary);
	return copy;
}

const struct oid *run_base_of(const struct run *run, const struct candidate *candidate)
{
	return oid_is_zero(&candidate->base) ? run_first_base(run) : &candidate->base;
}

bool candidate_is_current(const struct run *run, const struct candidate *candidate)
{
	const struct candidate *winner = run_winner(run);

	if (oid_equal(run_base_of(run, candidate), &run->base))
		return oid_equal(&candidate->parent, run_tip(run));
	return !winner || winner->round < candidate->round;
}

void candidate_go_on(struct candidate *candidate, const struct run *run,
		     const struct candidate *from)
{
	candidate->from = xstrdup(from->id);
	if (oid_equal(run_base_of(run, from), &run->base))
		return;
	candidate->base = candidate->parent = *run_base_of(run, from);
}

/* Only earlier ones count, so that no record can make a loop. */
const struct candidate *candidate_before(const struct run *run, const struct candidate *candidate)
{
	bool earlier = false;

	for (size_t i = run->candidates.nr; candidate->from && i--;) {
		if (earlier && text_equal(run->candidates.v[i]->id, candidate->from))
			return run->candidates.v[i];
		earlier |= run->candidates.v[i] == candidate;
	}
	return NULL;
}

const struct oid *candidate_start(const struct run *run, const struct candidate *candidate)
{
	const struct candidate *from = candidate_before(run, candidate);

	while (from && !candidate_has_commit(from) && from->outcome.verdict != VERDICT_NO_CHANGE)
		from = candidate_before(run, from);
	return candidate_has_commit(from) ? &from->commit : &candidate->parent;
}

void run_move_base(struct run *run, const struct oid *base)
{
	const struct oid moved = *base;

	if (oid_equal(&moved, &run->base))
		return;
	run->first_base = *run_first_base(run);
	run->base = moved;
	run->base_passed = NOT_ASKED;
	run->base_score = run->score = (struct score){};
}

void run_give_branch(struct run *run, const struct candidate *candidate, const char *branch)
{
	text_replace(&run_find_round(run, candidate->round)->winner, candidate->id);
	run->commit = candidate->commit;
	if (!run->branch)
		run->branch = xstrdup(branch);
	run_move_base(run, run_base_of(run, candidate));
	if (candidate_is_branch(candidate))
		run->score = run->base_score;
	if (!json_get(run->config, "roles.validator"))
		return;
	run->validation.passed = SAID_NO;
	text_replace(&run->validation.reason, "the validator has not seen it");
}

enum status run_final_status(const struct run *run)
{
	const struct candidate *winner = run_winner(run);

	if (run_is_proven(run))
		return STATUS_ACCEPTED;
	return winner && (candidate_is_accepted(winner) || candidate_awaits_verdict(winner) ||
			  winner->outcome.verdict == VERDICT_UNPROVEN)
		       ? STATUS_UNPROVEN
		       : STATUS_REJECTED;
}

const struct oid *run_tip(const struct run *run)
{
	return run_has_result(run) ? &run->commit : &run->base;
}

enum goal run_goal(const struct run *run)
{
	const char *goal = json_get_string(run->config, "search.goal");

	return !goal ? GOAL_NONE : strcmp(goal, "minimize") ? GOAL_MAXIMIZE : GOAL_MINIMIZE;
}

void run_add_secrets(struct secrets *secrets, const struct run *run)
{
	AUTO(strvec) names = {};

	json_get_strings(&names, run->config, "host.env");
	secrets_add_variables(secrets, &names);
}

bool run_has_persons_work(const struct run *run)
{
	list_for_each(candidate, &run->candidates)
		if (candidate->source == SOURCE_PERSON)
			return true;
	return false;
}

bool run_was_unconfined(const struct run *run)
{
	return sandbox_name_is_unconfined(run->sandbox.backend);
}

void run_note_sandbox(struct run *run, const char *backend, const char *worktree)
{
	if (!run_was_unconfined(run))
		text_replace(&run->sandbox.backend, backend);
	text_replace(&run->sandbox.worktree, worktree);
}

/* In a record of release 0.1, `score` can be a later measurement of the base. */
struct score run_score(const struct run *run)
{
	return run_has_result(run) ? run->score : run->base_score;
}

struct candidate *run_find_candidate(const struct run *run, const char *id)
{
	for (size_t i = run->candidates.nr; i--;)
		if (text_equal(run->candidates.v[i]->id, id))
			return run->candidates.v[i];
	return NULL;
}

struct round *run_find_round(const struct run *run, int number)
{
	for (size_t i = run->rounds.nr; i--;)
		if (run->rounds.v[i]->number == number)
			return run->rounds.v[i];
	return NULL;
}

bool candidate_has_won(const struct run *run, const struct candidate *candidate)
{
	const struct round *round;

	if (candidate->outcome.verdict != VERDICT_UNPROVEN && !candidate_is_branch(candidate))
		return candidate_is_accepted(candidate);
	round = run_find_round(run, candidate->round);
	return round && text_equal(round->winner, candidate->id);
}

struct candidate *run_last_accepted(const struct run *run)
{
	for (size_t i = run->candidates.nr; i--;) {
		if (candidate_is_accepted(run->candidates.v[i]))
			return run->candidates.v[i];
		if (candidate_is_branch(run->candidates.v[i]))
			break;
	}
	return NULL;
}

const char *run_doubt(const struct run *run)
{
	const struct candidate *winner = run_winner(run);

	if (winner && !candidate_is_accepted(winner))
		return outcome_reason(&winner->outcome);
	return run->validation.passed == SAID_NO ? run->validation.reason ?: "" : NULL;
}

/* How the attempts have ended since a run began, or was last resumed. */
struct attempts {
	size_t all, accepted;
	size_t checked; /* found nothing to do, or nothing to gain */
	size_t broken;	/* gave up, or had a role that failed */
};

static struct attempts tally_attempts(const struct run *run)
{
	struct attempts tally = {};
	bool executed = false;

	for (size_t i = run->resumed_at.value; i < run->candidates.nr; i++) {
		const struct candidate *candidate = run->candidates.v[i];
		enum verdict verdict = candidate->outcome.verdict;

		if (candidate_is_branch(candidate))
			continue;
		/* Earlier work that was only judged again is no answer to the feedback. */
		if (!executed && candidate->source == SOURCE_EXECUTOR) {
			tally = (struct attempts){};
			executed = true;
		}
		tally.all++;
		if (verdict == VERDICT_ACCEPTED)
			tally.accepted++;
		else if (verdict == VERDICT_NO_GAIN || candidate->nothing_to_do == SAID_YES)
			tally.checked++;
		else if (verdict == VERDICT_NO_CHANGE || verdict == VERDICT_ROLE_ERROR ||
			 verdict == VERDICT_TIMEOUT)
			tally.broken++;
	}
	return tally;
}

/* A search for a score expects some tries to fail. Otherwise one failure leaves work undone. */
static bool found_nothing(const struct run *run, struct attempts tally)
{
	if (run_goal(run) != GOAL_NONE)
		return tally.checked > tally.broken;
	return tally.all && tally.checked == tally.all;
}

bool run_needs_no_change(const struct run *run)
{
	return run->status == STATUS_REJECTED && !run_has_result(run) &&
	       run->base_passed != SAID_NO && found_nothing(run, tally_attempts(run));
}

enum conclusion run_conclusion(const struct run *run)
{
	struct attempts tally = tally_attempts(run);

	if (run->status == STATUS_ACCEPTED &&
	    (!tally.all || tally.accepted || found_nothing(run, tally)))
		return CONCLUSION_CHANGED;
	return run_needs_no_change(run) ? CONCLUSION_NOTHING_TO_DO : CONCLUSION_FAILED;
}

void run_withdraw_winner(struct run *run, const struct candidate *winner)
{
	const struct candidate *before = run_find_winner(run, &winner->parent);
	struct round *round = run_find_round(run, winner->round);

	if (round)
		free(steal(round->winner));
	run->commit = before ? before->commit : (struct oid){};
	run->score = before && candidate_is_accepted(before) ? before->score : run->base_score;
	if (!before)
		free(steal(run->branch));
}

struct candidate *run_find_winner(const struct run *run, const struct oid *commit)
{
	for (size_t i = run->candidates.nr; i--;) {
		struct candidate *candidate = run->candidates.v[i];

		if (candidate_has_commit(candidate) && oid_equal(&candidate->commit, commit) &&
		    candidate_has_won(run, candidate))
			return candidate;
	}
	return NULL;
}

struct candidate *run_winner(const struct run *run)
{
	return run_find_winner(run, &run->commit);
}

struct candidate *run_last_attempt(const struct run *run)
{
	for (size_t i = run->candidates.nr; i--;)
		if (candidate_has_commit(run->candidates.v[i]))
			return run->candidates.v[i];
	return NULL;
}

size_t run_first_pending(const struct run *run, size_t from)
{
	while (from < run->candidates.nr &&
	       run->candidates.v[from]->outcome.verdict != VERDICT_PENDING)
		from++;
	return from;
}

int run_finished_rounds(const struct run *run)
{
	int finished = 0;

	list_for_each(round, &run->rounds)
		finished += round->number > 0 && round->finished;
	return finished;
}

void run_interrupt(struct run *run)
{
	const struct candidate *winner = run_winner(run);
	bool after_winner = !winner;

	list_for_each(candidate, &run->candidates) {
		if (candidate->outcome.verdict == VERDICT_PENDING ||
		    (candidate_is_accepted(candidate) && after_winner))
			outcome_set(&candidate->outcome, VERDICT_INTERRUPTED,
				    "the run was killed before its verdict");
		after_winner |= candidate == winner;
	}
	run->status = STATUS_INTERRUPTED;
	run->stop = STOP_SIGNAL;
	if (!run_has_result(run))
		free(steal(run->branch));
}

int candidate_number(const struct candidate *candidate)
{
	const char *dot = strchr(candidate->id, '.');

	assert(dot);
	return (int)strtol(dot + 1, NULL, 10);
}

double activity_seconds(const struct activity *activity)
{
	double seconds = 0;

	list_for_each(turn, &activity->turns)
		seconds += turn->seconds;
	return seconds;
}

void activity_number_actions(struct activity *activity, const char *owner)
{
	for (size_t number = json_length(activity->actions); number > 0; number--) {
		json_object *action = json_object_array_get_idx(activity->actions, number - 1);

		if (!json_get_object(action, "") || json_get(action, "id"))
			break;
		json_set_stringf(action, "id", "%s-%04zu", owner, number);
	}
}

/*
 * A run from its base's score to its end. In the rounds schedule, k candidates start together and
 * all end before the best is chosen. The steady schedule takes over at the first proposal.
 */
#include "git-agent/search/state.h"

static void enter_round(struct search *search, struct round *round)
{
	search->round = round;
	search->first = search->run->candidates.nr;
	json_replace(&search->observation, NULL);
}

void course_close_round(struct search *search, size_t candidates)
{
	/* An error ends the run only if every candidate of the round had one. */
	if (search->error && search->errors >= candidates)
		search_halt(search, STOP_ERROR, search->error);
	if (search->stop != STOP_ERROR)
		free(steal(search->error));
	search->round->finished = !search_is_halted(search) || search->round->winner;
	if (search->hurried)
		search_halt(search, STOP_TIME, NULL);
	if (candidates && search->hopeless >= candidates && !search->stop &&
	    run_finished_rounds(search->run) < search->run->rounds_planned)
		search->stop = STOP_STALL;
	search->errors = search->hopeless = 0;
}

static bool has_scored_base(const struct run *run)
{
	list_for_each(round, &run->rounds)
		if (round->finished)
			return true;
	return false;
}

static void score_base(struct search *search)
{
	const struct sequel *sequel = &search->plan.sequel;
	struct run *run = search->run;

	/* A round in which no executor works comes on top of those that were asked for. */
	run->rounds_planned += sequel->given != NULL;
	if (search->stop || search->settings->goal == GOAL_NONE ||
	    search->settings->score_per_round || !search->plan.evaluators->nr)
		return;
	if (!has_scored_base(run) && !sequel->given) {
		enter_round(search, run_add_round(run, 0));
	} else if (sequel->rescore) {
		run->rounds_planned += !sequel->given;
		enter_round(search,
			    sequel->given ? list_last(&run->rounds) : run_add_next_round(run));
	} else {
		return;
	}
	search_start(search, JOB_MEASURE, NULL, &run->base)->subject =
		(struct entrant){ run->base, .repeat = search->settings->repeat ?: 2 };
}

/* A base that could not be judged must not be taken for one that anything beats. */
static bool was_judged(const struct result *result)
{
	if (result->lost || result->killed || result->error)
		return false;
	if (result->outcome.verdict == VERDICT_ROLE_ERROR)
		return !result->missing;
	return result_passed(result) || result->outcome.verdict == VERDICT_FAILED_GATE;
}

static void take_base_score(struct search *search, struct result *result)
{
	const char *reason = outcome_reason(&result->outcome);
	struct round *round = search->round;
	struct run *run = search->run;
	bool passed;

	text_replace(&round->reason, result->outcome.reason);
	samples_move(&round->samples, &result->samples);
	if (!was_judged(result)) {
		if (search->stop)
			return;
		if (!search->error)
			search->error = xasprintf("cannot score the base: %s", reason);
		course_close_round(search, 0);
		return;
	}
	/* One failure among its measurements does not take the bar away. */
	passed = result_passed(result) || round->samples.candidate.nr;
	run->base_score = run->score = series_mean(&round->samples.candidate);
	if (run->score.known && !series_is_all(&round->samples.candidate, run->score.value))
		run->noisy = SAID_YES;
	text_replace(&run->scorer, result->scorer);
	search->base_unscored = !passed && result->outcome.verdict == VERDICT_ROLE_ERROR;
	if (!passed)
		search_say(search, "the base does not pass: %s", reason);
	else if (run->score.known)
		search_say(search, "the base scores %g", run->score.value);
	course_close_round(search, 0);
}

static bool has_accepted(const struct run *run, const struct round *round)
{
	const struct candidate *winner =
		round->winner ? run_find_candidate(run, round->winner) : NULL;

	return winner && candidate_is_accepted(winner);
}

static void judge_given(struct search *search, struct candidate *given)
{
	assert(given == list_last(&search->run->candidates));
	enter_round(search, list_last(&search->run->rounds));
	search->first--;
	if (given->outcome.verdict == VERDICT_PENDING)
		trial_evaluate(search, given);
}

/* The rounds that follow are as if the run had been resumed after this. */
static void leave_given(struct search *search)
{
	struct sequel *sequel = &search->plan.sequel;
	bool accepted = candidate_is_accepted(steal(sequel->given));

	if (!search->stop &&
	    (sequel->then == THEN_END || (sequel->then == THEN_END_IF_ACCEPTED && accepted)))
		search->stop = STOP_ROUNDS;
	search->round = NULL;
	if (!search->stop)
		search_save(search);
}

/* Asks whether the last winner reached the goal. A resumed run may still have that to do. */
static void ask_goal(struct search *search)
{
	const struct candidate *winner = run_last_accepted(search->run);

	if (search->stop || !search->plan.has_goal_evaluator || !winner)
		return;
	list_for_each(round, &search->run->rounds)
		if (round->number >= winner->round && round->goal_reached != NOT_ASKED)
			return;
	if (!search->round)
		enter_round(search, list_last(&search->run->rounds));
	search_save(search);
	search_start_for(search, JOB_GOAL_EVALUATOR, search->round);
}

void course_job_ended(struct search *search, struct result *result)
{
	struct round *round = steal(search->round_job.round);
	enum job_kind kind = search->round_job.kind;

	if (kind == JOB_MEASURE) {
		take_base_score(search, result);
		return;
	}
	/* If an observer, the strategist or the goal evaluator fails, the run goes on. */
	if (!result_passed(result) && !search->stop) {
		text_replace(&round->reason, result->outcome.reason);
		search_say(search, "[round %d] %s", round->number,
			   outcome_reason(&result->outcome));
	}
	if (kind == JOB_OBSERVE)
		json_replace(&search->observation, result->output);
	if (kind == JOB_STRATEGIST && result->output)
		json_replace(&search->run->strategy, result->output);
	if (kind == JOB_GOAL_EVALUATOR && (result->output || !search->stop))
		round->goal_reached =
			json_get_bool(result->output, "goal_reached", false) ? SAID_YES : SAID_NO;
	if (round->goal_reached == SAID_YES && !search->interrupted)
		search->stop = STOP_GOAL;
	search_note_round(search, round);
}

static int rounds_without_winner(const struct run *run)
{
	const struct candidate *accepted = run_last_accepted(run);
	int in_a_row = 0;

	list_for_each(round, &run->rounds)
		in_a_row += round->finished && round->number > (accepted ? accepted->round : 0);
	return in_a_row;
}

static bool has_played(const struct search *search)
{
	return search->round && search->round->number > 0;
}

enum stop course_find_success(const struct search *search, bool has_won)
{
	const struct search_settings *settings = search->settings;
	const struct run *run = search->run;
	bool one_is_enough = search_seeks_one_change(settings) && !search->plan.has_goal_evaluator;

	if (settings->goal != GOAL_NONE && run->score.known && settings->target.known &&
	    score_gain(run->score.value, settings->target.value, settings->goal) >= 0)
		return STOP_TARGET;
	return has_won && one_is_enough ? STOP_GOAL : STOP_NONE;
}

static enum stop find_stop(const struct search *search)
{
	const struct search_settings *settings = search->settings;
	const struct run *run = search->run;
	enum stop success =
		course_find_success(search, has_played(search) && has_accepted(run, search->round));

	/* A steady run with no round left may still have work to judge, so steady.c ends it. */
	if (success != STOP_TARGET && !search->plan.steady &&
	    run_finished_rounds(run) >= run->rounds_planned)
		return STOP_ROUNDS;
	if (success)
		return success;
	if (has_played(search) && settings->stall && rounds_without_winner(run) >= settings->stall)
		return STOP_STALL;
	return STOP_NONE;
}

static enum phase check_stops(struct search *search)
{
	if (!search->stop)
		search->stop = find_stop(search);
	if (search->stop)
		return PHASE_RECHECK;
	if (has_played(search))
		search_save(search);
	return PHASE_OPEN_ROUND;
}

static void open_round(struct search *search)
{
	struct run *run = search->run;

	enter_round(search, run_add_next_round(run));
	if (search->plan.observes)
		search_start_for(search, JOB_OBSERVE, search->round);
}

bool course_needs_strategy(const struct search *search)
{
	int finished = run_finished_rounds(search->run);

	return search->plan.has_strategist && finished &&
	       !(finished % MAX(search->settings->strategist_every, 1));
}

static void propose(struct search *search)
{
	for (int number = 1; number <= search->settings->branches; number++) {
		struct candidate *candidate =
			run_add_candidate(search->run, search->round->number, number);

		start_as_planned(search, candidate);
		trial_begin(search, candidate);
	}
	search->plan.sequel = (struct sequel){ .goes_on = search->plan.agents_go_on };
}

static enum phase start_work(struct search *search)
{
	if (!search->proposed)
		start_unjudged(search);
	search->proposed = true;
	if (search->plan.steady) {
		steady_begin(search);
		return PHASE_LANES;
	}
	propose(search);
	return PHASE_RANK;
}

static void sift(struct search *search)
{
	for (size_t i = search->first; i < search->run->candidates.nr; i++)
		if (search->run->candidates.v[i]->state == CANDIDATE_SCREENED)
			cascade_sift(search, search->run->candidates.v[i]);
}

static void announce(struct search *search)
{
	const struct round *round = search->round;
	const struct run *run = search->run;

	if (run->rounds_planned < 2 || search_is_halted(search))
		return;
	if (!has_accepted(run, round))
		search_say(search, "round %d: no candidate accepted", round->number);
	else if (!run->score.known)
		search_say(search, "round %d: %s accepted", round->number, round->winner);
	else
		search_say(search, "round %d: %s accepted, score %g", round->number, round->winner,
			   run->score.value);
}

static void end_round(struct search *search)
{
	const struct run *run = search->run;

	assert(run_first_pending(run, search->first) == run->candidates.nr);
	/* A search for a score does not build on work that is in doubt. */
	if (search->settings->goal == GOAL_NONE && !search->interrupted)
		contest_keep_unproven(search, search->first);
	course_close_round(search, run->candidates.nr - search->first);
	if (search->plan.sequel.given)
		leave_given(search);
	else
		announce(search);
}

/* Gives the phase that follows. */
static enum phase play(struct search *search)
{
	switch (search->phase) {
	case PHASE_SCORE_BASE:
		score_base(search);
		return search->plan.sequel.given ? PHASE_JUDGE_GIVEN : PHASE_ASK_GOAL;
	case PHASE_JUDGE_GIVEN:
		judge_given(search, search->plan.sequel.given);
		return PHASE_RANK;
	case PHASE_ASK_GOAL:
		ask_goal(search);
		return PHASE_CHECK_STOPS;
	case PHASE_CHECK_STOPS:
		return check_stops(search);
	case PHASE_OPEN_ROUND:
		open_round(search);
		return PHASE_ASK_STRATEGIST;
	case PHASE_ASK_STRATEGIST:
		if (course_needs_strategy(search))
			search_start_for(search, JOB_STRATEGIST, search->round);
		return PHASE_PROPOSE;
	case PHASE_PROPOSE:
		return search->stop ? PHASE_CHECK_STOPS : start_work(search);
	case PHASE_LANES:
		return PHASE_RECHECK;
	case PHASE_RANK:
		sift(search);
		if (search->jobs)
			return PHASE_RANK;
		contest_begin(search);
		return PHASE_JUDGE;
	case PHASE_JUDGE:
		if (contest_advance(search))
			return PHASE_JUDGE;
		end_round(search);
		return PHASE_ASK_GOAL;
	case PHASE_RECHECK:
		return closing_recheck(search) ? PHASE_RECHECK : PHASE_VALIDATE;
	case PHASE_VALIDATE:
		closing_validate(search);
		return PHASE_CONCLUDE;
	case PHASE_CONCLUDE:
		closing_conclude(search);
		return PHASE_OVER;
	case PHASE_OVER:
		break;
	}
	abort();
}

bool course_advance(struct search *search)
{
	if (search->phase == PHASE_LANES && steady_advance(search))
		return true;
	if (search->jobs || search->phase == PHASE_OVER)
		return false;
	search->phase = play(search);
	return true;
}

/* The schedule in which k candidates start together, and all end before the best is chosen. */
#include "git-agent/search/state.h"

static void enter_round(struct search *search, struct round *round)
{
	search->round = round;
	search->first = search->run->candidates.nr;
	search->errors = search->hopeless = 0;
	json_replace(&search->observation, NULL);
}

static void close_round(struct search *search)
{
	size_t candidates = search->run->candidates.nr - search->first;

	/* An error ends the run only if every candidate of the round had one. */
	if (search->error && search->errors == candidates)
		search_halt(search, STOP_ERROR, search->error);
	if (search->stop != STOP_ERROR)
		free(steal(search->error));
	search->round->finished = !search_is_halted(search) || search->round->winner;
	if (search->hurried)
		search_halt(search, STOP_TIME, NULL);
	if (candidates && search->hopeless == candidates && !search->stop &&
	    run_finished_rounds(search->run) < search->run->rounds_planned)
		search->stop = STOP_STALL;
}

/* A score would have to be confirmed as well, which the next round's candidates see to. */
static void judge_again(struct search *search)
{
	struct candidate *winner = run_winner(search->run);

	if (!search->plan.judge_again || search->settings->goal != GOAL_NONE || !winner ||
	    candidate_is_accepted(winner))
		return;
	search->round = run_find_round(search->run, winner->round);
	trial_judge_again(search, winner);
}

static void score_base(struct search *search)
{
	struct run *run = search->run;

	search->round = NULL;
	if (search->stop || search->settings->goal == GOAL_NONE || !search->plan.has_evaluator)
		return;
	list_for_each(round, &run->rounds)
		if (round->finished)
			return;
	enter_round(search, run_add_round(run, 0));
	search_start(search, JOB_MEASURE, NULL, &run->base)->subject =
		(struct entrant){ run->base, .repeat = search->settings->repeat ?: 2 };
}

/* A base that could not be judged must not be taken for one that anything beats. */
static bool was_judged(const struct search *search, const struct result *result)
{
	if (result->lost || result->killed || result->error)
		return false;
	if (result->outcome.verdict == VERDICT_ROLE_ERROR)
		return search->settings->evolution || !result->missing;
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
	if (!was_judged(search, result)) {
		if (search->stop)
			return;
		if (!search->error)
			search->error = xasprintf("cannot score the base: %s", reason);
		close_round(search);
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
	close_round(search);
}

static bool has_accepted(const struct run *run, const struct round *round)
{
	const struct candidate *winner =
		round->winner ? run_find_candidate(run, round->winner) : NULL;

	return winner && candidate_is_accepted(winner);
}

/* Asks whether the last winner reached the goal. A resumed run may still have that to do. */
static void ask_goal(struct search *search)
{
	struct round *last = list_last(&search->run->rounds);

	if (search->stop || !search->plan.has_goal_evaluator || !last ||
	    !has_accepted(search->run, last) || last->goal_reached != NOT_ASKED)
		return;
	if (!search->round)
		enter_round(search, last);
	search_save(search);
	search_start(search, JOB_GOAL_EVALUATOR, NULL, run_tip(search->run));
}

void rounds_job_ended(struct search *search, struct result *result)
{
	struct round *round = search->round;

	if (search->round_job == JOB_MEASURE) {
		take_base_score(search, result);
		return;
	}
	/* If an observer, the strategist or the goal evaluator fails, the run goes on. */
	if (!result_passed(result) && !search->stop) {
		text_replace(&round->reason, result->outcome.reason);
		search_say(search, "[round %d] %s", round->number,
			   outcome_reason(&result->outcome));
	}
	if (search->round_job == JOB_OBSERVE)
		json_replace(&search->observation, result->output);
	if (search->round_job == JOB_STRATEGIST && result->output)
		json_replace(&search->run->strategy, result->output);
	if (search->round_job == JOB_GOAL_EVALUATOR && (result->output || !search->stop))
		round->goal_reached =
			json_get_bool(result->output, "goal_reached", false) ? SAID_YES : SAID_NO;
	if (round->goal_reached == SAID_YES && !search->interrupted)
		search->stop = STOP_GOAL;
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

static enum stop find_stop(const struct search *search)
{
	const struct search_settings *settings = search->settings;
	const struct run *run = search->run;
	bool one_is_enough = settings->goal == GOAL_NONE && !settings->evolution &&
			     !search->plan.has_goal_evaluator;

	if (settings->goal != GOAL_NONE && run->score.known && settings->target.known &&
	    score_gain(run->score.value, settings->target.value, settings->goal) >= 0)
		return STOP_TARGET;
	if (run_finished_rounds(run) >= run->rounds_planned)
		return STOP_ROUNDS;
	if (has_played(search) && one_is_enough && has_accepted(run, search->round))
		return STOP_GOAL;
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
	const struct round *round = list_last(&run->rounds);
	const struct candidate *candidate = list_last(&run->candidates);

	/* After a crash there can be candidates of a round that the record does not list. */
	enter_round(search, run_add_round(run, 1 + MAX(round ? round->number : 0,
						       candidate ? candidate->round : 0)));
	if (search->plan.observes)
		search_start(search, JOB_OBSERVE, NULL, run_tip(run));
}

static void ask_strategist(struct search *search)
{
	int finished = run_finished_rounds(search->run);

	if (search->plan.has_strategist && finished &&
	    !(finished % MAX(search->settings->strategist_every, 1)))
		search_start(search, JOB_STRATEGIST, NULL, run_tip(search->run));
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

/* Gives the phase that follows. */
static enum phase play(struct search *search)
{
	switch (search->phase) {
	case PHASE_JUDGE_AGAIN:
		judge_again(search);
		return PHASE_SCORE_BASE;
	case PHASE_SCORE_BASE:
		score_base(search);
		return PHASE_ASK_GOAL;
	case PHASE_ASK_GOAL:
		ask_goal(search);
		return PHASE_CHECK_STOPS;
	case PHASE_CHECK_STOPS:
		return check_stops(search);
	case PHASE_OPEN_ROUND:
		open_round(search);
		return PHASE_ASK_STRATEGIST;
	case PHASE_ASK_STRATEGIST:
		ask_strategist(search);
		return PHASE_PROPOSE;
	case PHASE_PROPOSE:
		if (search->stop)
			return PHASE_CHECK_STOPS;
		for (int number = 1; number <= search->settings->branches; number++)
			trial_begin(search,
				    run_add_candidate(search->run, search->round->number, number));
		return PHASE_RANK;
	case PHASE_RANK:
		contest_begin(search);
		return PHASE_JUDGE;
	case PHASE_JUDGE:
		if (!contest_advance(search))
			return PHASE_JUDGE;
		assert(run_first_pending(search->run, search->first) == search->run->candidates.nr);
		close_round(search);
		announce(search);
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

void rounds_advance(struct search *search)
{
	assert(!search->jobs);
	search->phase = play(search);
}

/* The candidates that passed their gates, against the best so far. */
#include "git-agent/search/state.h"

void contest_begin(struct search *search)
{
	candidates_release(&search->contest.ranking);
	search->contest = (struct contest){};
	if (!search->settings->score_per_round)
		search->contest.bar = search->run->score;
	if (search->phase == PHASE_LANES)
		merges_rank(&search->contest.ranking, search);
	else
		rank_candidates(&search->contest.ranking, search->run, search->first);
}

static void give_branch(struct search *search, const struct candidate *candidate)
{
	assert(candidate_is_branch(candidate) || candidate_is_current(search->run, candidate));
	run_give_branch(search->run, candidate, search->plan.branch);
}

static void promote(struct search *search, struct candidate *candidate)
{
	struct outcome *outcome = &candidate->outcome;
	struct run *run = search->run;

	if (!candidate->evaluated)
		outcome_set(outcome, VERDICT_ACCEPTED,
			    "the change is in scope; there is no evaluator");
	else if (search->settings->goal != GOAL_NONE && search->contest.bar.known)
		outcome_set(outcome, VERDICT_ACCEPTED, "it scores %g against %g",
			    candidate->score.value, run->score.value);
	else
		outcome_set(outcome, VERDICT_ACCEPTED, "%s",
			    *outcome_reason(outcome) ? outcome->reason : "the evaluator passed it");
	give_branch(search, candidate);
	run->score = candidate->score;
	text_replace(&run->scorer, trial_scorer(search, candidate) ?: run->scorer);
	/* A round has one winner. In the steady schedule, the next must beat this one. */
	if (search->phase != PHASE_LANES)
		search->contest.winner = candidate;
	else if (!search->settings->score_per_round)
		search->contest.bar = run->score;
}

void contest_keep_unproven(struct search *search, size_t first)
{
	AUTO(candidates) ranking = {};
	const struct run *run = search->run;

	if (run_last_accepted(run))
		return;
	rank_candidates(&ranking, run, first);
	list_for_each(candidate, &ranking) {
		const struct round *round = run_find_round(run, candidate->round);

		if (candidate->outcome.verdict == VERDICT_UNPROVEN &&
		    candidate_has_commit(candidate) && round && !round->winner &&
		    candidate_is_current(run, candidate)) {
			give_branch(search, candidate);
			return;
		}
	}
}

static void refuse_score(const struct search *search, struct candidate *candidate)
{
	struct search_settings any_gain = *search->settings;
	struct score bar = search->contest.bar;
	AUTO_FREE char *checks = findings_name_some(&candidate->findings.checks);

	any_gain.min_gain = 0;
	if (search->run->noisy != SAID_YES && candidate->own_score.known &&
	    rank_beats(candidate->own_score, bar, search->settings)) {
		outcome_set(
			&candidate->outcome, VERDICT_UNPROVEN,
			"it scores %g by its own checks, but %g by the base's; read its changes to %s",
			candidate->own_score.value, candidate->score.value, checks);
		candidate->score = candidate->own_score;
	} else if (!candidate->score.known) {
		outcome_set(&candidate->outcome, VERDICT_NO_GAIN,
			    "it has no score to set against %g", bar.value);
	} else {
		outcome_set(&candidate->outcome, VERDICT_NO_GAIN, "it scores %g against %g%s",
			    candidate->score.value, bar.value,
			    rank_beats(candidate->score, bar, &any_gain)
				    ? ", which is less than min_gain"
				    : "");
	}
}

/*
 * Gives a failed finalist if this candidate may not be measured again: because it has the
 * same tree, and noise would get a second chance, or because the round has had its finalists.
 */
static const struct candidate *failed_finalist(const struct contest *contest,
					       const struct candidate *candidate)
{
	for (size_t i = 0; i < contest->finalists_nr; i++)
		if (oid_equal(&contest->finalists[i]->tree, &candidate->tree))
			return contest->finalists[i];
	return contest->finalists_nr == FINALISTS_MAX ? contest->finalists[0] : NULL;
}

static void weigh_duel(struct search *search, struct result *result, bool gain)
{
	const struct duel *duel = &search->duel;
	struct candidate *candidate = duel->candidate;
	struct run *run = search->run;

	if (!result_passed(result)) {
		outcome_set(&candidate->outcome, result->outcome.verdict, "measured again: %s",
			    outcome_reason(&result->outcome));
		candidate->findings.private =
			MAX(candidate->findings.private, result->findings.private);
		if (result->outcome.verdict == VERDICT_FAILED_GATE && !result->killed)
			trial_refuse_tree(search, candidate);
		return;
	}
	if (!duel->scores[0].known || !duel->scores[1].known) {
		outcome_set(&candidate->outcome, VERDICT_ROLE_ERROR,
			    "its measurements are incomplete");
		return;
	}
	candidate->score = duel->scores[0];
	run->score = search->contest.bar = duel->scores[1];
	if (!duel->rival)
		run->base_score = run->score;
	if (gain) {
		if (duel->method != DUEL_REPEAT || duel->samples->best.nr >= FIRST_GAIN_EXTRA)
			candidate->confirmed = SAID_YES;
		promote(search, candidate);
	} else if (duel->method == DUEL_REPEAT) {
		refuse_score(search, candidate);
	} else {
		outcome_set(&candidate->outcome, VERDICT_NO_GAIN,
			    "measured again, %g against %g is no clear gain",
			    candidate->score.value, run->score.value);
		trial_refuse_tree(search, candidate);
	}
}

static void take_duel(struct search *search, struct result *result, bool gain)
{
	struct contest *contest = &search->contest;

	weigh_duel(search, result, gain);
	if (!candidate_is_accepted(search->duel.candidate))
		contest->finalists[contest->finalists_nr++] = search->duel.candidate;
}

static void challenge(struct search *search, struct candidate *candidate, int repeat,
		      int rival_repeat)
{
	struct contest *contest = &search->contest;

	assert(contest->finalists_nr < FINALISTS_MAX);
	search->duel = (struct duel){
		.job = JOB_MEASURE,
		.candidate = candidate,
		.rival = run_last_accepted(search->run),
		.samples = &candidate->samples,
		.scores = { candidate->score, contest->bar },
		.done = take_duel,
	};
	duel_begin(search, repeat, rival_repeat);
}

/* Scores from different machines say little, so a cluster's winner meets the best on one. */
static bool is_scattered(const struct search *search)
{
	return search->plan.many_machines && !search->settings->parallel_scoring;
}

static void confirm(struct search *search, struct candidate *candidate)
{
	int extra = run_last_accepted(search->run) || search->spare < 2 * FIRST_GAIN_EXTRA
			    ? 0
			    : FIRST_GAIN_EXTRA;

	search->spare -= 2 * extra;
	challenge(search, candidate, 1 + extra, MAX(extra, is_scattered(search)));
}

/*
 * The best's score is from earlier, when the machine may have been faster. So the first of a
 * round is set against a fresh one: always where scores vary, and else a few times a run.
 */
static bool doubts_bar(struct search *search, const struct candidate *candidate)
{
	struct contest *contest = &search->contest;
	int kept = run_last_accepted(search->run) ? LAST_GAIN_EXTRA : 2 * FIRST_GAIN_EXTRA;

	if (!duel_is_automatic(search) || contest->next || !candidate->score.known ||
	    !contest->bar.known || search_is_ending(search) ||
	    !candidate_is_current(search->run, candidate))
		return false;
	if (search->run->noisy == SAID_YES)
		return true;
	if (search->spare <= kept ||
	    score_gain(candidate->score.value, contest->bar.value, search->settings->goal) >= 0)
		return false;
	search->spare--;
	return true;
}

static void judge(struct search *search, struct candidate *candidate)
{
	const struct search_settings *settings = search->settings;
	struct contest *contest = &search->contest;
	const struct candidate *finalist = failed_finalist(contest, candidate);
	bool unproven = candidate->outcome.verdict == VERDICT_UNPROVEN;

	candidate->state = CANDIDATE_IDLE;
	if (!rank_beats(candidate->score, contest->bar, settings)) {
		if (!unproven && doubts_bar(search, candidate))
			challenge(search, candidate, 0, 1);
		else
			refuse_score(search, candidate);
	} else if (unproven) {
		return;
	} else if (contest->winner) {
		outcome_set(&candidate->outcome, VERDICT_OUTRANKED, "%s ranks higher",
			    contest->winner->id);
	} else if (search->interrupted || search->lanes.called_off) {
		search_explain_halt(&candidate->outcome, search);
	} else if (finalist) {
		outcome_set(&candidate->outcome, VERDICT_NO_GAIN,
			    "it is no better than %s, which did not hold up", finalist->id);
	} else if (settings->goal != GOAL_NONE && contest->bar.known &&
		   (settings->repeat != 1 || is_scattered(search))) {
		confirm(search, candidate);
	} else {
		promote(search, candidate);
	}
}

bool contest_advance(struct search *search)
{
	struct contest *contest = &search->contest;

	struct candidate *candidate;

	if (contest->next == contest->ranking.nr)
		return false;
	candidate = contest->ranking.v[contest->next];
	if (candidate->state == CANDIDATE_IDLE) {
		contest->next++;
		return true;
	}
	if (candidate->state != CANDIDATE_PASSED)
		return search->phase == PHASE_LANES && merges_look_ahead(search);
	if (search->phase != PHASE_LANES || !merges_divert(search, candidate))
		judge(search, candidate);
	search_note(search, candidate);
	return true;
}

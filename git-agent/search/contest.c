/* The candidates of a round that passed their gates, against the best so far. */
#include "git-agent/search/state.h"

void contest_begin(struct search *search)
{
	candidates_release(&search->contest.ranking);
	search->contest = (struct contest){ .bar = search->run->score };
	rank_candidates(&search->contest.ranking, search->run, search->first);
}

static void promote(struct search *search, struct candidate *candidate)
{
	struct outcome *outcome = &candidate->outcome;
	struct run *run = search->run;

	assert(!search->round->winner && oid_equal(&candidate->parent, run_tip(run)));
	if (!candidate->evaluated)
		outcome_set(outcome, VERDICT_ACCEPTED,
			    "the change is in scope; there is no evaluator");
	else if (search->settings->goal != GOAL_NONE && run->score.known)
		outcome_set(outcome, VERDICT_ACCEPTED, "it scores %g against %g",
			    candidate->score.value, run->score.value);
	else
		outcome_set(outcome, VERDICT_ACCEPTED, "%s",
			    *outcome_reason(outcome) ? outcome->reason : "the evaluator passed it");
	search->round->winner = xstrdup(candidate->id);
	run->commit = candidate->commit;
	run->score = candidate->score;
	text_replace(&run->scorer, trial_scorer(search, candidate));
	if (!run->branch)
		run->branch = xstrdup(search->plan.branch);
}

static void refuse_score(const struct search *search, struct candidate *candidate)
{
	struct search_settings any_gain = *search->settings;
	struct score bar = search->contest.bar;

	any_gain.min_gain = 0;
	if (!candidate->score.known)
		outcome_set(&candidate->outcome, VERDICT_NO_GAIN,
			    "it has no score to set against %g", bar.value);
	else
		outcome_set(&candidate->outcome, VERDICT_NO_GAIN, "it scores %g against %g%s",
			    candidate->score.value, bar.value,
			    rank_beats(candidate->score, bar, &any_gain)
				    ? ", which is less than min_gain"
				    : "");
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

/* Scores from different machines say little, so a cluster's winner is measured again on one. */
static bool needs_confirming(const struct search *search)
{
	const struct search_settings *settings = search->settings;

	return settings->goal != GOAL_NONE && search->run->score.known &&
	       (settings->repeat > 1 ||
		(search->plan.many_machines && !settings->parallel_scoring));
}

static void judge(struct search *search, struct candidate *candidate)
{
	struct contest *contest = &search->contest;
	const struct candidate *finalist = failed_finalist(contest, candidate);
	struct step *step;

	candidate->state = CANDIDATE_IDLE;
	if (!rank_beats(candidate->score, contest->bar, search->settings)) {
		refuse_score(search, candidate);
	} else if (search->round->winner) {
		outcome_set(&candidate->outcome, VERDICT_OUTRANKED, "%s ranks higher",
			    search->round->winner);
	} else if (search->interrupted) {
		search_explain_halt(&candidate->outcome, search);
	} else if (finalist) {
		outcome_set(&candidate->outcome, VERDICT_NO_GAIN,
			    "it is no better than %s, which did not hold up", finalist->id);
	} else if (needs_confirming(search)) {
		contest->finalists[contest->finalists_nr++] = candidate;
		candidate->state = CANDIDATE_CONFIRMING;
		step = search_start(search, JOB_EVALUATE, candidate, &candidate->commit);
		step->repeat = search->settings->repeat;
		step->rival = *run_tip(search->run);
	} else {
		promote(search, candidate);
	}
}

bool contest_advance(struct search *search)
{
	struct contest *contest = &search->contest;

	while (contest->next < contest->ranking.nr && !search->jobs) {
		struct candidate *candidate = contest->ranking.v[contest->next++];

		if (candidate->state == CANDIDATE_PASSED)
			judge(search, candidate);
	}
	return !search->jobs;
}

/* The first score won by being the luckiest of the round, so only the fresh ones count. */
void contest_measured(struct search *search, struct candidate *candidate, struct result *result)
{
	const struct samples *samples = &candidate->samples;
	struct run *run = search->run;

	assert(candidate->state == CANDIDATE_CONFIRMING);
	candidate->state = CANDIDATE_IDLE;
	samples_move(&candidate->samples, &result->samples);
	if (!result_passed(result)) {
		outcome_set(&candidate->outcome, result->outcome.verdict, "measured again: %s",
			    outcome_reason(&result->outcome));
		if (result->outcome.verdict == VERDICT_FAILED_GATE && !result->killed)
			trial_refuse_tree(search, candidate);
		return;
	}
	if (!series_mean(&samples->candidate).known || !series_mean(&samples->best).known ||
	    samples->candidate.nr != samples->best.nr) {
		outcome_set(&candidate->outcome, VERDICT_ROLE_ERROR,
			    "its measurements are incomplete");
		return;
	}
	candidate->score = series_mean(&samples->candidate);
	run->score = series_mean(&samples->best);
	/* Until something is accepted, the best is the base. */
	if (!run_has_result(run))
		run->base_score = run->score;
	if (noise_confirms(samples, search->settings)) {
		promote(search, candidate);
		return;
	}
	outcome_set(&candidate->outcome, VERDICT_NO_GAIN,
		    "measured again, %g against %g is no clear gain", candidate->score.value,
		    run->score.value);
	trial_refuse_tree(search, candidate);
}

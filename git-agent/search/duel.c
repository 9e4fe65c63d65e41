/* Two commits, measured in turn until it is known whether the first is better. */
#include "git-agent/search/state.h"

/* Pairs to a job. On a cluster each job waits for a node. */
#define PAIRS_HERE 2
#define PAIRS_ELSEWHERE 6
/* What the sequential test takes for a clear gain. */
#define USUAL_PAIRS 12

bool duel_is_automatic(const struct search *search)
{
	return !search->settings->repeat && search->settings->goal != GOAL_NONE;
}

bool duel_scores_repeat(const struct search *search)
{
	const struct run *run = search->run;
	const struct candidate *best = run_last_accepted(run);
	const struct round *base = run_find_round(run, 0);

	return run->noisy != SAID_YES && search->settings->repeat != 1 &&
	       ((best && best->samples.candidate.nr) || (base && base->samples.candidate.nr > 1));
}

static struct entrant enter(const struct run *run, const struct candidate *candidate, int repeat)
{
	if (!candidate)
		return (struct entrant){ run->base, .repeat = repeat };
	return (struct entrant){ candidate->commit, candidate->findings.own_checks, repeat };
}

/* Each measurement has its own files in the ledger, such as "2.3/best-7-evaluator". */
static int count_taken(const struct activity *activity)
{
	int most = 0;

	list_for_each(turn, &activity->turns) {
		const char *name = strchrnul(turn->file ?: "", '/');
		const char *number = after_prefix(name, "/sample-") ?: after_prefix(name, "/best-");

		if (number)
			most = MAX(most, (int)MIN(strtol(number, NULL, 10), INT_MAX / 2));
	}
	return most;
}

static void measure(struct search *search, int repeat, int rival_repeat)
{
	struct duel *duel = &search->duel;
	struct candidate *owner = duel->job == JOB_VALIDATE ? NULL : duel->candidate;
	struct step *step = search_start(search, duel->job, owner, &duel->candidate->commit);

	if (owner)
		owner->state = CANDIDATE_CONFIRMING;
	step->subject = enter(search->run, duel->candidate, repeat);
	step->rival = enter(search->run, duel->rival, rival_repeat);
	step->shuffled = duel->method == DUEL_SEQUENTIAL;
	step->taken = count_taken(owner ? &owner->activity : &search->round->activity);
}

static void measure_pairs(struct search *search)
{
	int pairs = search->plan.many_machines ? PAIRS_ELSEWHERE : PAIRS_HERE;

	search->duel.method = DUEL_SEQUENTIAL;
	measure(search, pairs, pairs);
}

void duel_begin(struct search *search, int repeat, int rival_repeat)
{
	struct duel *duel = &search->duel;

	samples_release(duel->samples);
	if (search->settings->repeat) {
		duel->method = DUEL_FIXED;
		measure(search, search->settings->repeat, search->settings->repeat);
	} else if (search->run->noisy == SAID_YES && duel->job != JOB_VALIDATE) {
		measure_pairs(search);
	} else {
		duel->method = DUEL_REPEAT;
		measure(search, repeat, rival_repeat);
	}
}

int search_measurements_to_confirm(const struct search *search)
{
	int repeat = search->settings->repeat;

	if (repeat)
		return repeat > 1 ? 2 * repeat : 0;
	if (search->run->noisy == SAID_YES)
		return 2 * USUAL_PAIRS;
	return run_last_accepted(search->run) ? 1 : 1 + 2 * FIRST_GAIN_EXTRA;
}

static bool repeats(struct score *score, const struct series *series)
{
	if (!score->known && series->nr)
		*score = score_of(series->v[0]);
	return series_is_all(series, score->value);
}

/*
 * Until noise is first taken for a gain, every test of mere noise has failed, so only failures
 * use the run's risk up. Half of it is spread over all tests that can fail. The other half goes
 * to the first few, when real gains are likeliest; 1/2 + 1/6 + 1/12 and so on add up to 1.
 */
static double risk(const struct search *search)
{
	/* In the steady schedule, even a single candidate can be tested as it is and merged. */
	int finalists = search->plan.steady ? FINALISTS_MAX
					    : MIN(search->settings->branches, FINALISTS_MAX);
	double failed = search->failed_duels;

	if (search->duel.job == JOB_VALIDATE)
		return NOISE_RISK;
	return NOISE_RISK / 2 *
	       (1.0 / search->run->rounds_planned / finalists + 1 / (failed + 1) / (failed + 2));
}

/* A first score won by being the luckiest of its round, so only the fresh ones count. */
static enum noise_answer decide(struct search *search)
{
	struct duel *duel = &search->duel;
	const struct samples *samples = duel->samples;
	struct score (*middle)(const struct series *) =
		duel->method == DUEL_FIXED ? series_mean : series_median;

	if (duel->method != DUEL_REPEAT) {
		duel->scores[0] = middle(&samples->candidate);
		duel->scores[1] = middle(&samples->best);
		if (!samples->best.nr || samples->candidate.nr != samples->best.nr)
			return NOISE_NO_GAIN;
		return duel->method == DUEL_FIXED
			       ? noise_test_fixed(samples, search->settings)
			       : noise_test_sequential(samples, risk(search), search->settings);
	}
	if (repeats(&duel->scores[0], &samples->candidate) &&
	    repeats(&duel->scores[1], &samples->best))
		return rank_beats(duel->scores[0], duel->scores[1], search->settings)
			       ? NOISE_GAIN
			       : NOISE_NO_GAIN;
	if (duel->job != JOB_VALIDATE)
		search->run->noisy = SAID_YES;
	samples_release(duel->samples);
	return NOISE_UNDECIDED;
}

void duel_measured(struct search *search, struct result *result)
{
	struct duel *duel = &search->duel;
	enum noise_answer answer = NOISE_NO_GAIN;

	duel->candidate->state = CANDIDATE_IDLE;
	samples_append(duel->samples, &result->samples);
	if (result_passed(result))
		answer = decide(search);
	if (answer == NOISE_UNDECIDED) {
		measure_pairs(search);
		return;
	}
	search->failed_duels += answer != NOISE_GAIN && duel->method == DUEL_SEQUENTIAL;
	duel->done(search, result, answer == NOISE_GAIN);
	search_note(search, duel->candidate);
}

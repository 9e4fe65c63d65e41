#include "git-agent/search/noise.h"
#include "git-agent/search/rank.h"

/* The chance that noise passes one finalist's test; a round's is FINALISTS_MAX times that. */
#define FALSE_PROMOTION 0.015

static double variance(const struct series *series)
{
	double mean = series_mean(series).value, squares = 0;

	for (size_t i = 0; i < series->nr; i++)
		squares += (series->v[i] - mean) * (series->v[i] - mean);
	return squares / (double)(series->nr - 1);
}

/* The chance of Student's t being above `t`. For even degrees of freedom it is a finite sum. */
static double t_tail(double t, size_t freedom)
{
	double angle = atan(t / sqrt((double)freedom)), term = 1, sum = 1;

	for (size_t i = 2; i < freedom; i += 2) {
		term *= cos(angle) * cos(angle) * (double)(i - 1) / (double)i;
		sum += term;
	}
	return (1 - sin(angle) * sum) / 2;
}

static bool means_differ(const struct samples *samples, const struct search_settings *settings)
{
	double ours = series_mean(&samples->candidate).value,
	       best = series_mean(&samples->best).value, error;
	size_t nr = samples->candidate.nr;

	assert(nr && nr == samples->best.nr);
	if (!rank_gains_enough(ours, best, settings))
		return false;
	if (nr < 2)
		return true;
	error = sqrt((variance(&samples->candidate) + variance(&samples->best)) / (double)nr);
	return error == 0 ||
	       t_tail(score_gain(ours, best, settings->goal) / error, 2 * nr - 2) < FALSE_PROMOTION;
}

enum noise_answer noise_test_fixed(const struct samples *samples,
				   const struct search_settings *settings)
{
	return means_differ(samples, settings) ? NOISE_GAIN : NOISE_NO_GAIN;
}

/*
 * The sequential test is a series of bets on which of a pair is better. With no gain that is a
 * fair coin, so by Ville's inequality a stake of 1 ever reaches 1/risk with a chance below risk.
 * The stake is split among several guesses at how often the candidate wins.
 */
static const struct bet {
	double stake, wins;
} bets[] = { { 0.4, 0.97 }, { 0.3, 0.85 }, { 0.3, 0.72 } };

#define PAIRS_MAX 60
/* It gives up when the stake falls behind a pace that a gain of one standard deviation beats. */
#define GIVE_UP_BELOW 0.15
#define PACE 1.1
/* A tie says nothing, but a long run of them must end the test. */
#define TIE_KEEPS 0.8

enum noise_answer noise_test_sequential(const struct samples *samples, double risk,
					const struct search_settings *settings)
{
	double wins = 0, losses = 0, ties = 0, wealth = 0;

	assert(samples->candidate.nr == samples->best.nr);
	for (size_t i = 0; i < samples->best.nr; i++) {
		double gain =
			score_gain(samples->candidate.v[i], samples->best.v[i], settings->goal);

		wins += gain > 0;
		losses += gain < 0;
		ties += gain == 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(bets); i++)
		wealth += bets[i].stake * pow(2 * bets[i].wins, wins) *
			  pow(2 * (1 - bets[i].wins), losses);
	if (wealth >= 1 / risk)
		return rank_gains_enough(series_median(&samples->candidate).value,
					 series_median(&samples->best).value, settings)
			       ? NOISE_GAIN
			       : NOISE_NO_GAIN;
	return wealth * pow(TIE_KEEPS, ties) < GIVE_UP_BELOW * pow(PACE, wins + losses) ||
			       samples->best.nr >= PAIRS_MAX
		       ? NOISE_NO_GAIN
		       : NOISE_UNDECIDED;
}

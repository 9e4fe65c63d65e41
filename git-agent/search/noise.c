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

bool noise_confirms(const struct samples *samples, const struct search_settings *settings)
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

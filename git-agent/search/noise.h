/* Telling a gain from noise, given measurements of a candidate and of the best in pairs. */
#pragma once

#include "git-agent/config/settings.h"

/* How many of a round's best are measured again, one after another, until one holds up. */
#define FINALISTS_MAX 2

/* The chance that noise alone is taken for a gain, anywhere in a run. */
#define NOISE_RISK 0.03

enum noise_answer {
	NOISE_UNDECIDED,
	NOISE_GAIN,
	NOISE_NO_GAIN,
};

/*
 * For a number of pairs that was fixed beforehand: Student's t-test on the means. A single
 * pair cannot show noise, and is believed.
 */
enum noise_answer noise_test_fixed(const struct samples *samples,
				   const struct search_settings *settings);

/*
 * To be asked again as pairs come in, each taken in a random order. Whatever the noise is like,
 * and however often it is asked, it finds a gain that is not there with a chance below `risk`.
 */
enum noise_answer noise_test_sequential(const struct samples *samples, double risk,
					const struct search_settings *settings);

/* Telling a gain from noise. */
#pragma once

#include "git-agent/search/rank.h"

/* How many of a round's best are measured again, one after another, until one holds up. */
#define FINALISTS_MAX 2

/*
 * Whether equally many fresh measurements of a candidate and of the best show a gain that
 * is large enough and stands clear of their noise. A single pair cannot show noise, and is
 * believed.
 */
bool noise_confirms(const struct samples *samples, const struct search_settings *settings);

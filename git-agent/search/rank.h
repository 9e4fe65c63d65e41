/* Which candidate is better. The search decides by this, and `show` and the reports list by it. */
#pragma once

#include "git-agent/config/settings.h"
#include "git-agent/model/run.h"

/*
 * Gives the run's candidates from the index `from` on, best first: the run's result, then
 * those that passed their gates, then the unproven; each by score, by the smaller diff, and by age.
 * The candidates are lent, so release only the list.
 */
void rank_candidates(struct candidates *out, const struct run *run, size_t from);
void candidates_release(struct candidates *ranking);

/* Whether `value` is better than `best` by at least the least gain that counts. */
bool rank_gains_enough(double value, double best, const struct search_settings *settings);

/* Whether a candidate that passed its gates with `score` may take the place of the best so far. */
bool rank_beats(struct score score, struct score best, const struct search_settings *settings);

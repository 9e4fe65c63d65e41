#include "git-agent/search/rank.h"

/* So that 1.1 beats 1.0 by a least gain of 0.1, although binary fractions say otherwise. */
#define ROUNDING 1e-9
/* What no score counts as, where one may be left out. */
#define FULL_MARKS 1

/* In each of these, less is better. */
struct standing {
	int tier;
	double cost, size;
	size_t index;
};

static int tier_of(const struct run *run, const struct candidate *candidate)
{
	if (oid_equal(&candidate->commit, &run->commit) && candidate_has_won(run, candidate))
		return 0;
	if (candidate->outcome.verdict == VERDICT_UNPROVEN)
		return 2;
	return candidate->state == CANDIDATE_PASSED ||
			       verdict_passed_gates(candidate->outcome.verdict)
		       ? 1
		       : 3;
}

static struct standing standing_of(const struct run *run, size_t index, enum goal goal,
				   bool per_round)
{
	const struct candidate *candidate = run->candidates.v[index];
	struct standing standing = { tier_of(run, candidate), INFINITY, .index = index };

	if (goal != GOAL_NONE && candidate->score.known)
		standing.cost = -score_gain(candidate->score.value, 0, goal);
	else if (per_round)
		standing.cost = -FULL_MARKS;
	if (per_round)
		return standing;
	/* A change whose lines were not counted is larger than any whose lines were. */
	standing.size = candidate->insertions.known ? (double)candidate->insertions.value +
							      (double)candidate->deletions.value
						    : 1e15 + (double)candidate->files.nr;
	return standing;
}

static int by_standing(const void *left, const void *right)
{
	const struct standing *a = left, *b = right;

	if (a->tier != b->tier)
		return a->tier - b->tier;
	if (a->cost != b->cost)
		return a->cost < b->cost ? -1 : 1;
	if (a->size != b->size)
		return a->size < b->size ? -1 : 1;
	return (a->index > b->index) - (a->index < b->index);
}

void rank_candidates(struct candidates *out, const struct run *run, size_t from)
{
	size_t nr = run->candidates.nr - from;
	AUTO_FREE struct standing *standings = xcalloc(nr + 1, sizeof(*standings));
	enum goal goal = run_goal(run);
	bool per_round = json_get_bool(run->config, "search.score_per_round", false);

	assert(from <= run->candidates.nr);
	for (size_t i = 0; i < nr; i++)
		standings[i] = standing_of(run, from + i, goal, per_round);
	qsort(standings, nr, sizeof(*standings), by_standing);
	for (size_t i = 0; i < nr; i++)
		list_append(out, run->candidates.v[standings[i].index]);
}

void candidates_release(struct candidates *ranking)
{
	free(ranking->v);
	*ranking = (struct candidates){};
}

bool rank_gains_enough(double value, double best, const struct search_settings *settings)
{
	double gain = score_gain(value, best, settings->goal);
	double least = settings->min_gain * (settings->min_gain_relative ? fabs(best) : 1);

	return gain > 0 && gain >= least * (1 - ROUNDING);
}

bool rank_beats(struct score score, struct score best, const struct search_settings *settings)
{
	if (settings->goal == GOAL_NONE)
		return true;
	if (!best.known)
		return score.known || settings->score_per_round;
	return score.known && rank_gains_enough(score.value, best.value, settings);
}

/*
 * Candidates that did not start from the best, because that has moved on or because they explored.
 * If one has gained on its start, its change is merged onto the best. If that gives less than it
 * scores alone, its tree is put there as it is. Each such copy is a candidate of its own, so every
 * winner is one commit on the one before.
 */
#include "git-agent/search/state.h"

/* Where its executor began. With no goal, the attempts that it went on from are its change too. */
static const struct oid *start_of(const struct search *search, const struct candidate *candidate)
{
	const struct candidate *before;

	if (search->settings->goal == GOAL_NONE)
		return &candidate->parent;
	while (candidate->source != SOURCE_EXECUTOR &&
	       (before = candidate_before(search->run, candidate)))
		candidate = before;
	return candidate_start(search->run, candidate);
}

static struct score start_score(const struct search *search, const struct candidate *candidate)
{
	const struct run *run = search->run;
	const struct oid *start = start_of(search, candidate);

	if (search->settings->score_per_round)
		return (struct score){};
	if (oid_equal(start, run_tip(run)))
		return run->score;
	for (size_t i = run->candidates.nr; i--;)
		if (oid_equal(&run->candidates.v[i]->commit, start))
			return run->candidates.v[i]->score;
	return run->base_score;
}

void merges_rank(struct candidates *out, struct search *search)
{
	const struct candidates *all = &search->run->candidates;

	while (search->first < all->nr && all->v[search->first]->state == CANDIDATE_IDLE)
		search->first++;
	for (size_t i = search->first; i < all->nr; i++) {
		struct candidate *candidate = all->v[i];
		struct score start;
		size_t at = out->nr;

		if (candidate->state != CANDIDATE_PASSED)
			continue;
		start = start_score(search, candidate);
		candidate->gain =
			score_gain(candidate->score.value, start.value, search->settings->goal);
		list_append(out, candidate);
		for (; at && out->v[at - 1]->gain < candidate->gain; at--)
			out->v[at] = out->v[at - 1];
		out->v[at] = candidate;
	}
}

void merges_take(struct search *search, struct candidate *copy)
{
	struct contest *contest = &search->contest;
	struct candidates *ranking = &contest->ranking;

	list_append(ranking, copy);
	for (size_t at = ranking->nr - 1; at > contest->next; at--)
		ranking->v[at] = ranking->v[at - 1];
	ranking->v[contest->next] = copy;
	contest->merging.copy = copy;
}

static bool overtakes(const struct search *search, const struct candidate *candidate)
{
	return search->settings->goal != GOAL_NONE && search->contest.bar.known &&
	       rank_beats(candidate->score, search->contest.bar, search->settings);
}

/* Always true, for its callers' sake. */
static bool outrank(struct candidate *candidate, char *reason)
{
	candidate->state = CANDIDATE_IDLE;
	outcome_set(&candidate->outcome, VERDICT_OUTRANKED, "%s", reason);
	free(reason);
	return true;
}

static char *explain(const struct search *search, const struct merging *merging)
{
	const char *best = run_winner(search->run) ? run_winner(search->run)->id : "the base";

	if (merging->copy)
		return xasprintf("%s as %s",
				 merging->tried_tree ? "it was set against the best"
						     : "it was merged onto the best",
				 merging->copy->id);
	if (merging->tried_change)
		return xasprintf("its change conflicts with %s, or is there already", best);
	return xasprintf("it did not start from %s, and was not merged", best);
}

bool merges_divert(struct search *search, struct candidate *candidate)
{
	struct merging *merging = &search->contest.merging;
	const struct run *run = search->run;
	const struct oid *start = start_of(search, candidate);
	bool current = candidate_is_current(run, candidate), gains, may_copy, holds_alone;

	if (candidate->outcome.verdict == VERDICT_UNPROVEN)
		return false;
	if (candidate == merging->copy) {
		const struct candidate *original = merging->original;

		return overtakes(search, original) && overtakes(search, candidate) &&
		       score_gain(original->score.value, candidate->score.value,
				  search->settings->goal) > 0 &&
		       outrank(candidate, xasprintf("%s scores better alone", original->id));
	}
	if (current && (search->settings->goal == GOAL_NONE || oid_equal(start, run_tip(run))))
		return false;
	if (merging->original != candidate)
		*merging = (struct merging){ candidate };
	gains = rank_beats(candidate->score, start_score(search, candidate), search->settings);
	may_copy = !search_is_ending(search) && search->contest.finalists_nr < FINALISTS_MAX &&
		   oid_equal(run_base_of(run, candidate), &run->base);
	if (gains && may_copy && !merging->tried_change) {
		merging->tried_change = true;
		search_copy(search, candidate, SOURCE_MERGE, run_tip(run))->since = *start;
		return true;
	}
	holds_alone = overtakes(search, candidate) && !merging->tried_tree &&
		      !(merging->copy && candidate_is_accepted(merging->copy));
	if (holds_alone && current)
		return false;
	if (holds_alone && may_copy) {
		merging->tried_tree = true;
		search_copy(search, candidate, SOURCE_MERGE, run_tip(run));
		return true;
	}
	if (!gains && !rank_beats(candidate->score, search->contest.bar, search->settings))
		return false;
	return outrank(candidate, explain(search, merging));
}

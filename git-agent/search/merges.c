/*
 * Candidates that did not start from the best, because that has moved on or because they explored.
 * If one has gained on its start, its change is merged onto the best. If that gives less than it
 * scores alone, its tree is put there as it is. Each such copy is a candidate of its own, so every
 * winner is one commit on the one before.
 */
#include "git-agent/search/state.h"

/* So many merges are made in advance. If one does not win, those after it are made again. */
#define MERGES_AHEAD 2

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

void merges_take(struct search *search, struct candidate *original, struct candidate *copy)
{
	struct candidates *ranking = &search->contest.ranking;
	size_t at = ranking->nr;

	list_append(ranking, copy);
	do
		ranking->v[at] = ranking->v[at - 1];
	while (ranking->v[at--] != original);
	ranking->v[at] = copy;
	original->merging.copy = copy;
	copy->merging.original = original;
}

static bool overtakes(const struct search *search, const struct candidate *candidate)
{
	return search->settings->goal != GOAL_NONE && search->contest.bar.known &&
	       rank_beats(candidate->score, search->contest.bar, search->settings);
}

static bool has_gained(const struct search *search, const struct candidate *candidate)
{
	return candidate->outcome.verdict == VERDICT_PENDING &&
	       rank_beats(candidate->score, start_score(search, candidate), search->settings);
}

static bool may_copy(const struct search *search, const struct candidate *candidate)
{
	return !search_is_ending(search) && search->contest.finalists_nr < FINALISTS_MAX &&
	       oid_equal(run_base_of(search->run, candidate), &search->run->base);
}

/* False if that has been tried, or is not worth it. */
static bool try_change(struct search *search, struct candidate *candidate, const struct oid *onto)
{
	if (candidate->merging.tried_change || !may_copy(search, candidate) ||
	    !has_gained(search, candidate))
		return false;
	candidate->merging.tried_change = true;
	search_copy(search, candidate, SOURCE_MERGE, onto)->since = *start_of(search, candidate);
	return true;
}

/* Where scores repeat exactly, most merges win, and so does nearly all that is measured again. */
static bool may_win(const struct candidate *candidate, const struct search *search,
		    struct score *bar)
{
	if (candidate->state == CANDIDATE_EVALUATING)
		return true;
	if (candidate->outcome.verdict != VERDICT_PENDING ||
	    !rank_beats(candidate->score, *bar, search->settings))
		return false;
	*bar = candidate->score;
	return true;
}

bool merges_look_ahead(struct search *search)
{
	const struct contest *contest = &search->contest;
	const struct oid *head = run_tip(search->run);
	struct score bar = contest->bar;
	int ahead = 0;

	if (!bar.known || !duel_scores_repeat(search))
		return false;
	for (size_t i = contest->next; i < contest->ranking.nr && ahead <= MERGES_AHEAD; i++) {
		struct candidate *next = contest->ranking.v[i];

		if (i > contest->next && !next->merging.original &&
		    !oid_equal(start_of(search, next), head)) {
			if (try_change(search, next, head))
				return true;
			continue;
		}
		if (!oid_equal(&next->parent, head) || !may_win(next, search, &bar))
			return false;
		head = &next->commit;
		ahead++;
	}
	return false;
}

static void outrank(struct candidate *candidate, const char *how, const char *other)
{
	candidate->state = CANDIDATE_IDLE;
	outcome_set(&candidate->outcome, VERDICT_OUTRANKED, "%s %s", how, other);
}

static bool divert_copy(struct search *search, struct candidate *copy)
{
	struct candidate *original = copy->merging.original;

	if (!candidate_is_current(search->run, copy)) {
		original->merging.tried_change = false;
		outrank(copy, "what it was merged onto did not win; it stood for", original->id);
	} else if (overtakes(search, copy) && score_gain(original->score.value, copy->score.value,
							 search->settings->goal) > 0) {
		outrank(copy, "it scores worse than the unmerged", original->id);
	}
	return copy->state == CANDIDATE_IDLE;
}

static void give_way(const struct search *search, struct candidate *candidate)
{
	const struct merging *merging = &candidate->merging;
	const struct candidate *best = run_winner(search->run);

	/* If the run is resumed, that takes it up again. */
	if (search_is_halted(search) && !(merging->copy && candidate_is_accepted(merging->copy))) {
		candidate->state = CANDIDATE_IDLE;
		search_explain_halt(&candidate->outcome, search);
	} else if (merging->copy) {
		outrank(candidate,
			merging->tried_tree ? "it was set against the best as"
					    : "it was merged onto the best as",
			merging->copy->id);
	} else {
		outrank(candidate,
			merging->tried_change ? "its change conflicts with, or is already in,"
					      : "it was not merged onto",
			best ? best->id : "the base");
	}
}

bool merges_divert(struct search *search, struct candidate *candidate)
{
	struct merging *merging = &candidate->merging;
	const struct oid *tip = run_tip(search->run);
	bool current = candidate_is_current(search->run, candidate), holds_alone;

	if (candidate->outcome.verdict == VERDICT_UNPROVEN)
		return false;
	if (merging->original)
		return divert_copy(search, candidate);
	if (current &&
	    (search->settings->goal == GOAL_NONE || oid_equal(start_of(search, candidate), tip)))
		return false;
	if (try_change(search, candidate, tip))
		return true;
	holds_alone = overtakes(search, candidate) && !merging->tried_tree &&
		      !(merging->copy && candidate_is_accepted(merging->copy));
	if (holds_alone && current)
		return false;
	if (holds_alone && may_copy(search, candidate)) {
		merging->tried_tree = true;
		search_copy(search, candidate, SOURCE_MERGE, tip);
		return true;
	}
	if (!has_gained(search, candidate) &&
	    !rank_beats(candidate->score, search->contest.bar, search->settings))
		return false;
	give_way(search, candidate);
	return true;
}

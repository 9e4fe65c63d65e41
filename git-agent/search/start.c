/* Whose files an executor starts with, where those are not the best's. */
#include "git-agent/search/state.h"

/* Exploring starts from one of this many scores, with a chance that grows over so many rounds. */
#define ELITE 8
#define EXPLORE_ROUNDS 6
#define EXPLORE_MOST 0.75
/* At the end, so many wins can be taken back. */
#define WINNERS_KEPT 16

/* Of the last round before this one: its winner, or else the attempt with this number. */
static const struct candidate *last_attempt(const struct search *search, int number)
{
	const struct run *run = search->run;
	const struct candidate *last = search->first ? run->candidates.v[search->first - 1] : NULL;
	const struct candidate *found = last;

	for (size_t i = search->first; i-- && run->candidates.v[i]->round == last->round;) {
		if (candidate_has_won(run, run->candidates.v[i]))
			return run->candidates.v[i];
		if (candidate_number(run->candidates.v[i]) == number)
			found = run->candidates.v[i];
	}
	return found;
}

void start_as_planned(struct search *search, struct candidate *candidate)
{
	const struct sequel *sequel = &search->plan.sequel;
	const struct candidate *from =
		sequel->from
			?: sequel->goes_on ? last_attempt(search, candidate_number(candidate))
					   : NULL;

	if (from)
		candidate_go_on(candidate, search->run, from);
}

/* Going back to work from before a person's commits or a new base would undo those. */
static size_t first_since_branch(const struct run *run)
{
	size_t first = run->candidates.nr;

	while (first && !candidate_is_branch(run->candidates.v[first - 1]))
		first--;
	return first;
}

static bool is_sound(const struct run *run, const struct candidate *candidate)
{
	return candidate->score.known && verdict_passed_gates(candidate->outcome.verdict) &&
	       candidate_has_commit(candidate) &&
	       oid_equal(run_base_of(run, candidate), &run->base);
}

/* The newest candidate with each of the best scores, best first. Gives how many there are. */
static size_t list_elite(struct candidate **elite, const struct search *search)
{
	const struct run *run = search->run;
	const struct candidate *best = run_winner(run);
	size_t nr = 0, first = first_since_branch(run);

	for (size_t i = run->candidates.nr; i-- > first;) {
		struct candidate *candidate = run->candidates.v[i];
		double gain = 1;
		size_t at = nr;

		/* One that has changed more checks than the best may owe its score to that. */
		if (!is_sound(run, candidate) ||
		    candidate->findings.checks.nr > (best ? best->findings.checks.nr : 0))
			continue;
		while (at && (gain = score_gain(candidate->score.value, elite[at - 1]->score.value,
						search->settings->goal)) > 0)
			at--;
		if (gain == 0 || at == ELITE)
			continue;
		nr = MIN(nr + 1, ELITE);
		for (size_t later = nr - 1; later > at; later--)
			elite[later] = elite[later - 1];
		elite[at] = candidate;
	}
	return nr;
}

/* Where scores repeat exactly, a lane need not wait for the contest to build on a better one. */
static const struct candidate *find_heir(const struct search *search)
{
	const struct candidates *all = &search->run->candidates;
	const struct candidate *heir = NULL;

	for (size_t i = search->first; i < all->nr; i++) {
		const struct candidate *candidate = all->v[i];

		if ((candidate->state == CANDIDATE_PASSED ||
		     candidate->state == CANDIDATE_CONFIRMING) &&
		    candidate->outcome.verdict == VERDICT_PENDING &&
		    oid_equal(run_base_of(search->run, candidate), &search->run->base) &&
		    rank_beats(candidate->score, heir ? heir->score : search->run->score,
			       search->settings))
			heir = candidate;
	}
	return heir && duel_scores_repeat(search) ? heir : NULL;
}

void start_in_lane(struct search *search, struct candidate *candidate, int since_gain)
{
	double chance = (double)since_gain / (EXPLORE_ROUNDS * search->settings->branches);
	struct candidate *elite[ELITE];
	const struct candidate *from;
	size_t nr;

	if ((from = find_heir(search))) {
		candidate->parent = from->commit;
		return;
	}
	if (search->settings->goal == GOAL_NONE || !search->run->score.known ||
	    search->settings->score_per_round ||
	    erand48(search->plan.seed) >= MIN(chance, EXPLORE_MOST) ||
	    !(nr = list_elite(elite, search)))
		return;
	from = elite[nrand48(search->plan.seed) % nr];
	if (!oid_equal(&from->commit, run_tip(search->run)))
		candidate_go_on(candidate, search->run, from);
}

size_t search_mark_wanted(struct search *search)
{
	const struct run *run = search->run;
	struct candidate *elite[ELITE], *from;
	int winners = 0;

	/* With no goal, each attempt goes on from all before it. */
	if (!search->proposed || search->settings->goal == GOAL_NONE)
		return 0;
	trial_forget_trees(search);
	for (size_t i = list_elite(elite, search); i--;)
		elite[i]->wanted = true;
	for (int i = 0; search->lanes.v && i < search->settings->branches; i++)
		if (search->lanes.v[i].candidate)
			search->lanes.v[i].candidate->wanted = true;
	for (size_t i = run->candidates.nr; i--;) {
		struct candidate *candidate = run->candidates.v[i];

		if (i >= search->first && candidate->from &&
		    (from = run_find_candidate(run, candidate->from)))
			from->wanted = true;
		if (i < search->first && candidate_has_won(run, candidate) &&
		    winners++ < WINNERS_KEPT)
			candidate->wanted = true;
		candidate->wanted |=
			candidate_is_branch(candidate) || candidate == search->plan.sequel.from ||
			(candidate->outcome.verdict == VERDICT_UNPROVEN && !run_has_result(run));
	}
	return search->first;
}

/* Its executor had finished, and a signal, the time or the budget kept it from being judged. */
static bool was_cut_short(const struct candidate *candidate)
{
	enum verdict verdict = candidate->outcome.verdict;
	bool finished = candidate->source == SOURCE_ATTEMPT && verdict == VERDICT_INTERRUPTED;

	list_for_each(turn, &candidate->activity.turns)
		if (text_equal(turn->role, role_name(ROLE_EXECUTOR)))
			finished = !turn->exit;
	return finished && candidate_has_commit(candidate) &&
	       (verdict == VERDICT_INTERRUPTED || verdict == VERDICT_LIMIT);
}

static bool was_copied(const struct run *run, size_t index)
{
	for (size_t i = index + 1; i < run->candidates.nr; i++)
		if (run->candidates.v[i]->source == SOURCE_ATTEMPT &&
		    text_equal(run->candidates.v[i]->from, run->candidates.v[index]->id))
			return true;
	return false;
}

/* With no goal, the next executor goes on from that work instead. */
void start_unjudged(struct search *search)
{
	const struct run *run = search->run;

	if (search->settings->goal == GOAL_NONE || search->settings->score_per_round)
		return;
	for (size_t i = first_since_branch(run); i < run->candidates.nr; i++) {
		struct candidate *candidate = run->candidates.v[i];

		if (was_cut_short(candidate) &&
		    oid_equal(run_base_of(run, candidate), &run->base) && !was_copied(run, i) &&
		    (search->plan.steady || candidate_is_current(run, candidate)))
			search_copy(search, candidate, SOURCE_ATTEMPT, &candidate->parent);
	}
}

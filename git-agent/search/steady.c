/*
 * The steady schedule: each of k lanes starts a new candidate as soon as its last has been
 * evaluated. Those that passed wait for the contest, which takes one at a time, so that the best
 * stays the same while a candidate is merged onto it or measured against it.
 *
 * Candidate N.L belongs to round N in the record. But a round is finished by any k candidates.
 */
#include "git-agent/search/state.h"

/* The lanes rest while so many rounds of candidates wait for their verdict. */
#define WAITING_ROUNDS 3

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `lane` */
#define lanes_for_each(lane, search)                \
	for (struct lane *lane = (search)->lanes.v; \
	     lane < (search)->lanes.v + (search)->settings->branches; lane++)
/* NOLINTEND(bugprone-macro-parentheses) */

static int count_since_gain(const struct run *run)
{
	int count = 0;

	for (size_t i = run->candidates.nr; i-- && !candidate_has_won(run, run->candidates.v[i]);)
		count += run->candidates.v[i]->source == SOURCE_EXECUTOR;
	return count;
}

void steady_begin(struct search *search)
{
	struct run *run = search->run;
	int k = search->settings->branches;
	int64_t left = (int64_t)k * (run->rounds_planned - run_finished_rounds(run));

	run->part_round = MAX(0, MIN(run->part_round, k - 1));
	search->lanes = (struct lanes){
		.v = xcalloc(k, sizeof(struct lane)),
		.first_round = search->round->number,
		.left = (int)MIN(left - run->part_round, INT_MAX),
		.width = search->settings->jobs,
		.since_gain = count_since_gain(run),
		.best = run_winner(run),
	};
	search_note_round(search, search->round);
}

/* Lanes come to each number in turn, so a round that is missing is the next. */
static struct round *reach_round(struct search *search, int number)
{
	struct round *round = run_find_round(search->run, number);

	if (!round)
		search_note_round(search, round = run_add_round(search->run, number));
	return round;
}

static void close_round(struct search *search)
{
	struct lanes *lanes = &search->lanes;
	struct round *closed = search->round;

	course_close_round(search, lanes->finished);
	search->run->part_round = lanes->finished = 0;
	lanes->played = lanes->contest_due = true;
	lanes->goal_due = closed;
	search_note_round(search, closed);
	if (run_finished_rounds(search->run) >= search->run->rounds_planned || search->stop)
		return;
	search->round = reach_round(search, closed->number + 1);
	if (search->plan.observes)
		lanes->observation_due = search->round;
	if (course_needs_strategy(search))
		lanes->strategy_due = search->round;
}

static void finish(struct search *search, struct lane *lane)
{
	struct lanes *lanes = &search->lanes;
	const struct candidate *candidate = lane->candidate;

	lane->working = false;
	lane->failing = candidate->outcome.verdict == VERDICT_ROLE_ERROR &&
			!candidate_has_commit(candidate);
	if (!lane->throttled)
		lanes->width = MIN(lanes->width + 1, search->settings->jobs);
	if (search_is_ending(search))
		return;
	lanes->since_gain++;
	lanes->finished++;
	if (++search->run->part_round == search->settings->branches)
		close_round(search);
	else
		search_note_round(search, search->round);
}

static bool tend_lanes(struct search *search)
{
	lanes_for_each(lane, search)
	{
		enum candidate_state state =
			lane->working ? lane->candidate->state : CANDIDATE_PROPOSING;

		if (state == CANDIDATE_SCREENED)
			cascade_sift(search, lane->candidate);
		else if (state == CANDIDATE_IDLE || state == CANDIDATE_PASSED)
			finish(search, lane);
		else
			continue;
		return true;
	}
	return false;
}

void search_throttled(struct search *search, const struct candidate *candidate)
{
	struct lanes *lanes = &search->lanes;

	if (search->phase != PHASE_LANES)
		return;
	lanes_for_each(lane, search)
	{
		if (lane->working && lane->candidate == candidate && !lane->throttled) {
			lane->throttled = true;
			lanes->width = MAX(lanes->width - 1, 1);
		}
	}
}

static bool take_gain(struct search *search)
{
	struct lanes *lanes = &search->lanes;
	const struct run *run = search->run;
	enum stop success;

	if (!run_has_result(run) || (lanes->best && oid_equal(&lanes->best->commit, &run->commit)))
		return false;
	lanes->best = run_winner(run);
	lanes->since_gain = 0;
	lanes->goal_unasked = search->plan.has_goal_evaluator;
	search_save(search);
	search_note_round(search, run_find_round(run, lanes->best->round));
	if (run->score.known)
		search_say(search, "%s accepted, score %g", lanes->best->id, run->score.value);
	else
		search_say(search, "%s accepted", lanes->best->id);
	if (!search_is_halted(search) && (success = course_find_success(search, true)))
		search->stop = success;
	return true;
}

/* Nothing that is under way is needed any more. */
static bool call_off(struct search *search)
{
	if (search->lanes.called_off || (search->stop != STOP_TARGET && search->stop != STOP_GOAL))
		return false;
	search->lanes.called_off = true;
	search_cancel(search);
	return true;
}

static bool may_start(const struct search *search)
{
	const struct lanes *lanes = &search->lanes;
	int64_t patience = (int64_t)search->settings->stall * search->settings->branches;

	return lanes->left > 0 && !search->stop &&
	       !(patience && lanes->played && lanes->since_gain >= patience);
}

/* Where scores vary, most would-be gains are luck, so only a round's most promising are measured.
 */
static bool open_contest(struct search *search)
{
	const struct contest *contest = &search->contest;
	bool waits = search->run->noisy == SAID_YES && !search->lanes.contest_due &&
		     (search->jobs || may_start(search));

	if (contest->next < contest->ranking.nr || waits)
		return false;
	search->lanes.contest_due = false;
	contest_begin(search);
	return contest->ranking.nr;
}

/* The round's own jobs run beside the lanes, one at a time. */
static bool start_round_job(struct search *search)
{
	struct lanes *lanes = &search->lanes;
	bool last_chance = !search->jobs && !may_start(search);

	if (search->round_job.round || search->stop)
		return false;
	if (lanes->goal_unasked && (lanes->goal_due || last_chance)) {
		lanes->goal_unasked = false;
		search_start_for(search, JOB_GOAL_EVALUATOR,
				 steal(lanes->goal_due) ?: search->round);
	} else if (lanes->observation_due && may_start(search)) {
		search_start_for(search, JOB_OBSERVE, steal(lanes->observation_due));
	} else if (lanes->strategy_due && may_start(search)) {
		search_start_for(search, JOB_STRATEGIST, steal(lanes->strategy_due));
	}
	lanes->goal_due = NULL;
	return search->round_job.round;
}

static int next_round(const struct search *search, const struct lane *lane)
{
	return lane->candidate ? lane->candidate->round + 1 : search->lanes.first_round;
}

/*
 * The free lane that is furthest behind. One whose executor fails at once, as with a bad key,
 * would use up the whole run, so it may not overtake those that work.
 */
static struct lane *choose_lane(const struct search *search)
{
	struct lane *chosen = NULL;
	int lead = 0;

	lanes_for_each(lane, search) if (!lane->failing) lead = MAX(lead, next_round(search, lane));
	lanes_for_each(lane, search)
	{
		int round = next_round(search, lane);

		if (!lane->working && !(lane->failing && round >= lead && search->jobs) &&
		    (!chosen || round < next_round(search, chosen)))
			chosen = lane;
	}
	return chosen;
}

/* New work would only start from a best that is long out of date, and slow the contest down. */
static bool contest_lags(const struct search *search)
{
	int waiting = 0;

	for (size_t i = search->first; i < search->run->candidates.nr; i++)
		waiting += search->run->candidates.v[i]->state == CANDIDATE_PASSED;
	return search->jobs && waiting >= WAITING_ROUNDS * search->settings->branches;
}

static bool start_candidate(struct search *search)
{
	struct lane *lane = may_start(search) && !contest_lags(search) ? choose_lane(search) : NULL;
	struct candidate *candidate;

	if (!lane)
		return false;
	candidate = run_add_candidate(search->run,
				      reach_round(search, next_round(search, lane))->number,
				      (int)(lane - search->lanes.v) + 1);
	if (!lane->candidate)
		start_as_planned(search, candidate);
	else if (search->plan.agents_go_on && candidate_is_current(search->run, lane->candidate))
		candidate_go_on(candidate, search->run, lane->candidate);
	if (!candidate->from)
		start_in_lane(search, candidate, search->lanes.since_gain);
	*lane = (struct lane){ candidate, .working = true, .failing = lane->failing };
	search->lanes.left--;
	trial_begin(search, candidate);
	return true;
}

static bool has_room(const struct search *search)
{
	int working = 0;

	if (!search_runs_beside_lanes(search->settings))
		return search->jobs < (size_t)search->lanes.width;
	lanes_for_each(lane, search) working += lane->working;
	return working < search->lanes.width;
}

bool steady_advance(struct search *search)
{
	if (tend_lanes(search) || take_gain(search) || call_off(search) ||
	    contest_advance(search) || open_contest(search))
		return true;
	if (!has_room(search))
		return false;
	if (start_round_job(search) || start_candidate(search))
		return true;
	if (!search->jobs && !search->stop)
		search->stop = search->lanes.left > 0 ? STOP_STALL : STOP_ROUNDS;
	return false;
}

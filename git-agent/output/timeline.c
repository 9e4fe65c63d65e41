#include "git-agent/output/timeline.h"

static const char dollars[] = "USD", tokens[] = "tokens";

struct milestone *timeline_find(const struct timeline *timeline, const char *id)
{
	json_object *place = id ? json_object_object_get(timeline->places, id) : NULL;

	return place ? &timeline->v[json_object_get_int64(place)] : NULL;
}

static void add_milestone(struct timeline *timeline, const struct run *run,
			  const struct candidate *candidate)
{
	struct milestone *from = timeline_find(timeline, candidate->from);
	bool merged = candidate->source == SOURCE_MERGE;
	struct milestone *built_on =
		from && !merged ? from : timeline_find(timeline, OID_HEX(&candidate->parent));

	timeline->v[timeline->nr] = (struct milestone){ candidate, built_on, merged ? from : NULL };
	if (built_on) {
		built_on->offspring++;
		timeline->branches = true;
	}
	json_set_int(timeline->places, candidate->id, (int64_t)timeline->nr);
	/* Twins can share a commit. A lane can start from one that then fails to win. */
	if (candidate_has_commit(candidate) &&
	    (!timeline_find(timeline, OID_HEX(&candidate->commit)) ||
	     candidate_has_won(run, candidate)))
		json_set_int(timeline->places, OID_HEX(&candidate->commit), (int64_t)timeline->nr);
	timeline->nr++;
}

struct usage timeline_usage_of(const struct activity *activity)
{
	struct usage usage = {};

	list_for_each(turn, &activity->turns)
		usage_add(&usage, &turn->usage);
	return usage;
}

static double cost_of(const struct timeline *timeline, const struct activity *activity)
{
	struct usage usage = timeline_usage_of(activity);

	if (timeline->cost_unit == tokens)
		return (double)usage.input_tokens + (double)usage.output_tokens;
	return timeline->cost_unit == dollars ? usage.usd : activity_seconds(activity);
}

/* When a candidate began, and the cost of it and of all before it. */
struct start {
	double when, cost;
};

/* The cost of the first of `nr` starts, or of the last that came before `when`. */
static double cost_by(const struct start *starts, size_t nr, double when)
{
	while (nr > 1) {
		size_t half = nr / 2;

		if (starts[half].when < when)
			starts += half;
		nr -= half;
	}
	return starts->cost;
}

/* A round's own roles count with its first candidate. One with no times has the last start's. */
static void add_costs(struct timeline *timeline, const struct run *run)
{
	AUTO_FREE struct start *starts = xcalloc(timeline->nr + 1, sizeof(*starts));
	struct start last = {};

	for (size_t i = 0, next = 0; i < timeline->nr; i++) {
		const struct candidate *candidate = timeline->v[i].candidate;

		while (next < run->rounds.nr && run->rounds.v[next]->number <= candidate->round)
			last.cost += cost_of(timeline, &run->rounds.v[next++]->activity);
		last.cost += cost_of(timeline, &candidate->activity);
		last.when = fmax(last.when,
				 timeline->timed ? candidate->began : candidate->round - 1.0);
		starts[i] = last;
		timeline->v[i].when =
			timeline->timed ? fmax(last.when, candidate->ended) : last.when + 1;
	}
	for (size_t i = 0; i < timeline->nr; i++)
		timeline->v[i].cost = cost_by(starts + i, timeline->nr - i, timeline->v[i].when);
}

void timeline_trace(struct timeline *out, const struct run *run)
{
	const struct usage *usage = &run->usage;

	*out = (struct timeline){
		.v = xcalloc(run->candidates.nr + 1, sizeof(*out->v)),
		.timed = run->worker_seconds > 0,
		.cost_unit = "role seconds",
		.places = json_object_new_object(),
	};
	if (usage->usd > 0 && !usage->usd_unknown)
		out->cost_unit = dollars;
	else if (usage->input_tokens || usage->output_tokens)
		out->cost_unit = tokens;
	list_for_each(candidate, &run->candidates)
		add_milestone(out, run, candidate);
	add_costs(out, run);
}

void timeline_release(struct timeline *timeline)
{
	free(timeline->v);
	json_object_put(timeline->places);
}

/* While a run is live, the time of its roles and that of its workers are of different moments. */
struct score timeline_busy(const struct run *run)
{
	double seconds = 0;

	if (run->worker_seconds <= 0 || run->seconds <= 0 || run->status == STATUS_RUNNING)
		return (struct score){};
	list_for_each(round, &run->rounds)
		seconds += activity_seconds(&round->activity);
	list_for_each(candidate, &run->candidates)
		seconds += activity_seconds(&candidate->activity);
	return score_of(round(fmin(seconds / run->worker_seconds, 1) * 1e3) / 1e3);
}

char *timeline_describe_workers(const struct run *run)
{
	struct score busy = timeline_busy(run);

	if (!busy.known || run->candidates.nr < 2)
		return xstrdup("");
	return xasprintf("%.0f, busy %.0f%% of the time", run->worker_seconds / run->seconds,
			 100 * busy.value);
}

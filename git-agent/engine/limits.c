#include "git-agent/engine/events.h"

#include "lib/clock.h"

/* Room for an evaluation that takes longer than the last one did. */
#define EVALUATION_MARGIN 1.5

/*
 * A worker that knows the budget to be spent refuses its next model call itself,
 * which lets an agent carry out the reply that was paid for. The others are told.
 */
void limits_enforce_budget(struct search *search, struct pool *pool,
			   const struct settings *settings)
{
	const char *reached = usage_reached(pool->usage, &settings->budget);
	AUTO(outcome) outcome = {};

	if (!reached)
		return;
	search_budget_spent(search, word_find(stops, ARRAY_SIZE(stops), reached));
	outcome_set(&outcome, VERDICT_LIMIT, "the run reached limits.%s", reached);
	list_for_each(ticket, &pool->tickets) {
		bool may_spend = json_get_bool(ticket->role, "gateway", false) ||
				 ticket->job.kind == JOB_PROPOSE;

		if (ticket->state == TICKET_RUNNING && may_spend &&
		    !usage_reached(&ticket->usage, &settings->budget))
			pool_stop(ticket, &outcome);
	}
}

/* How long the candidates that wait for a quiet machine will take to be scored and confirmed. */
static double time_to_score(const struct run_clock *clock, const struct pool *pool, int confirming)
{
	int waiting = 0;

	list_for_each(ticket, &pool->tickets)
		waiting += ticket->alone && ticket->state == TICKET_QUEUED;
	if (!waiting || clock->hurried)
		return 0;
	return 1 + EVALUATION_MARGIN * clock->evaluation * (waiting + confirming);
}

double limits_enforce_time(struct search *search, struct run_clock *clock, const struct pool *pool,
			   const struct settings *settings)
{
	double end = clock->zero + settings->total_time, reserve;

	if (settings->total_time <= 0 || search_is_halted(search))
		return 0;
	reserve = time_to_score(clock, pool, search_measurements_to_confirm(search));
	if (clock_now() < end - reserve)
		return end - reserve;
	/* One slow executor must not use up the time in which the finished candidates could win. */
	if (reserve > 0) {
		clock->hurried = true;
		search_hurry(search);
		return end;
	}
	search_halt(search, STOP_TIME, NULL);
	return 0;
}

/*
 * A quiet machine for a score that depends on load, while other lanes are at work. The role that
 * takes it waits for those that cannot be paused, and the others are paused until it ends.
 */
#include "git-agent/engine/events.h"

#include "lib/clock.h"

/* After a measurement the others run for this share of its time, so no pause is very long. */
#define RESPITE 0.1

static bool needs(const struct ticket *ticket, enum need need)
{
	return ticket->state == TICKET_RUNNING && ticket->role &&
	       json_get_int(ticket->role, "need", 0) == need;
}

static struct ticket *find(const struct pool *pool, enum need need, bool waits)
{
	list_for_each(ticket, &pool->tickets)
		if (needs(ticket, need) && ticket->waits == waits)
			return ticket;
	return NULL;
}

static void let_start(struct ticket *ticket)
{
	ticket->waits = false;
	ticket->row->since = clock_now();
	pool_continue(ticket);
}

/* Gives whether every role that can be paused has confirmed that it is. */
static bool pause_all(struct pool *pool, int64_t pause)
{
	bool all = true;

	list_for_each(ticket, &pool->tickets) {
		if (!ticket->job.pausable || !needs(ticket, NEED_NOTHING) || ticket->waits)
			continue;
		pool_pause(ticket, pause);
		all &= ticket->paused == pause;
	}
	return all;
}

/* While a measurement waits, nothing starts that it would have to wait for too. */
static void let_run(struct pool *pool, bool measurement_waits)
{
	list_for_each(ticket, &pool->tickets) {
		pool_pause(ticket, 0);
		if (ticket->waits && (needs(ticket, NEED_NOTHING) ||
				      (needs(ticket, NEED_NO_PAUSE) && !measurement_waits)))
			let_start(ticket);
	}
}

double quiet_tend(struct quiet *quiet, struct pool *pool)
{
	struct ticket *next = find(pool, NEED_QUIET, true);
	bool resting;

	if (find(pool, NEED_QUIET, false)) {
		pause_all(pool, quiet->pause);
		return 0;
	}
	if (quiet->since)
		*quiet = (struct quiet){ quiet->pause,
					 .respite = clock_now() +
						    RESPITE * (clock_now() - quiet->since) };
	resting = clock_now() < quiet->respite;
	if (!next || find(pool, NEED_NO_PAUSE, false) || resting) {
		quiet->pausing = false;
		let_run(pool, next);
		return next && resting ? quiet->respite : 0;
	}
	quiet->pause += !quiet->pausing;
	quiet->pausing = true;
	if (pause_all(pool, quiet->pause)) {
		quiet->since = clock_now();
		let_start(next);
	}
	return 0;
}

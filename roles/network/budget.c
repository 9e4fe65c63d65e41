#include "roles/network/budget.h"

#include "lib/parallel.h"

#define NANOSECONDS 1000000000L

void budget_init(struct budget *budget, const struct usage_limit *limit, struct reporter *reporter)
{
	*budget = (struct budget){
		.limit = *limit,
		.reporter = reporter,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.settled = PTHREAD_COND_INITIALIZER,
	};
}

static bool has_room(const struct budget *budget)
{
	struct usage worst = budget->spent;
	const struct claim *claim;

	LIST_FOREACH(claim, &budget->claims, others) {
		if (budget->limit.usd && claim->most.usd_unknown)
			return false;
		usage_add(&worst, &claim->most);
	}
	return !budget->closed && !usage_reached(&worst, &budget->limit);
}

const char *budget_claim(struct budget *budget, struct claim *claim)
{
	const char *reached;
	HOLD(&budget->lock);

	while (!(reached = usage_reached(&budget->spent, &budget->limit)) && !has_room(budget))
		pthread_cond_wait(&budget->settled, &budget->lock);
	if (reached)
		reporter_send(budget->reporter, "limit", json_new_string(reached));
	else
		LIST_INSERT_HEAD(&budget->claims, claim, others);
	return reached;
}

void budget_progress(struct budget *budget, struct claim *claim, const struct usage *so_far)
{
	HOLD(&budget->lock);

	claim->so_far = *so_far;
}

static void charge(struct budget *budget, const struct usage *cost)
{
	usage_add(&budget->spent, cost);
	if (cost->input_tokens || cost->output_tokens || cost->usd)
		reporter_send(budget->reporter, "usage", usage_to_json(cost));
}

void budget_settle(struct budget *budget, struct claim *claim, const struct usage *cost)
{
	HOLD(&budget->lock);

	LIST_REMOVE(claim, others);
	charge(budget, cost);
	pthread_cond_broadcast(&budget->settled);
}

void budget_close(struct budget *budget, double seconds)
{
	const struct claim *claim;
	struct timespec until;

	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_nsec += (long)(seconds * NANOSECONDS);
	until.tv_sec += until.tv_nsec / NANOSECONDS;
	until.tv_nsec %= NANOSECONDS;
	/* Never unlocked, so that no call is charged twice. */
	pthread_mutex_lock(&budget->lock);
	budget->closed = true;
	while (!LIST_EMPTY(&budget->claims) &&
	       !pthread_cond_clockwait(&budget->settled, &budget->lock, CLOCK_MONOTONIC, &until))
		continue;
	LIST_FOREACH(claim, &budget->claims, others)
		charge(budget, &claim->so_far);
}

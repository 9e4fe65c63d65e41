/*
 * Holding calls to the limit, however many come at once. A call is let through
 * only if the budget would not be spent even were all those under way to cost
 * their most; else it waits for them. So the limit is passed by one call at most.
 */
#pragma once

#include <sys/queue.h>

#include "roles/network/reporter.h"
#include "roles/network/usage.h"

struct claim {
	struct usage most;
	struct usage so_far; /* what it is charged if the process ends first */
	LIST_ENTRY(claim) others;
};

struct budget {
	struct usage_limit limit;
	struct reporter *reporter;
	pthread_mutex_t lock;
	pthread_cond_t settled;
	struct usage spent;
	LIST_HEAD(, claim) claims;
	bool closed;
};

void budget_init(struct budget *budget, const struct usage_limit *limit, struct reporter *reporter);

/*
 * Gives NULL, after which the claim must be settled; or reports and gives the
 * limit that is spent.
 */
const char *budget_claim(struct budget *budget, struct claim *claim);
void budget_progress(struct budget *budget, struct claim *claim, const struct usage *so_far);

/* Reports what the call cost. */
void budget_settle(struct budget *budget, struct claim *claim, const struct usage *cost);

/* Waits a while for the calls under way and reports the rest. Any later call waits for ever. */
void budget_close(struct budget *budget, double seconds);

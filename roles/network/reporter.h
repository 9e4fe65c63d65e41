/* What the network process tells the supervisor, from any thread. */
#pragma once

#include <pthread.h>

#include "worktree/policy/policy.h"

/* Past so many requests with one effect, the rest are only counted, for each host. */
#define REPORTER_ACTIONS_MAX 1000
#define REPORTER_HOSTS_MAX 200

struct hits {
	size_t sent;
	json_object *counted; /* an action for each origin */
};

struct reporter {
	int fd; /* lent */
	const struct policy *policy;
	pthread_mutex_t lock;
	struct hits tallies[EFFECT_DENY + 1];
};

/* Sends {key: value}, and takes over `value`. */
void reporter_send(struct reporter *reporter, const char *key, json_object *value);

/* Asks the policy about a request; nothing is recorded. */
void reporter_judge(struct decision *out, struct reporter *reporter, const char *url);

void reporter_judge_by(struct decision *out, struct reporter *reporter, const struct policy *policy,
		       const char *url);

/* Records a request with the decision that was acted on. */
void reporter_action(struct reporter *reporter, const char *url, const struct decision *decision);

/* Sends the counted requests, each with metadata.requests. Any later call waits for ever. */
void reporter_close(struct reporter *reporter);

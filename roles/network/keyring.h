/* The model's credential for each call. A key command is run for the first, and after a refusal. */
#pragma once

#include <pthread.h>

#include "roles/network/llm.h"

#define KEY_COMMAND_SECONDS 30
#define KEY_COMMAND_OUTPUT_MAX (64 * KIB)

struct keyring {
	pthread_mutex_t lock; /* held while the command runs */
	struct llm_key printed;
	char *failure; /* the command is not run again after one */
};

/* Copies the credential to `out`, which is empty. `refused` is an earlier one, or NULL. */
MUST_USE int keyring_get(struct llm_key *out, struct keyring *keyring, const struct llm *llm,
			 const struct llm_key *refused, struct error *err);

/* Whether the command, or something that it started, may still be running. */
bool keyring_is_stuck(struct keyring *keyring);

bool llm_key_equal(const struct llm_key *a, const struct llm_key *b);

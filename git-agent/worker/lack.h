/*
 * What a role asked for and the sandbox kept from it: files, variables, hosts and ports that this
 * machine has. Each is a sentence that names the flag which grants it.
 */
#pragma once

#include "git-agent/worker/work.h"

struct lacks {
	struct strvec named;  /* by its error messages */
	struct strvec others; /* programs look in vain for much that they do not need */
};

void lacks_find(struct lacks *out, const struct role_result *role, const struct worker *worker);
void lacks_release(struct lacks *lacks);

/* The first that a failed role's errors name, or NULL. The caller frees it. */
MUST_USE char *lack_find(const struct role_result *role, const struct worker *worker);

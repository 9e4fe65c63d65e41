/* Watching over a role's sandbox from its start to its end. */
#pragma once

#include "roles/services.h"

/*
 * Starts `spec`, serves its loopback, reads what it prints and ends it when its
 * time or the budget is up. Fills all of `out` but the input and the output.
 * `llm` is NULL for a role without the gateway. It takes `warm`, which may be NULL.
 */
MUST_USE int supervise(struct role_result *out, struct sandbox_spec *spec, struct sandbox *warm,
		       struct services *services, const struct role_call *call,
		       const struct llm *llm, struct error *err);

/* Says how the role ended, unless something else has gone wrong before. */
void role_result_fail(struct role_result *result, enum role_end end, const char *format, ...)
	PRINTF(3, 4);

/* Counts spending, in the result and with the monitor. */
void role_result_spend(struct role_result *result, const struct role_call *call,
		       const struct usage *more);

/* What a role may ask of the model API, and the request that the provider gets for it. */
#ifndef ROLES_NETWORK_CALL_H
#define ROLES_NETWORK_CALL_H

#include "roles/network/meter.h"
#include "roles/network/reporter.h"
#include "roles/network/wire.h"

#define CALL_BODY_MAX (32 * MIB)
#define CALL_VALUES_MAX 250000

struct call {
	enum model_api api;
	bool billed; /* else it counts tokens or lists models */
	char *url;
	struct strvec headers; /* with the real key */
	struct strbuf body;    /* empty for a GET */
	struct tokens most;    /* a generous guess at what it can cost */
};

/* Sets all but `body` and `most` from a request's head. It fails for any but a model route. */
MUST_USE int call_route(struct call *out, const struct wire *client, const struct llm *llm,
			struct error *err);

/*
 * Checks `body` and writes it anew, so that the provider reads what we read:
 * with the count asked for, and no way to hosts that the policy refuses.
 */
MUST_USE int call_shape(struct call *call, struct reporter *reporter, struct error *err);

void call_release(struct call *call);

#endif

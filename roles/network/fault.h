/* Telling a provider's errors that may pass from those that never will. */
#pragma once

#include "lib/json.h"
#include "roles/network/llm.h"

enum fault {
	FAULT_NONE, /* or one for the client to deal with */
	FAULT_KEY,
	FAULT_BILLING,
	FAULT_MOVED,
};

struct upstream_reply {
	int status;
	bool retry_after;   /* it has that header */
	bool answered;	    /* an earlier call succeeded */
	json_object *error; /* the error object in its body, or NULL */
};

enum fault fault_of(const struct upstream_reply *reply);

/* For the user; `body` is quoted where `error` has no message. The caller frees it. */
ALLOCATES char *fault_message(enum fault fault, const struct upstream_reply *reply,
			      const char *body, const struct llm *llm);

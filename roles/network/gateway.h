/* The model gateway: it stands in for the provider's API and holds the real key. */
#pragma once

#include "lib/http.h"
#include "lib/json.h"
#include "roles/network/llm.h"
#include "roles/network/meter.h"
#include "roles/network/reporter.h"
#include "roles/network/service.h"
#include "roles/network/wire.h"

/* `client` has the head of a request. It and those that follow it are answered. */
void gateway_serve(struct service *service, struct wire *client);

/* What a role may ask of the model API, and the request that the provider gets for it. */
#define CALL_BODY_MAX (32 * MIB)
#define CALL_VALUES_MAX 250000

#define BEARER_HEADER "Authorization: Bearer"

struct route {
	const char *path; /* a glob */
	enum model_api api;
	bool free;   /* it counts tokens or lists models */
	bool is_get; /* else a POST */
};

struct call {
	const struct route *route;
	char *path;	       /* the role's, decoded */
	const char *query;     /* what is passed on of the role's, from its "?"; or "" */
	struct strvec headers; /* the same of its headers */

	char *model; /* "" if the request names none */
	char *url;
	const char *key_header; /* what stands before the key */
	struct strbuf body;	/* empty for a GET */
	bool offers_tools;
	bool wants_events; /* the role expects server-sent events, whatever the server streams */
	struct llm_price price;
	struct tokens most; /* a generous guess at what it can cost */
};

/* Begins a call from a request's head. It fails for any but a model route. */
MUST_USE int call_route(struct call *out, const struct wire *client, const struct llm *llm,
			struct error *err);

/*
 * Checks `body` and writes it anew, so that the provider reads what we read:
 * with the count asked for, and no way to hosts that the policy refuses.
 */
MUST_USE int call_shape(struct call *call, const struct llm *llm, struct reporter *reporter,
			struct error *err);

/* Adds all the headers that the provider gets, the key among them. */
void call_list_headers(struct strvec *out, const struct call *call, const struct llm *llm,
		       const struct llm_key *credential);

void call_release(struct call *call);

/* One call's trip to the provider, with the reply streamed back to the role. */
#define EXCHANGE_REPLY_MAX (256 * MIB)

/*
 * Answers `client` whatever happens, and settles `claim`, which is NULL for a
 * call that is not billed. True if the connection can take another request.
 */
bool exchange_run(struct service *service, const struct call *call, struct claim *claim,
		  const struct wire *client);

/*
 * Judges and records each URL that `request` has the provider fetch, and fails
 * at one that is refused. Unless the role may reach any host, the hosted tools
 * that choose their own are taken out of `request`.
 */
MUST_USE int fetches_hold(json_object *request, struct reporter *reporter, struct error *err);

/* Telling a provider's errors that may pass from those that never will. */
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

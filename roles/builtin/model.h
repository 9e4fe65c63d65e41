/*
 * A conversation with a model, the same over each API.
 *
 *	conversation_say(&talk, prompt);
 *	model_ask(&reply, &talk, &endpoint, err);
 *	conversation_answer(&talk, &reply);	once each call has its result
 *
 * History is only ever appended to: that keeps the provider's prompt cache
 * warm, and providers refuse a model's reasoning in an edited conversation.
 */
#pragma once

#include "lib/http.h"
#include "lib/json.h"

#define MODEL_REPLY_MAX (8 * MIB)

struct tool_call {
	char *id, *name;
	json_object *arguments; /* an object; NULL if the call must not run */
	char *problem;		/* and then why not */

	struct strbuf result;
	bool failed;
};

struct reply {
	struct strbuf text;
	struct tool_call *calls;
	size_t calls_nr;
	bool unfinished; /* the model was cut off: its calls must not run, and get no results */
	bool empty;	 /* it said nothing at all, which counts as unfinished too */
};

void reply_release(struct reply *reply);

/* `arguments` may be an object or its JSON text. The call is lent until the next is added. */
struct tool_call *reply_add_call(struct reply *reply, const char *id, const char *name,
				 json_object *arguments);

struct conversation {
	const struct api *api;
	const char *model, *system; /* lent */
	json_object *tools;	    /* each {name, description, parameters} */
	json_object *history;	    /* in the API's own shape */
};

/* What differs between the APIs. */
struct api {
	const char *name;
	void (*add_headers)(struct strvec *headers, const char *key);
	/* Adds all but the model to a request's body. */
	void (*write)(json_object *body, const struct conversation *talk);
	/* Fills in `out`, and appends the model's turn to `history`. */
	int (*read)(struct reply *out, json_object *history, json_object *body, struct error *err);
	void (*add_results)(json_object *history, const struct reply *reply);
};

extern const struct api api_messages, api_chat, api_responses;

/* The API of that name, or NULL. */
const struct api *api_find(const char *name);

/* For the APIs: the usual header for a key; a new message at the end of `history`, lent. */
void api_add_bearer(struct strvec *headers, const char *key);
json_object *api_add_message(json_object *history, const char *role, json_object *content);

void conversation_say(struct conversation *talk, const char *text);
void conversation_answer(struct conversation *talk, const struct reply *reply);
void conversation_release(struct conversation *talk);

struct endpoint {
	const char *url, *key;
};

/* Gets the model's next turn. What may pass by itself is tried again, three times. */
MUST_USE int model_ask(struct reply *out, struct conversation *talk,
		       const struct endpoint *endpoint, struct error *err);

/* What a provider's failure says, and whether and when to try again. */
#define RETRY_NEVER (-1.0)
#define RETRY_WAIT_MAX 120.0

/* Whether the response is a failure; some come as status 200. `body` is NULL unless it is JSON. */
bool retry_is_failure(const struct http_response *response, json_object *body);

/* The provider's own words. The caller frees them. */
ALLOCATES char *retry_describe(const struct http_response *response, json_object *body);

/* Seconds to wait after a failure: what the provider asks for, or `usual`, or RETRY_NEVER. */
double retry_delay(const struct http_response *response, json_object *body, double usual);

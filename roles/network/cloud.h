/*
 * The clouds that serve a vendor's models at an address and with a login of their own.
 *
 * A role may speak the cloud's API or the vendor's. Either way only the model and the action are
 * taken from its request, so it cannot turn the credential to another project or service.
 */
#pragma once

#include "roles/network/gateway.h"

struct cloud {
	const char *name;
	enum llm_provider api;
	bool (*is_asked_for)(struct llm *llm); /* by the user's variables */

	const char *url_variable;
	const char *own_urls; /* a regular expression for the cloud's own addresses */

	/* Sets all that says where calls go. `url` is the user's choice, or NULL. */
	int (*locate)(struct llm *llm, const char *url, struct error *err);

	/* Where the settings name no key: takes the cloud's usual variables, or its own program. */
	int (*log_in)(struct llm *llm, struct error *err);
	const char *skip_variable; /* if this variable is on, no login is sent; may be NULL */

	/* Points the cloud's own clients at `gateway`, a URL with no path. */
	void (*environment)(struct strvec *env, const struct llm *llm, const char *gateway);

	/* In these, "*" also matches "/". A row with no path ends them. */
	const struct route *routes;

	/* Sets the call's URL, and makes `request` what the cloud expects there. */
	int (*address)(struct call *call, json_object *request, const struct llm *llm,
		       struct error *err);
};

extern const struct cloud cloud_azure, cloud_bedrock, cloud_vertex_claude, cloud_vertex_gemini;

/* azure.c: whether a URL that came with no provider is one of Azure's. */
bool azure_has_url(const char *url);

/* bedrock.c: has libcurl sign the request. */
void bedrock_sign(const struct curl *curl, CURL *easy, const struct call *call,
		  const struct llm_key *credential, const struct llm *llm);

/*
 * bedrock.c: takes the whole frames of an AWS event stream off `frames`, and adds each to
 * `events` as a server-sent event. False if that is no such stream.
 */
MUST_USE bool bedrock_read_frames(struct strbuf *events, struct strbuf *frames);

/* route.c: fails unless a model's name, with any of `more` in it, is safe in a URL's path. */
MUST_USE int route_check_model(const char *model, const char *more, struct error *err);

/* The rest is variables.c, for llm.c and the clouds. */

/* The value, or NULL if it is blank or `name` is NULL. With `llm`, the name is noted there. */
const char *variable_read(struct llm *llm, const char *name);
bool variable_is_on(struct llm *llm, const char *name);

/*
 * Gives the caller the first of two variables that is set, or NULL. It goes into a URL, so it may
 * hold only small letters, digits, "-" and what is in `more`.
 */
MUST_USE int variable_read_name(char **out, struct llm *llm, const char *first, const char *second,
				const char *more, struct error *err);

/* Gives the caller a variable's value as a credential; it fails if there is none. */
MUST_USE int variable_read_key(char **out, struct llm *llm, const char *name, struct error *err);

/* Makes a variable the model's key. */
MUST_USE int variable_take_key(struct llm *llm, const char *name, struct error *err);

/*
 * Follows the variables that the vendors' own programs follow, or fails with the one that we
 * cannot. Those that add headers count only if the server `is_trusted` with the vendor's key.
 */
MUST_USE int variables_follow(struct llm *llm, const struct llm_config *config, bool is_trusted,
			      struct error *err);

/* Sets those that only tell the vendor's program which models to ask for. */
void variables_pass(struct strvec *env, const struct llm *llm);

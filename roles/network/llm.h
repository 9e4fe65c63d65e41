/* Which model API a role talks to, and with which key. */
#pragma once

#include "lib/secrets.h"

/* What a role holds in place of the key. */
#define LLM_DUMMY_KEY "git-agent-gateway"

/*
 * Agents act on "@path" or "$skill" in a prompt, and offer no way to quote them. So they are
 * given look-alikes, and the gateway puts the real characters back for the model.
 */
void llm_disguise(struct strbuf *text, const char *characters);
void llm_undisguise(struct strbuf *text);

/* Dollars for a million tokens; NAN where not given. */
struct llm_price {
	double input, output, cache_read, cache_write;
};

/* The manifest's `llm`; any string may be NULL. */
struct llm_config {
	char *provider, *model, *url, *key_env;
	char *key_command;    /* a line for the shell */
	json_object *headers; /* a value may name variables, as ${NAME} */
	char *api; /* "chat" or "responses": which of OpenAI's APIs an agent should speak */
	struct llm_price price;
};

enum llm_provider {
	LLM_ANTHROPIC,
	LLM_OPENAI, /* and servers that are compatible with it */
	LLM_GEMINI,
};

struct cloud;

/* An API key or token. With AWS's `id` and `session`, `key` is the secret that signs requests. */
struct llm_key {
	char *key, *id, *session;
};

void llm_key_release(struct llm_key *credential);

/* It owns its strings. */
struct llm {
	enum llm_provider provider;
	char *model;	   /* NULL leaves the choice to the agent */
	char *url;	   /* the base, as the vendor's SDK takes it */
	bool own_url;	   /* it is not the vendor's */
	bool reseller;	   /* it knows models by other names than their vendors do */
	bool reports_cost; /* replies say what they cost */
	struct llm_price price;

	const struct cloud *cloud;	      /* NULL for a vendor's own API */
	char *region, *project, *api_version; /* as that cloud needs them */

	struct llm_key credential; /* empty with a command, and for a server that needs none */
	char *key_env;		   /* the variable that gave it */
	char *key_command;	   /* prints it */
	bool subscription;	   /* the key is a long-lived subscription token */
	char *account;		   /* the ChatGPT account of a key that is Codex's login */
	bool bearer;		   /* it goes in Authorization, whatever the API */

	struct strvec headers;	 /* "Name: value", for every request */
	struct secrets secrets;	 /* the credentials among those */
	struct strvec variables; /* the names of all that were read for this, and are set */
};

/* Whether a model could be reached: there is a URL, or a key in the environment. */
bool llm_is_available(const struct llm_config *config);

/*
 * `provider` is the one that the role's agent needs and `model` the role's own;
 * where NULL, the config and then the keys in the environment decide. A missing
 * key is a usage error.
 *
 * A vendor's key goes only to that vendor, to the URL in the vendor's own
 * variable, or to loopback. Any other server gets a key only through `key_env`
 * or `key_command`.
 */
MUST_USE int llm_resolve(struct llm *out, const struct llm_config *config, const char *provider,
			 const char *model, struct error *err);
/*
 * login.c, for Codex where there is no key. If it has a ChatGPT login, and `config` names no
 * server or key of its own, `out` is that; otherwise it is left empty.
 */
MUST_USE int llm_resolve_codex_login(struct llm *out, const struct llm_config *config,
				     const char *model, struct error *err);

void llm_release(struct llm *llm);

const char *llm_provider_name(enum llm_provider provider);

/* Whether `llm.provider` is a cloud, which is paid through an account of the user's. */
bool llm_is_cloud(const char *provider);

/* Whether replies can be priced, from `price` or from the provider's own figure. */
bool llm_has_cost(const struct llm *llm);

/* The gateway's base URL as the vendor's SDK takes it. The caller frees it. */
ALLOCATES char *llm_gateway_url(const struct llm *llm, int port);

/* Sets the vendor's usual variables to the gateway and the dummy key. */
void llm_environment(struct strvec *env, const struct llm *llm, int port);

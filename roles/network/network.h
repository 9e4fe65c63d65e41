/*
 * The two services that answer on a sandbox's loopback: the egress proxy and
 * the model gateway. They run in a process of their own. With a gateway, start it
 * with the role, so that it is ready for the first call; else when the first
 * connection waits, so that a role without network pays nothing.
 *
 * The process reports on a channel, one key a message:
 *
 *	{"action": {...}}	a request, allowed or refused, as the record keeps it
 *	{"usage": {...}}	more was spent, as by usage_to_json()
 *	{"limit": "tokens"}	a request was refused as the budget is spent; or "usd"
 *	{"trouble": "text"}	a host or port that is allowed cannot be reached
 *	{"model_error": "text"}	the latest model call failed so; "" once another has succeeded
 *	{"throttled": {"seconds", "waits"}}	a rate limit; whether the call is held that long
 *	{"fatal": "text"}	the model cannot be had, so the role should be ended
 */
#pragma once

#include "lib/channel.h"
#include "roles/network/guard.h"
#include "roles/network/llm.h"
#include "roles/network/usage.h"
#include "worktree/policy/policy.h"
#include "worktree/sandbox/sandbox.h"

/* A port of one loopback that leads to the same port of the other. */
struct forward {
	enum {
		FORWARD_OUT,	  /* from the sandbox to this machine */
		FORWARD_REGISTRY, /* the same, through the guard */
		FORWARD_IN,
	} kind;
	int port;
	int listener; /* lent */
};

struct network_spec {
	int proxy_listener, gateway_listener; /* lent; -1 for none */
	const struct policy *policy;
	const struct llm *llm;	  /* NULL without a gateway */
	struct usage_limit limit; /* what is left of the budget */
	bool patient;		  /* a call that meets a rate limit is held, and sent again */

	const struct guard *guard;	 /* NULL if no host is guarded */
	const struct policy_spec *rules; /* with a guard: what `policy` was compiled from */
	const struct forward *forwards;
	size_t forwards_nr;
	int sockets; /* with FORWARD_IN: lent from sandbox_sockets() */
};

struct network;

MUST_USE int network_start(struct network **out, const struct network_spec *spec,
			   struct error *err);
struct channel *network_channel(struct network *network);

/* Has the process report what is under way and exit; read the channel to its end. */
void network_stop(struct network *network);
void network_free(struct network *network);
DEFINE_AUTO_PTR(network, struct network, network_free)

/* Sets the variables that make programs use the proxy, given the role's network rules. */
void network_environment(struct strvec *env, int proxy_port, const struct strvec *rules);

void network_add_java_options(struct strvec *env, const char *options);

/* defaults.c: adds the registries that the installed package managers use if told nothing else. */
MUST_USE int network_add_default_registries(struct registries *registries,
					    const struct sandbox_backend *backend,
					    const char *scratch, struct error *err);

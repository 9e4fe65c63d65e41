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
 *	{"fatal": "text"}	the model cannot be had, so the role should be ended
 */
#pragma once

#include "lib/channel.h"
#include "roles/network/llm.h"
#include "roles/network/usage.h"
#include "worktree/policy/policy.h"

struct network_spec {
	int proxy_listener, gateway_listener; /* lent; -1 for none */
	const struct policy *policy;
	const struct llm *llm;	  /* NULL without a gateway */
	struct usage_limit limit; /* what is left of the budget */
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

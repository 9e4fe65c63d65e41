/* What a role finds on its loopback: the proxy with its guard, and the forwarded ports. */
#pragma once

#include "roles/network/network.h"
#include "roles/role.h"

struct services {
	struct guard guard;
	struct forward
		forwards[SANDBOX_PORTS_MAX]; /* only those of FORWARD_IN own their listener */
	size_t forwards_nr;
};

/* Adds to `spec` what they need. */
MUST_USE int services_prepare(struct services *out, struct sandbox_spec *spec,
			      const struct role_call *call, struct error *err);

/* Fills in their part of `network`, once the sandbox has started. */
void services_describe(struct network_spec *network, struct services *services,
		       const struct sandbox *sandbox);

void services_release(struct services *services);

/* One call's trip to the provider, with the reply streamed back to the role. */
#ifndef ROLES_NETWORK_EXCHANGE_H
#define ROLES_NETWORK_EXCHANGE_H

#include "roles/network/call.h"
#include "roles/network/service.h"

#define EXCHANGE_REPLY_MAX (256 * MIB)

/*
 * Answers `client` whatever happens, and settles `claim`, which is NULL for a
 * call that is not billed. True if the connection can take another request.
 */
bool exchange_run(struct service *service, const struct call *call, struct claim *claim,
		  const struct wire *client);

#endif

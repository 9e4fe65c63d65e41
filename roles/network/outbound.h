/* The proxy's way out: straight to the checked addresses, or through the user's own proxy. */
#ifndef ROLES_NETWORK_OUTBOUND_H
#define ROLES_NETWORK_OUTBOUND_H

#include "roles/network/dial.h"
#include "roles/network/service.h"

struct outbound {
	int fd;

	/* `fd` leads to an HTTP proxy, which wants whole URLs and this header line, if any. */
	bool to_proxy;
	char *authorization;
};

/* With `tunnel`, the connection always leads to the server itself. */
MUST_USE int outbound_open(struct outbound *out, struct service *service, const struct url *url,
			   const struct destination *destination, bool tunnel, struct error *err);
void outbound_release(struct outbound *outbound);

#endif

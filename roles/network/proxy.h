/* The egress proxy: one request, plain or CONNECT, on each connection. */
#ifndef ROLES_NETWORK_PROXY_H
#define ROLES_NETWORK_PROXY_H

#include "lib/url.h"
#include "roles/network/service.h"
#include "roles/network/wire.h"

/* `client` has the head of a request. */
void proxy_serve(struct service *service, struct wire *client);

/*
 * Where a request wants to go; a CONNECT counts as https. `text` is the one
 * spelling of it that is judged and recorded.
 */
MUST_USE int proxy_read_target(struct url *url, char **text, const struct wire *client,
			       struct error *err);

/*
 * Adds the head that the server gets, less its last blank line. It is written
 * anew, so the server cannot read the request otherwise than we did.
 */
void proxy_add_request(struct strbuf *out, const struct wire *client, const struct url *url,
		       bool whole_url);

#endif

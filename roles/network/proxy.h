/* The egress proxy: one request, plain or CONNECT, on each connection. */
#pragma once

#include "lib/url.h"
#include "roles/network/dial.h"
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

/* The proxy's way out: straight to the checked addresses, or through the user's own proxy. */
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

/* Both ways, until each side has finished or one fails. */
void relay_tunnel(int client, int server);

/*
 * From the server until it closes. What the client sends is dropped: it would
 * be another request, which nobody has judged.
 */
void relay_response(int client, int server);

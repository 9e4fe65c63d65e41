/* The egress proxy: one request, plain or CONNECT, on each connection. */
#pragma once

#include <netdb.h>

#include "lib/url.h"
#include "roles/network/reporter.h"
#include "roles/network/service.h"
#include "roles/network/wire.h"

/* How long a server may keep a plain HTTP request waiting. */
#define DIAL_SILENCE_SECONDS 600

/* The addresses that a name had at one moment. Only these are ever dialled. */
struct destination {
	struct addrinfo *all;
	struct addrinfo *v; /* those that may be reached */
	size_t nr;
	int failure; /* from getaddrinfo() */
};

/* Looks the host up, keeping every address. That there is none shows when it is dialled. */
void destination_resolve(struct destination *out, const struct url *url);

/*
 * Drops the addresses that are not public or are this machine's, unless a rule
 * names them. If that leaves none, `decision` becomes a denial.
 */
void destination_check(struct destination *destination, const struct url *url,
		       struct reporter *reporter, const struct policy *policy,
		       struct decision *decision);

MUST_USE int destination_dial(int *fd, const struct destination *destination, const struct url *url,
			      struct error *err);
void destination_release(struct destination *destination);

/* `client` has the head of a request. */
void proxy_serve(struct service *service, struct wire *client);

/* These answer the request at hand with an error. The second tells the user too. */
void proxy_refuse(const struct wire *client, int status, const char *reason);
void proxy_fail(struct service *service, const struct wire *client, const char *trouble);

bool proxy_header_is_for_one_hop(const char *line);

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

/* guarded.c: guarded hosts. `text` is the URL as proxy_read_target() spells it. */
bool guarded_is_host(struct service *service, const struct url *url, const char *text);

/* A request whose head has been read; a connection to `origin`, with or without TLS. */
void guarded_serve_request(struct service *service, struct wire *client, const struct url *url);
void guarded_serve_connection(struct service *service, struct wire *client,
			      const struct url *origin);

/* remake.c: a request that the guard has allowed. Everything is lent. */
struct fetch {
	struct service *service;
	struct wire *client;
	const char *url;
	const char *authorization; /* or NULL */
	const struct destination
		*destination; /* NULL for a registry, which may be at any address */
	int redirects;	      /* that were followed to get here */
};

/* Answers the client whatever happens. True if the connection can take another request. */
bool fetch_run(const struct fetch *fetch);

/* mirror.c: a request for REPOSITORY_HOST. */
void mirror_serve(struct service *service, struct wire *client, const struct url *url);

/* ports.c: a connection to a forwarded port, of which nothing has been read. */
void port_serve(struct service *service, struct wire *client, const struct forward *forward);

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

/* From a URL that the policy allows to a connected socket. */
#pragma once

#include <netdb.h>

#include "lib/url.h"
#include "roles/network/reporter.h"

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
		       struct reporter *reporter, struct decision *decision);

MUST_USE int destination_dial(int *fd, const struct destination *destination, const struct url *url,
			      struct error *err);
void destination_release(struct destination *destination);

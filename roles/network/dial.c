#include "roles/network/proxy.h"

#include <ifaddrs.h>

#include "lib/address.h"
#include "roles/network/wire.h"

/* An address that swallows packets, as broken IPv6 does, must not hold up the next for long. */
#define CONNECT_SECONDS 4
#define LAST_CONNECT_SECONDS 20

void destination_resolve(struct destination *out, const struct url *url)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	AUTO_FREE char *port = xasprintf("%d", url->port);

	*out = (struct destination){};
	out->failure = getaddrinfo(url->host, port, &hints, &out->all);
	for (const struct addrinfo *at = out->all; at; at = at->ai_next)
		*ARRAY_APPEND(out->v, out->nr) = *at;
}

/* A local server that listens on all addresses also answers on this machine's public one. */
static bool is_ours(const struct address *address)
{
	struct ifaddrs *all;
	bool found = false;

	if (getifaddrs(&all) < 0)
		return true;
	for (const struct ifaddrs *at = all; at && !found; at = at->ifa_next) {
		int family = at->ifa_addr ? at->ifa_addr->sa_family : AF_UNSPEC;
		struct address own;

		if (family != AF_INET && family != AF_INET6)
			continue;
		own = address_of_socket(at->ifa_addr);
		found = IN6_ARE_ADDR_EQUAL(&own.ip, &address->ip);
	}
	freeifaddrs(all);
	return found;
}

static bool is_granted(const struct address *address, const struct url *url,
		       struct reporter *reporter, const struct policy *policy)
{
	AUTO_FREE char *host = address_format(address);
	AUTO_FREE char *text = xasprintf("%s://%s:%d%s", url->scheme, host, url->port, url->target);
	AUTO(decision) decision = {};

	reporter_judge_by(&decision, reporter, policy, text);
	return decision.effect != EFFECT_DENY && decision.literal_address;
}

static void deny(struct decision *decision, const struct url *url, const struct addrinfo *first)
{
	struct address address = address_of_socket(first->ai_addr);
	AUTO_FREE char *host = address_format(&address);

	decision_release(decision);
	*decision = (struct decision){
		.effect = EFFECT_DENY,
		.rule = xstrdup("network: public addresses only"),
		.reason = xasprintf("%s is at %s, a private or local address; to allow it, add "
				    "\"%s:%d\" to network, or pass --allow-domain %s:%d",
				    url->host, host, host, url->port, host, url->port),
	};
}

void destination_check(struct destination *destination, const struct url *url,
		       struct reporter *reporter, const struct policy *policy,
		       struct decision *decision)
{
	size_t kept = 0;

	for (size_t i = 0; i < destination->nr; i++) {
		struct address address = address_of_socket(destination->v[i].ai_addr);

		if ((address_is_public(&address) && !is_ours(&address)) ||
		    is_granted(&address, url, reporter, policy))
			destination->v[kept++] = destination->v[i];
	}
	if (destination->nr && !kept)
		deny(decision, url, destination->all);
	destination->nr = kept;
}

static int connect_to(const struct addrinfo *address, int seconds)
{
	AUTO_CLOSE int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return -1;
	wire_tune(fd, seconds);
	if (connect(fd, address->ai_addr, address->ai_addrlen) < 0) {
		errno = errno == EINPROGRESS ? ETIMEDOUT : errno;
		return -1;
	}
	wire_tune(fd, DIAL_SILENCE_SECONDS);
	return steal_fd(&fd);
}

int destination_dial(int *fd, const struct destination *destination, const struct url *url,
		     struct error *err)
{
	if (!destination->nr)
		return error_set(err, "cannot resolve %s: %s", url->host,
				 gai_strerror(destination->failure));
	for (size_t i = 0; i < destination->nr; i++) {
		bool last = i + 1 == destination->nr;

		*fd = connect_to(&destination->v[i], last ? LAST_CONNECT_SECONDS : CONNECT_SECONDS);
		if (*fd >= 0)
			return 0;
	}
	return error_errno(err, "cannot connect to %s", url->authority);
}

void destination_release(struct destination *destination)
{
	if (destination->all)
		freeaddrinfo(destination->all);
	free(destination->v);
}

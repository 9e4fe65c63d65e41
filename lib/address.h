/* IP addresses of both families, and which of them are on the public internet. */
#pragma once

#include <netinet/in.h>

#include "lib/common.h"

/* An IPv4 address is kept as ::ffff:a.b.c.d, so both spellings are one value. */
struct address {
	struct in6_addr ip;
};

/* False unless `text` is a dotted quad or an IPv6 address without brackets. */
MUST_USE bool address_parse(struct address *out, const char *text);

/* `socket` is of the family AF_INET or AF_INET6. */
struct address address_of_socket(const struct sockaddr *socket);

/* As it stands in a URL, so IPv6 has brackets. The caller frees it. */
ALLOCATES char *address_format(const struct address *address);

/* `range` is an address, with or without "/BITS". Any other text holds nothing. */
bool address_is_in(const struct address *address, const char *range);

bool address_is_loopback(const struct address *address);

/* False for loopback, private, link-local, multicast and reserved addresses, in any wrapping. */
bool address_is_public(const struct address *address);

#include "lib/address.h"

#include <arpa/inet.h>

#define IPV4_AT 12

/*
 * From IANA's registries of special-purpose addresses, and multicast. The last is Azure's host
 * agent, which looks public.
 */
static const char *const special_ranges[] = {
	"0.0.0.0/8",	 "10.0.0.0/8",	    "100.64.0.0/10",  "127.0.0.0/8",	"169.254.0.0/16",
	"172.16.0.0/12", "192.0.0.0/24",    "192.0.2.0/24",   "192.88.99.0/24", "192.168.0.0/16",
	"198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/3",	"2001::/23",
	"2001:db8::/32", "2002::/16",	    "3fff::/20",      "168.63.129.16",
};

static struct address from_ipv4(const void *bytes)
{
	struct address address = { .ip.s6_addr = { [10] = 0xff, [11] = 0xff } };

	memcpy(address.ip.s6_addr + IPV4_AT, bytes, sizeof(struct in_addr));
	return address;
}

bool address_parse(struct address *out, const char *text)
{
	struct in_addr ipv4;

	if (inet_pton(AF_INET, text, &ipv4) != 1)
		return inet_pton(AF_INET6, text, &out->ip) == 1;
	*out = from_ipv4(&ipv4);
	return true;
}

struct address address_of_socket(const struct sockaddr *socket)
{
	if (socket->sa_family == AF_INET)
		return from_ipv4(&((const struct sockaddr_in *)socket)->sin_addr);
	return (struct address){ ((const struct sockaddr_in6 *)socket)->sin6_addr };
}

char *address_format(const struct address *address)
{
	char text[INET6_ADDRSTRLEN];

	if (IN6_IS_ADDR_V4MAPPED(&address->ip))
		return xstrdup(
			inet_ntop(AF_INET, address->ip.s6_addr + IPV4_AT, text, sizeof(text)));
	return xasprintf("[%s]", inet_ntop(AF_INET6, &address->ip, text, sizeof(text)));
}

bool address_is_in(const struct address *address, const char *range)
{
	const char *slash = strchrnul(range, '/');
	AUTO_FREE char *first = xstrndup(range, slash - range);
	unsigned long bits = 128;
	struct address start;
	char *end;

	if (!address_parse(&start, first))
		return false;
	if (*slash) {
		bits = strtoul(slash + 1, &end, 10);
		if (*end || end == slash + 1 || bits > 128)
			return false;
		bits += strchr(first, ':') ? 0 : 8 * IPV4_AT;
	}
	for (unsigned i = 0; i < MIN(bits, 128); i++)
		if ((address->ip.s6_addr[i / 8] ^ start.ip.s6_addr[i / 8]) & (0x80 >> i % 8))
			return false;
	return true;
}

bool address_is_loopback(const struct address *address)
{
	return address_is_in(address, "127.0.0.0/8") || address_is_in(address, "::1");
}

bool address_is_public(const struct address *address)
{
	/* NAT64 carries an IPv4 address, and on some networks is the only way to one. */
	struct address real = address_is_in(address, "64:ff9b::/96")
				      ? from_ipv4(address->ip.s6_addr + IPV4_AT)
				      : *address;

	for (size_t i = 0; i < ARRAY_SIZE(special_ranges); i++)
		if (address_is_in(&real, special_ranges[i]))
			return false;
	return IN6_IS_ADDR_V4MAPPED(&real.ip) || address_is_in(&real, "2000::/3");
}

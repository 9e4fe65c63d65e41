/* The parts of an http or https URL, and which of the user's proxies leads to it. */
#pragma once

#include "lib/common.h"

/* It owns its strings. */
struct url {
	char *scheme;	 /* in lower case */
	char *userinfo;	 /* still percent-encoded; NULL if there is none */
	char *host;	 /* in lower case; an IPv6 address has no brackets */
	int port;	 /* where none is given, 443 for https and else 80 */
	char *authority; /* the host, in brackets if IPv6, and the port if one was given */
	char *target;	 /* the path and query; at least "/" */
};

/* False unless `text` is SCHEME://HOST and so on. Release `out` either way. This loads libcurl. */
MUST_USE bool url_parse(struct url *out, const char *text);
void url_release(struct url *url);

/* Any text, less the user and password of an http or https URL in it, or any other's password. */
ALLOCATES char *url_without_secrets(const char *text);

/* With %XX for each byte but letters, digits, "-._~" and those in `kept`. The caller frees it. */
ALLOCATES char *url_encode(const char *text, const char *kept);

/* With each %XX replaced by its byte. The caller frees it. */
ALLOCATES char *url_decode(const char *text);

/* Whether the host is "localhost" or a loopback address, by its spelling alone. */
bool url_is_loopback(const struct url *url);

/*
 * The value of http_proxy, https_proxy or all_proxy (in either case) that
 * applies. NULL if there is none, no_proxy covers the host, or it is loopback.
 */
const char *url_user_proxy(const struct url *url);

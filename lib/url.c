#include "lib/url.h"

#include <pthread.h>

#include "lib/address.h"
#include "lib/curl.h"
#include "lib/strbuf.h"
#include "lib/strvec.h"

static struct curl curl;
static pthread_once_t once = PTHREAD_ONCE_INIT;

/* libcurl is a dependency like any that is linked, so there is no going on without it. */
static void bind_curl(void)
{
	AUTO(error) err = {};

	if (curl_bind(&curl, &err) < 0) {
		fprintf(stderr, "error: %s\n", err.message);
		_exit(127);
	}
}

DEFINE_AUTO_PTR(parts, CURLU, curl.url_cleanup)

static char *part(CURLU *parts, CURLUPart which)
{
	char *text = NULL, *copy = curl.url_get(parts, which, &text, 0) ? NULL : xstrdup(text);

	curl.free(text);
	return copy;
}

static char *lower(char *text)
{
	for (char *at = text; at && *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return text;
}

/*
 * The host as it is spelt, since libcurl would make an address of "127.1". NULL if others
 * could read another host there: behind an escape, or a backslash that browsers take for a slash.
 */
static char *spelt_host(const char *after_scheme)
{
	AUTO_FREE char *authority = xstrndup(after_scheme, strcspn(after_scheme, "/?#"));
	const char *host = strchr(authority, '@') ? strrchr(authority, '@') + 1 : authority;

	if (strchr(authority, '\\') || strchr(host, '%'))
		return NULL;
	return xstrndup(host, *host == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":"));
}

char *url_encode(const char *text, const char *kept)
{
	struct strbuf encoded = {};

	for (const unsigned char *at = (const unsigned char *)text; *at; at++)
		strbuf_addf(&encoded,
			    isalnum(*at) || strchr("-._~", *at) || strchr(kept, *at) ? "%c"
										     : "%%%02X",
			    *at);
	return strbuf_detach(&encoded);
}

char *url_decode(const char *text)
{
	char *plain, *copy;

	pthread_once(&once, bind_curl);
	plain = curl.easy_unescape(NULL, text, 0, NULL);
	copy = xstrdup(plain ?: "");
	curl.free(plain);
	return copy;
}

bool url_parse(struct url *out, const char *text)
{
	const char *rest = after_prefix(text + strcspn(text, ":/"), "://");
	AUTO_FREE char *host = NULL, *port = NULL, *user = NULL, *password = NULL, *path = NULL,
		       *query = NULL;
	AUTO_PTR(parts) parts = NULL;

	*out = (struct url){};
	/* libcurl would also take one slash, or three, before the host. */
	if (!rest || *rest == '/')
		return false;
	pthread_once(&once, bind_curl);
	parts = curl.url();
	if (curl.url_set(parts, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME | CURLU_PATH_AS_IS))
		return false;
	host = lower(spelt_host(rest));
	port = part(parts, CURLUPART_PORT);
	if (!host || !*host || text_equal(port, "0"))
		return false;
	user = part(parts, CURLUPART_USER);
	password = part(parts, CURLUPART_PASSWORD);
	path = part(parts, CURLUPART_PATH);
	query = part(parts, CURLUPART_QUERY);
	out->scheme = lower(part(parts, CURLUPART_SCHEME));
	if (user || password)
		out->userinfo =
			xasprintf("%s%s%s", user ?: "", password ? ":" : "", password ?: "");
	out->host = *host == '[' ? xstrndup(host + 1, strlen(host) - 2) : xstrdup(host);
	out->port = port ? (int)strtol(port, NULL, 10) : strcmp(out->scheme, "https") ? 80 : 443;
	out->authority = xasprintf("%s%s%s", host, port ? ":" : "", port ?: "");
	out->target = xasprintf("%s%s%s", path ?: "/", query ? "?" : "", query ?: "");
	return true;
}

void url_release(struct url *url)
{
	free(url->scheme);
	free(url->userinfo);
	free(url->host);
	free(url->authority);
	free(url->target);
	*url = (struct url){};
}

char *url_without_secrets(const char *text)
{
	const char *start = strstr(text, "://"), *at, *colon;

	if (!start || !(at = memrchr(start + 3, '@', strcspn(start + 3, "/"))))
		return xstrdup(text);
	start += strlen("://");
	/* A token may stand in the user's place. */
	if (memmem(text, start - text, "http", strlen("http")))
		return xasprintf("%.*s%s", (int)(start - text), text, at + 1);
	colon = memchr(start, ':', at - start);
	return xasprintf("%.*s%s", (int)((colon ?: at) - text), text, at);
}

bool url_is_loopback(const struct url *url)
{
	struct address address;

	if (address_parse(&address, url->host))
		return address_is_loopback(&address);
	return !strcmp(url->host, "localhost");
}

static const char *either_case(const char *name, const char *upper)
{
	const char *value = getenv(name);

	if (!value || !*value)
		value = getenv(upper);
	return value && *value ? value : NULL;
}

/* An entry of no_proxy is "*", an address, a range, or a domain; the last two may have a port. */
static bool entry_covers(const char *entry, const struct url *url)
{
	AUTO_FREE char *port = xasprintf(":%d", url->port);
	AUTO_FREE char *name = lower(xstrdup(entry + strspn(entry, "*.")));
	size_t host_len = strlen(url->host), len;
	struct address address;

	if (!strcmp(entry, "*"))
		return true;
	if (ends_with(name, port) && strchr(name, ':') == strrchr(name, ':'))
		*strchr(name, ':') = '\0';
	if (address_parse(&address, url->host))
		return address_is_in(&address, name);
	len = strlen(name);
	return ends_with(url->host, name) &&
	       (host_len == len || url->host[host_len - len - 1] == '.');
}

const char *url_user_proxy(const struct url *url)
{
	const char *exceptions = either_case("no_proxy", "NO_PROXY");
	const char *proxy = strcmp(url->scheme, "http") ? either_case("https_proxy", "HTTPS_PROXY")
							: either_case("http_proxy", "HTTP_PROXY");
	AUTO(strvec) entries = {};

	if (url_is_loopback(url))
		return NULL;
	strvec_split(&entries, exceptions ? exceptions : "", ", \t");
	strvec_for_each(entry, &entries)
		if (entry_covers(entry, url))
			return NULL;
	return proxy ? proxy : either_case("all_proxy", "ALL_PROXY");
}

#include "lib/curl.h"

#include "lib/dynamic.h"
#include "lib/url.h"

#define CONNECT_SECONDS 10L

int curl_bind(struct curl *curl, struct error *err)
{
	/* Debian's git depends on the second, so it is there when no other is. */
	static const char *const files[] = { "libcurl.so.4", "libcurl-gnutls.so.4", NULL };
#define SLOT(name) { "curl_" #name, &curl->name },
	const struct dynamic_slot slots[] = { CURL_FUNCTIONS(SLOT) };
#undef SLOT

	return dynamic_bind(files, slots, ARRAY_SIZE(slots), err);
}

int curl_load(struct curl *curl, struct error *err)
{
	if (curl_bind(curl, err) < 0)
		return -1;
	if (curl->global_init(CURL_GLOBAL_DEFAULT))
		return error_set(err, "libcurl failed to start");
	return 0;
}

static void set_proxy(const struct curl *curl, CURL *easy, const char *text, const char *proxy)
{
	AUTO(url) url = {};

	if (!proxy && url_parse(&url, text))
		proxy = url_user_proxy(&url);
	curl->easy_setopt(easy, CURLOPT_PROXY, proxy ? proxy : "");
	curl->easy_setopt(easy, CURLOPT_NOPROXY, "");
	curl->easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
}

void curl_prepare(const struct curl *curl, CURL *easy, const char *url, const char *proxy,
		  char *failure)
{
	/* The curl program reads these; the library does not. */
	const char *bundle = getenv("CURL_CA_BUNDLE");

	if (!bundle || !*bundle)
		bundle = getenv("SSL_CERT_FILE");
	if (bundle && *bundle)
		curl->easy_setopt(easy, CURLOPT_CAINFO, bundle);
	*failure = '\0';
	curl->easy_setopt(easy, CURLOPT_ERRORBUFFER, failure);
	curl->easy_setopt(easy, CURLOPT_URL, url);
#if CURL_AT_LEAST_VERSION(7, 85, 0)
	curl->easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
#else
	curl->easy_setopt(easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
	curl->easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	curl->easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
	curl->easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
	set_proxy(curl, easy, url, proxy);
}

size_t curl_take_header(int *status, struct strvec *headers, const struct curl *curl, CURL *easy,
			char *line, size_t len)
{
	long code = 0;

	if (len > strlen("\r\n"))
		return http_collect_header(line, 1, len, headers);
	curl->easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &code);
	if (code >= HTTP_OK)
		*status = (int)code;
	return len;
}

const char *curl_failure(const struct curl *curl, CURLcode code, const char *failure)
{
	return *failure ? failure : curl->easy_strerror(code);
}

/*
 * libcurl, loaded on first use: linking it would cost every run several
 * milliseconds, and most runs make no request.
 */
#pragma once

#include <curl/curl.h>

#include "lib/http.h"

#define CURL_FUNCTIONS(X) \
	X(global_init)    \
	X(version_info)   \
	X(easy_init)      \
	X(easy_setopt)    \
	X(easy_getinfo)   \
	X(easy_perform)   \
	X(easy_reset)     \
	X(easy_cleanup)   \
	X(easy_strerror)  \
	X(easy_unescape)  \
	X(url)            \
	X(url_set)        \
	X(url_get)        \
	X(url_cleanup)    \
	X(free)           \
	X(slist_append)   \
	X(slist_free_all)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define CURL_POINTER(name) typeof(curl_##name) *name;

/* curl->easy_init() is curl_easy_init(), and so on. */
struct curl {
	CURL_FUNCTIONS(CURL_POINTER)
};

/* Only finds the functions, which is enough for those on URLs. Any thread may call this. */
MUST_USE int curl_bind(struct curl *curl, struct error *err);

/* The same, and starts the library. It stays loaded, so there is nothing to release. Not for two
 * threads at once. */
MUST_USE int curl_load(struct curl *curl, struct error *err);

/*
 * Sets what every transfer here shares: http and https only, no signals, the
 * user's certificate authorities, and `proxy` as in struct http_request.
 * `failure` is CURL_ERROR_SIZE bytes, for curl_failure().
 */
void curl_prepare(const struct curl *curl, CURL *easy, const char *url, const char *proxy,
		  char *failure);

/*
 * For a header callback: collects the lines as http_collect_header() does, and gives what that
 * would. Once the final reply's head is whole, it sets *status, which must start as 0.
 */
size_t curl_take_header(int *status, struct strvec *headers, const struct curl *curl, CURL *easy,
			char *line, size_t len);

/* The best words for why a transfer gave `code`. */
const char *curl_failure(const struct curl *curl, CURLcode code, const char *failure);

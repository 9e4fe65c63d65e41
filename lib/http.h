/*
 * A blocking client for http and https.
 *
 *	struct http_request request = { .url = url, .timeout = 30 };
 *	AUTO(http_response) response = {};
 *
 *	if (http_fetch(&response, &request, err) < 0)
 */
#pragma once

#include "lib/error.h"
#include "lib/strbuf.h"
#include "lib/strvec.h"

#define HTTP_BODY_DEFAULT_MAX (16 * MIB)
#define HTTP_REDIRECTS_MAX 5

enum {
	HTTP_OK = 200,
	HTTP_BAD_REQUEST = 400,
	HTTP_UNAUTHORIZED = 401,
	HTTP_PAYMENT_REQUIRED = 402,
	HTTP_FORBIDDEN = 403,
	HTTP_NOT_FOUND = 404,
	HTTP_TOO_MANY_REQUESTS = 429,
	HTTP_INTERNAL_SERVER_ERROR = 500,
	HTTP_BAD_GATEWAY = 502,
};

/* A reason phrase for any status. Clients go by the number, and only show this. */
const char *http_phrase(int status);

/* Everything is lent, and only `url` is needed. */
struct http_request {
	const char *method; /* NULL: POST with a body, else GET */
	const char *url;
	const struct strvec *headers; /* "Name: value" */
	const char *body;
	size_t body_len; /* 0: strlen(body) */
	double timeout;	 /* seconds for everything; 0 is no limit */
	size_t max_body; /* after decompression; 0 is HTTP_BODY_DEFAULT_MAX */

	/* NULL: the user's own, as by url_user_proxy(); "": none; else always this one. */
	const char *proxy;

	const char *authorities; /* a file of them, in place of the user's usual ones */

	/* For GET and HEAD. Once a redirect leaves the origin, `headers` are no longer sent. */
	bool follow_redirects;
};

struct http_response {
	int status;
	struct strvec headers; /* "name: value", the name in lower case */
	struct strbuf body;
	bool truncated; /* the body was cut at max_body */
};

/*
 * Any status is success. Where a second try might help, the error's errnum is
 * ETIMEDOUT, ECONNREFUSED (no connection was made) or ECONNRESET (it broke).
 */
MUST_USE int http_fetch(struct http_response *out, const struct http_request *request,
			struct error *err);
void http_response_release(struct http_response *response);

/* The value of the first header of that name, in any case, among "Name: value" lines; or NULL. */
const char *http_header(const struct strvec *headers, const char *name);

/*
 * For libcurl's CURLOPT_HEADERFUNCTION: collects the headers of the final reply
 * in `headers`, a struct strvec, as struct http_response has them.
 */
size_t http_collect_header(char *line, size_t size, size_t len, void *headers);

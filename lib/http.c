#include "lib/http.h"

#include "lib/clock.h"
#include "lib/curl.h"
#include "lib/url.h"

#define HEADER_COUNT_MAX 1024

struct transfer {
	struct curl curl;
	CURL *easy;
	struct curl_slist *headers;
	char failure[CURL_ERROR_SIZE];
	struct http_response *response;
	size_t max_body;
};

static void transfer_release(struct transfer *transfer)
{
	if (!transfer->easy)
		return;
	transfer->curl.easy_cleanup(transfer->easy);
	transfer->curl.slist_free_all(transfer->headers);
}

const char *http_phrase(int status)
{
	switch (status) {
	case HTTP_BAD_REQUEST:
		return "Bad Request";
	case HTTP_UNAUTHORIZED:
		return "Unauthorized";
	case HTTP_PAYMENT_REQUIRED:
		return "Payment Required";
	case HTTP_FORBIDDEN:
		return "Forbidden";
	case HTTP_NOT_FOUND:
		return "Not Found";
	case HTTP_BAD_GATEWAY:
		return "Bad Gateway";
	default:
		return status < HTTP_BAD_REQUEST ? "OK" : "Error";
	}
}

const char *http_header(const struct strvec *headers, const char *name)
{
	size_t len = strlen(name);

	strvec_for_each(line, headers)
		if (!strncasecmp(line, name, len) && line[len] == ':')
			return line + len + 1 + strspn(line + len + 1, " \t");
	return NULL;
}

size_t http_collect_header(char *line, UNUSED size_t size, size_t len, void *headers)
{
	struct strvec *lines = headers;
	AUTO(strbuf) text = {};

	strbuf_add(&text, line, len);
	strbuf_rtrim(&text);
	if (starts_with(strbuf_str(&text), "HTTP/")) {
		strvec_release(lines);
	} else if (strchr(strbuf_str(&text), ':')) {
		for (char *at = text.buf; *at != ':'; at++)
			*at = (char)tolower((unsigned char)*at);
		strvec_push(lines, text.buf);
	}
	return lines->nr > HEADER_COUNT_MAX ? 0 : len;
}

static size_t collect_body(char *data, UNUSED size_t size, size_t len, void *context)
{
	struct transfer *transfer = context;
	struct http_response *response = transfer->response;
	size_t taken = MIN(len, transfer->max_body - response->body.len);

	strbuf_add(&response->body, data, taken);
	response->truncated = taken < len;
	return taken;
}

static int set_headers(struct transfer *transfer, const struct strvec *headers, struct error *err)
{
	const struct curl *curl = &transfer->curl;

	transfer->headers = curl->slist_append(NULL, "Expect:");
	for (size_t i = 0; headers && i < headers->nr; i++) {
		const char *line = headers->v[i];

		if (strpbrk(line, "\r\n"))
			return error_set(err, "the header '%.*s' has a line break in it",
					 (int)strcspn(line, ":\r\n"), line);
		transfer->headers = curl->slist_append(transfer->headers, line);
	}
	curl->easy_setopt(transfer->easy, CURLOPT_HTTPHEADER, transfer->headers);
	return 0;
}

static void set_request(struct transfer *transfer, const struct http_request *request)
{
	const struct curl *curl = &transfer->curl;
	CURL *easy = transfer->easy;

	curl_prepare(curl, easy, request->url, request->proxy, transfer->failure);
	if (request->authorities)
		curl->easy_setopt(easy, CURLOPT_CAINFO, request->authorities);
	curl->easy_setopt(easy, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
	curl->easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
	curl->easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
	curl->easy_setopt(easy, CURLOPT_NOBODY, (long)text_equal(request->method, "HEAD"));
	if (request->body) {
		size_t len = request->body_len ? request->body_len : strlen(request->body);

		curl->easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)len);
		curl->easy_setopt(easy, CURLOPT_POSTFIELDS, request->body);
	}
	if (request->timeout)
		curl->easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)MAX(request->timeout * 1000, 1));
	curl->easy_setopt(easy, CURLOPT_HEADERFUNCTION, http_collect_header);
	curl->easy_setopt(easy, CURLOPT_HEADERDATA, &transfer->response->headers);
	curl->easy_setopt(easy, CURLOPT_WRITEFUNCTION, collect_body);
	curl->easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
}

static int errnum_of(CURLcode code)
{
	switch (code) {
	case CURLE_OPERATION_TIMEDOUT:
		return ETIMEDOUT;
	case CURLE_COULDNT_RESOLVE_HOST:
	case CURLE_COULDNT_RESOLVE_PROXY:
	case CURLE_COULDNT_CONNECT:
		return ECONNREFUSED;
	case CURLE_PARTIAL_FILE:
	case CURLE_GOT_NOTHING:
	case CURLE_SEND_ERROR:
	case CURLE_RECV_ERROR:
	case CURLE_SSL_CONNECT_ERROR:
	case CURLE_HTTP2:
	case CURLE_HTTP2_STREAM:
		return ECONNRESET;
	default:
		return 0;
	}
}

/* One request; `location` gets where a redirect points, or NULL. */
static int fetch_once(struct http_response *out, char **location,
		      const struct http_request *request, struct error *err)
{
	AUTO(transfer) transfer = { .response = out };
	const struct curl *curl = &transfer.curl;
	char *redirect = NULL;
	long status = 0;
	CURLcode code;

	transfer.max_body = request->max_body ? request->max_body : HTTP_BODY_DEFAULT_MAX;
	if (curl_load(&transfer.curl, err) < 0)
		return -1;
	if (!(transfer.easy = curl->easy_init()))
		return error_set(err, "libcurl failed to start");
	set_request(&transfer, request);
	if (set_headers(&transfer, request->headers, err) < 0)
		return -1;
	code = curl->easy_perform(transfer.easy);
	if (code && !out->truncated) {
		error_store(err, 0, false, "%s", curl_failure(curl, code, transfer.failure));
		err->errnum = errnum_of(code);
		return -1;
	}
	curl->easy_getinfo(transfer.easy, CURLINFO_RESPONSE_CODE, &status);
	curl->easy_getinfo(transfer.easy, CURLINFO_REDIRECT_URL, &redirect);
	out->status = (int)status;
	*location = xstrdup_or_null(redirect);
	return 0;
}

static bool same_origin(const char *a, const char *b)
{
	AUTO(url) first = {}, second = {};

	return url_parse(&first, a) && url_parse(&second, b) && first.port == second.port &&
	       !strcmp(first.scheme, second.scheme) && !strcmp(first.host, second.host);
}

static bool follows_redirects(const struct http_request *request)
{
	return request->follow_redirects && !request->body &&
	       (!request->method || !strcmp(request->method, "GET") ||
		!strcmp(request->method, "HEAD"));
}

/* libcurl's own following would carry headers such as PRIVATE-TOKEN to the next host. */
int http_fetch(struct http_response *out, const struct http_request *request, struct error *err)
{
	double deadline = clock_now() + request->timeout;
	struct http_request next = *request;
	AUTO(strvec) visited = {};

	while (visited.nr <= HTTP_REDIRECTS_MAX) {
		AUTO_FREE char *location = NULL;

		http_response_release(out);
		if (fetch_once(out, &location, &next, err) < 0)
			return -1;
		if (!location || !follows_redirects(request))
			return 0;
		if (!same_origin(next.url, location))
			next.headers = NULL;
		if (request->timeout)
			next.timeout = MAX(deadline - clock_now(), 0.001);
		next.url = location;
		strvec_push_owned(&visited, steal(location));
	}
	return error_set(err, "more than %d redirects", HTTP_REDIRECTS_MAX);
}

void http_response_release(struct http_response *response)
{
	strvec_release(&response->headers);
	strbuf_release(&response->body);
	*response = (struct http_response){};
}

/* Making a role's request to a guarded host anew, with libcurl, and streaming the reply back. */
#include "lib/address.h"
#include "lib/http.h"
#include "roles/network/proxy.h"
#include "roles/network/response.h"

#define HTTP_NO_CONTENT 204
#define HTTP_NOT_MODIFIED 304

struct transfer {
	const struct fetch *fetch;
	CURL *easy;
	struct curl_slist *request_headers, *addresses;
	char failure[CURL_ERROR_SIZE];
	struct strbuf upload;

	int status; /* 0 until the reply's head is in */
	struct strvec headers;
	char *elsewhere; /* where it redirects to, if we are to follow */
	bool has_body;
	struct response response;
};

static void transfer_release(struct transfer *transfer)
{
	struct service *service = transfer->fetch->service;

	if (transfer->easy) {
		service_return_handle(service, transfer->easy);
		service->curl.slist_free_all(transfer->request_headers);
		service->curl.slist_free_all(transfer->addresses);
	}
	strbuf_release(&transfer->upload);
	strvec_release(&transfer->headers);
	free(transfer->elsewhere);
	response_release(&transfer->response);
}

/* Registries keep their files with storage services, whose names no setting has. */
static char *find_elsewhere(const struct transfer *transfer)
{
	const struct fetch *fetch = transfer->fetch;
	const char *location = http_header(&transfer->headers, "location");
	AUTO(url) url = {};

	if (transfer->status / 100 != 3 || (fetch->destination && !fetch->redirects) ||
	    !strcmp(fetch->client->method, "POST") || !location || !url_parse(&url, location) ||
	    registries_site(fetch->service->spec->guard->registries, &url))
		return NULL;
	return xstrdup(location);
}

static void begin_response(struct transfer *transfer)
{
	static const char *const framing[] = { "content-length", "transfer-encoding", "trailer",
					       NULL };
	/* A session's cookie is as good as the token. libcurl has unpacked the body. */
	static const char *const with_token[] = { "set-cookie", "content-encoding", "authorization",
						  NULL };
	const struct wire *client = transfer->fetch->client;
	AUTO(strbuf) lines = {};

	transfer->has_body = strcmp(client->method, "HEAD") != 0 &&
			     transfer->status != HTTP_NO_CONTENT &&
			     transfer->status != HTTP_NOT_MODIFIED;
	strvec_for_each(line, &transfer->headers)
		if (!proxy_header_is_for_one_hop(line) && !strchr(line, '\r') &&
		    !wire_header_is(line, framing + !transfer->has_body) &&
		    !(transfer->fetch->authorization && wire_header_is(line, with_token)))
			strbuf_addf(&lines, "%s\r\n", line);
	transfer->response.chunked =
		transfer->has_body && client->keep_alive && client->minor_version;
	response_begin_with(&transfer->response, transfer->status, &lines);
}

static size_t on_header(char *line, UNUSED size_t size, size_t len, void *data)
{
	struct transfer *transfer = data;

	if (transfer->status)
		return len;
	len = curl_take_header(&transfer->status, &transfer->headers,
			       &transfer->fetch->service->curl, transfer->easy, line, len);
	if (transfer->status && !(transfer->elsewhere = find_elsewhere(transfer)))
		begin_response(transfer);
	return len;
}

static size_t on_body(char *data, UNUSED size_t size, size_t len, void *context)
{
	struct transfer *transfer = context;

	if (!transfer->elsewhere)
		response_send(&transfer->response, data, len);
	return transfer->response.gone ? 0 : len;
}

static size_t on_upload(char *out, UNUSED size_t size, size_t room, void *data)
{
	struct transfer *transfer = data;
	struct wire *client = transfer->fetch->client;
	AUTO(error) err = {};
	size_t len;

	while (!transfer->upload.len && !client->complete)
		if (wire_read_body(client, &transfer->upload, &err) < 0)
			return CURL_READFUNC_ABORT;
	len = MIN(room, transfer->upload.len);
	memcpy(out, strbuf_str(&transfer->upload), len);
	strbuf_drop_front(&transfer->upload, len);
	return len;
}

static void set_headers(struct transfer *transfer)
{
	/* Some servers would take a method or a path from these in place of the real one. */
	static const char *const ours[] = { "host",
					    "content-length",
					    "transfer-encoding",
					    "trailer",
					    "expect",
					    "http2-settings",
					    "x-http-method",
					    "x-http-method-",
					    "x-method-override",
					    "x-original-",
					    "x-rewrite-url",
					    "x-forwarded-",
					    "forwarded",
					    NULL };
	static const char *const with_token[] = { "authorization", "accept-encoding", NULL };
	const struct fetch *fetch = transfer->fetch;
	const struct curl *curl = &fetch->service->curl;
	AUTO(strvec) lines = {};

	strvec_push(&lines, "Expect:");
	strvec_for_each(line, &fetch->client->headers)
		if (!proxy_header_is_for_one_hop(line) && !wire_header_is(line, ours) &&
		    !((fetch->authorization || fetch->redirects) &&
		      wire_header_is(line, with_token)))
			strvec_push(&lines, line);
	if (fetch->authorization)
		strvec_pushf(&lines, "Authorization: %s", fetch->authorization);
	strvec_for_each(line, &lines)
		transfer->request_headers = curl->slist_append(transfer->request_headers, line);
	curl->easy_setopt(transfer->easy, CURLOPT_HTTPHEADER, transfer->request_headers);

	/* The token can be struck out only of a body that is not packed. */
	if (fetch->authorization)
		curl->easy_setopt(
			transfer->easy, CURLOPT_ACCEPT_ENCODING,
			strstr(http_header(&fetch->client->headers, "accept-encoding") ?: "",
			       "gzip")
				? "gzip"
				: "identity");
}

/* Has libcurl dial only the addresses that were checked. */
static int set_addresses(struct transfer *transfer, struct error *err)
{
	const struct destination *destination = transfer->fetch->destination;
	const struct curl *curl = &transfer->fetch->service->curl;
	AUTO(strbuf) entry = {};
	AUTO(url) url = {};
	struct address literal;

	if (!destination || !url_parse(&url, transfer->fetch->url) || url_user_proxy(&url) ||
	    address_parse(&literal, url.host))
		return 0;
	if (!destination->nr)
		return error_set(err, "its name does not resolve");
	strbuf_addf(&entry, "%s:%d", url.host, url.port);
	for (size_t i = 0; i < destination->nr; i++) {
		struct address address = address_of_socket(destination->v[i].ai_addr);
		AUTO_FREE char *text = address_format(&address);

		strbuf_addf(&entry, "%c%s", i ? ',' : ':', text);
	}
	transfer->addresses = curl->slist_append(NULL, entry.buf);
	curl->easy_setopt(transfer->easy, CURLOPT_RESOLVE, transfer->addresses);
	return 0;
}

static void set_request(struct transfer *transfer)
{
	const struct fetch *fetch = transfer->fetch;
	const struct curl *curl = &fetch->service->curl;
	const char *method = fetch->client->method;
	bool is_head = !strcmp(method, "HEAD");
	CURL *easy = transfer->easy;

	curl_prepare(curl, easy, fetch->url, NULL, transfer->failure);
	curl->easy_setopt(easy, CURLOPT_CAINFO, fetch->service->spec->guard->trusted);
	curl->easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
	curl->easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl->easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, (long)DIAL_SILENCE_SECONDS);
	curl->easy_setopt(easy, CURLOPT_NOBODY, (long)is_head);
	if (!is_head && strcmp(method, "GET") != 0) {
		curl->easy_setopt(easy, CURLOPT_UPLOAD, 1L);
		curl->easy_setopt(easy, CURLOPT_CUSTOMREQUEST, method);
		curl->easy_setopt(
			easy, CURLOPT_INFILESIZE_LARGE,
			(curl_off_t)(fetch->client->chunked ? -1 : MAX(fetch->client->length, 0)));
		curl->easy_setopt(easy, CURLOPT_READFUNCTION, on_upload);
		curl->easy_setopt(easy, CURLOPT_READDATA, transfer);
	}
	curl->easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
	curl->easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
	curl->easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
	curl->easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
	set_headers(transfer);
}

static int perform(struct transfer *transfer, struct error *err)
{
	struct service *service = transfer->fetch->service;
	CURLcode code;

	if (service_take_handle(&transfer->easy, service, err) < 0 ||
	    set_addresses(transfer, err) < 0)
		return -1;
	set_request(transfer);
	code = service->curl.easy_perform(transfer->easy);
	return code ? error_set(err, "%s", curl_failure(&service->curl, code, transfer->failure))
		    : 0;
}

/* No credential follows, and the address must be public unless a rule names it. */
static bool follow(const struct fetch *from, const char *location)
{
	struct reporter *reporter = &from->service->reporter;
	AUTO(destination) destination = {};
	AUTO(decision) decision = {};
	AUTO(url) url = {};
	struct fetch next = { from->service, from->client, location,
			      NULL,	     &destination, from->redirects + 1 };

	if (from->redirects == HTTP_REDIRECTS_MAX || !url_parse(&url, location)) {
		proxy_fail(from->service, from->client, "the registry redirects too often");
		return false;
	}
	destination_resolve(&destination, &url);
	destination_check(&destination, &url, reporter, reporter->policy, &decision);
	if (decision.effect != EFFECT_DENY)
		return fetch_run(&next);
	proxy_fail(from->service, from->client, decision.reason);
	return false;
}

bool fetch_run(const struct fetch *fetch)
{
	static const struct secrets none;
	struct wire *client = fetch->client;
	AUTO(transfer) transfer = {
		.fetch = fetch,
		.response = { .fd = client->fd,
			      .tls = client->tls,
			      .key = fetch->authorization ? &fetch->service->spec->guard->secrets
							  : &none },
	};
	AUTO(error) err = {};
	AUTO(url) url = {};

	if (perform(&transfer, &err) < 0) {
		/* A reply that broke off must not look whole. */
		if ((!transfer.status || transfer.elsewhere) && url_parse(&url, fetch->url)) {
			error_prepend(&err, "cannot reach %s", url.authority);
			proxy_fail(fetch->service, client, err.message);
		}
		return false;
	}
	if (transfer.elsewhere)
		return follow(fetch, transfer.elsewhere);
	response_end(&transfer.response);
	/* A GET's body is never sent on. One that is not empty ends the connection. */
	return transfer.response.chunked && !transfer.response.gone &&
	       (client->complete || (!client->chunked && client->length <= 0));
}

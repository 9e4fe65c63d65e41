#include "roles/network/proxy.h"

#include "lib/text.h"
#include "roles/network/gateway.h"

#define PHRASE_MAX 300
#define INTERIM_MAX 16

static bool is_tunnel(const struct wire *client)
{
	return !strcmp(client->method, "CONNECT");
}

int proxy_read_target(struct url *url, char **text, const struct wire *client, struct error *err)
{
	bool tunnel = is_tunnel(client);
	AUTO_FREE char *asked =
		xasprintf("%s%s", tunnel ? "https://" : "", strbuf_str(&client->start));
	AUTO_FREE char *origin = NULL;

	if (!url_parse(url, asked))
		return error_set(err, "this is a proxy: a request must name a whole URL");
	if (!tunnel && strcmp(url->scheme, "http") != 0)
		return error_set(err, "only http:// URLs are forwarded; use CONNECT for the rest");
	/* The user's own proxy might answer this method itself, and echo its password back. */
	if (!strcmp(client->method, "TRACE"))
		return error_set(err, "TRACE is not forwarded");
	origin = xasprintf("%s://%s", url->scheme, url->authority);
	if (tunnel && ends_with(origin, ":443"))
		*strrchr(origin, ':') = '\0';
	*text = xasprintf("%s%s", origin, url->target);
	return 0;
}

bool proxy_header_is_for_one_hop(const char *line)
{
	static const char *const names[] = { "connection", "keep-alive", "proxy-",
					     "te",	   "upgrade",	 NULL };

	return wire_header_is(line, names);
}

static void add_headers(struct strbuf *out, const struct wire *from, const char *const *dropped)
{
	strvec_for_each(line, &from->headers)
		if (!proxy_header_is_for_one_hop(line) && !wire_header_is(line, dropped))
			strbuf_addf(out, "%s\r\n", line);
}

void proxy_add_request(struct strbuf *out, const struct wire *client, const struct url *url,
		       bool whole_url)
{
	static const char *const ours[] = { "host",    "content-length", "transfer-encoding",
					    "trailer", "expect",	 "http2-settings",
					    NULL };

	strbuf_addf(out, "%s ", client->method);
	if (whole_url)
		strbuf_addf(out, "http://%s", url->authority);
	strbuf_addf(out, "%s HTTP/1.%d\r\nHost: %s\r\nConnection: close\r\n", url->target,
		    client->minor_version != 0, url->authority);
	add_headers(out, client, ours);
	if (client->chunked)
		strbuf_addstr(out, "Transfer-Encoding: chunked\r\n");
	else if (client->length >= 0)
		strbuf_addf(out, "Content-Length: %" PRId64 "\r\n", client->length);
}

/* Many clients show only the status line of a failed CONNECT, so the reason goes there too. */
void proxy_refuse(const struct wire *client, int status, const char *reason)
{
	AUTO_FREE char *body = xasprintf("git agent: %s\n", reason);
	AUTO_FREE char *phrase = text_one_line(body, PHRASE_MAX);

	wire_respond(client->fd, client->tls, status, phrase, "text/plain; charset=utf-8", body);
}

void proxy_fail(struct service *service, const struct wire *client, const char *trouble)
{
	reporter_send(&service->reporter, "trouble", json_new_string(trouble));
	proxy_refuse(client, HTTP_BAD_GATEWAY, trouble);
}

/* A server may answer and stop reading, so a failure to send is not yet an error. */
static int send_body(struct wire *client, int server, struct strbuf *unsent, struct error *err)
{
	AUTO(strbuf) piece = {};

	while (wire_send(server, NULL, unsent) && !client->complete) {
		if (wire_read_body(client, &piece, err) < 0)
			return -1;
		if (!client->chunked)
			strbuf_add(unsent, piece.buf, piece.len);
		else if (piece.len)
			wire_add_chunk(unsent, piece.buf, piece.len);
		if (client->chunked && client->complete)
			wire_add_chunk(unsent, "", 0);
		strbuf_drop_front(&piece, piece.len);
	}
	return 0;
}

static int read_final_head(struct wire *server, struct error *err)
{
	for (int i = 0; i < INTERIM_MAX; i++) {
		if (wire_read_head(server, WIRE_RESPONSE, err) < 0)
			return -1;
		if (server->status >= HTTP_OK)
			return 0;
	}
	return error_set(err, "too many interim responses");
}

/* Squid's error pages quote the request, and before version 7.2 the password in it too. */
static bool withhold_error_page(const struct wire *client, const struct wire *proxy)
{
	const char *code = http_header(&proxy->headers, "x-squid-error");
	AUTO_FREE char *reason = code ? xasprintf("the host's own proxy: %s", code) : NULL;

	if (reason)
		proxy_refuse(client, proxy->status, reason);
	return reason;
}

static int forward(struct wire *client, const struct url *url, const struct outbound *outbound,
		   struct error *err)
{
	AUTO(wire) server = { .fd = outbound->fd };
	AUTO(strbuf) out = {};

	proxy_add_request(&out, client, url, outbound->to_proxy);
	if (outbound->authorization)
		strbuf_addf(&out, "%s\r\n", outbound->authorization);
	strbuf_addstr(&out, "\r\n");
	if (send_body(client, server.fd, &out, err) < 0)
		return error_prefix(err, "the request's body");
	if (read_final_head(&server, err) < 0)
		return error_prefix(err, "no answer from %s", url->authority);
	if (outbound->authorization && withhold_error_page(client, &server))
		return 0;
	strbuf_addf(&out, "HTTP/1.1 %d %s\r\n", server.status, strbuf_str(&server.start));
	add_headers(&out, &server, (const char *const[]){ NULL });
	strbuf_addstr(&out, "Connection: close\r\n\r\n");
	strbuf_add(&out, server.pending.buf, server.pending.len);
	if (wire_send(client->fd, NULL, &out))
		relay_response(client->fd, server.fd);
	return 0;
}

/* Afterwards `pending` holds what the client has already sent into the tunnel. */
static int establish(struct wire *client, struct error *err)
{
	AUTO(strbuf) out = {};

	if (wire_read_body(client, &out, err) < 0)
		return -1;
	strbuf_addstr(&out, "HTTP/1.1 200 Connection established\r\n\r\n");
	wire_send(client->fd, NULL, &out);
	return 0;
}

static int carry(struct service *service, struct wire *client, const struct url *url,
		 const struct destination *destination, struct error *err)
{
	AUTO(outbound) outbound = { .fd = -1 };

	if (outbound_open(&outbound, service, url, destination, is_tunnel(client), err) < 0)
		return -1;
	if (!is_tunnel(client))
		return forward(client, url, &outbound, err);
	if (establish(client, err) < 0)
		return -1;
	if (wire_send(outbound.fd, NULL, &client->pending))
		relay_tunnel(client->fd, outbound.fd);
	return 0;
}

/* Where a rule names 127.0.0.1, clients send even their calls to the gateway here. */
static int hand_to_gateway(struct service *service, struct wire *client, struct error *err)
{
	if (is_tunnel(client) &&
	    (establish(client, err) < 0 || wire_read_head(client, WIRE_REQUEST, err) < 0))
		return -1;
	gateway_serve(service, client);
	return 0;
}

static void refuse_denied(const struct wire *client, const struct url *url, const char *reason)
{
	const char *advice = url_is_loopback(url) && strcmp(url->host, "localhost") != 0
				     ? ".\nA server inside the sandbox is at localhost."
				     : "";
	AUTO_FREE char *text = xasprintf("%s%s", reason, advice);

	proxy_refuse(client, HTTP_FORBIDDEN, text);
}

static int judge_and_carry(struct service *service, struct wire *client, const struct url *url,
			   const char *text, struct error *err)
{
	AUTO(destination) destination = {};
	AUTO(decision) decision = {};

	reporter_judge(&decision, &service->reporter, text);
	/* A refused name is not even looked up: the query itself could carry data out. */
	if (decision.effect != EFFECT_DENY) {
		destination_resolve(&destination, url);
		destination_check(&destination, url, &service->reporter, service->reporter.policy,
				  &decision);
	}
	reporter_action(&service->reporter, text, &decision);
	if (decision.effect != EFFECT_DENY)
		return carry(service, client, url, &destination, err);
	refuse_denied(client, url, decision.reason);
	return 0;
}

static int dispatch(struct service *service, struct wire *client, const struct url *url,
		    const char *text, struct error *err)
{
	const struct guard *guard = service->spec->guard;

	if (url->port == service->gateway_port && !strcmp(url->host, "127.0.0.1"))
		return hand_to_gateway(service, client, err);
	if (guard && guard->registries && !is_tunnel(client) && !strcmp(url->host, REPOSITORY_HOST))
		mirror_serve(service, client, url);
	else if (!guarded_is_host(service, url, text))
		return judge_and_carry(service, client, url, text, err);
	else if (!is_tunnel(client))
		guarded_serve_request(service, client, url);
	else if (establish(client, err) < 0)
		return -1;
	else
		guarded_serve_connection(service, client, url);
	return 0;
}

void proxy_serve(struct service *service, struct wire *client)
{
	AUTO_FREE char *text = NULL;
	AUTO(error) err = {};
	AUTO(url) url = {};

	if (proxy_read_target(&url, &text, client, &err) < 0) {
		proxy_refuse(client, HTTP_BAD_REQUEST, err.message);
		return;
	}
	if (dispatch(service, client, &url, text, &err) < 0)
		proxy_fail(service, client, err.message);
}

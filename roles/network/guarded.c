/* Serving a connection to a guarded host: each request is read, judged, and handed to remake.c. */
#include <stdatomic.h>
#include <sys/socket.h>

#include "lib/http.h"
#include "lib/parallel.h"
#include "lib/text.h"
#include "roles/network/proxy.h"

#define TLS_HANDSHAKE 0x16
#define HELLO_MICROSECONDS 3000
#define HELLO_MICROSECONDS_MAX 500000
#define LISTING_SECONDS 20

/* The links of a Python index, and the "dl" of Cargo's config.json. */
static void add_download_hosts(struct registries *hosts, const char *page)
{
	for (const char *at = page; (at = strstr(at, "\"http")); at++) {
		AUTO_FREE char *url = xstrndup(at + 1, strcspn(at + 1, "\"{"));
		const char *key = at;

		while (key > page && strchr(" :=\"", key[-1]))
			key--;
		if (key - page > 4 &&
		    (starts_with(key - 4, "href") || starts_with(key - 3, "\"dl")))
			registries_add_site(hosts, url);
	}
}

static void read_listing(struct service *service, const char *text)
{
	const struct guard *guard = service->spec->guard;
	AUTO(http_response) response = {};
	AUTO(strvec) headers = {};
	AUTO(error) err = {};
	AUTO(url) url = {};
	struct http_request request = { .url = text,
					.headers = &headers,
					.timeout = LISTING_SECONDS,
					.follow_redirects = true,
					.authorities = guard->trusted };
	const char *authorization =
		url_parse(&url, text) ? registries_authorization(guard->registries, &url) : NULL;

	if (authorization)
		strvec_pushf(&headers, "Authorization: %s", authorization);
	if (!http_fetch(&response, &request, &err) && response.status == HTTP_OK)
		add_download_hosts(&service->download_hosts, strbuf_str(&response.body));
}

/* With `ask`, the registries are asked first, once. That waits until a host would be refused. */
static bool is_download_host(struct service *service, const struct url *url, bool ask)
{
	const struct registries *registries = service->spec->guard->registries;
	AUTO(strvec) asked = {};
	HOLD(&service->listing_lock);

	for (size_t i = 0;
	     ask && registries && !service->listings_read && i < registries->listings.nr; i++) {
		if (!strvec_has(&asked, registries->listings.v[i]))
			read_listing(service, registries->listings.v[i]);
		strvec_push(&asked, registries->listings.v[i]);
	}
	service->listings_read |= ask;
	return registries_site(&service->download_hosts, url);
}

static struct ruling rule_on(struct service *service, const char *method, const struct url *url,
			     const char *type)
{
	const struct guard *guard = service->spec->guard;
	bool is_site = guard->registries && registries_site(guard->registries, url);

	return guard_judge(guard, &(struct guarded_request){
					  method, url, type,
					  !is_site && is_download_host(service, url, false) });
}

bool guarded_is_host(struct service *service, const struct url *url, const char *text)
{
	AUTO(decision) decision = {};

	if (!service->spec->guard)
		return false;
	if (rule_on(service, "GET", url, NULL).kind)
		return true;
	reporter_judge(&decision, &service->reporter, text);
	return decision.effect == EFFECT_DENY && is_download_host(service, url, true);
}

/* Only the policy file can still refuse a host that the guard has admitted. */
static int admit(struct policy **out, struct service *service, const struct url *url,
		 struct error *err)
{
	AUTO(strvec) host = {};
	HOLD(&service->reporter.lock);

	strvec_pushf(&host, strchr(url->host, ':') ? "[%s]:%d" : "%s:%d", url->host, url->port);
	strvec_extend(&host, &service->spec->guard->all_hosts);
	return policy_compile(out, service->spec->rules, &host, err);
}

static void refuse_method(struct decision *out, const struct wire *client, const struct url *url,
			  bool is_registry)
{
	decision_release(out);
	*out = (struct decision){
		.effect = EFFECT_DENY,
		.rule = xstrdup(is_registry ? "registries" : "network: methods"),
		.reason = xasprintf(is_registry ? "%s may only be read, so %s is refused"
						: "the rule for %s does not allow %s",
				    url->authority, client->method),
	};
}

/* True if the connection can take another request. */
static bool serve_request(struct service *service, struct wire *client, const struct url *url,
			  const struct policy *admitted)
{
	AUTO_FREE char *text = xasprintf("%s://%s%s", url->scheme, url->authority, url->target);
	struct ruling ruling = rule_on(service, client->method, url,
				       http_header(&client->headers, "content-type"));
	AUTO(destination) destination = {};
	AUTO(decision) decision = {};
	struct fetch fetch = { service, client, text, ruling.authorization };

	reporter_judge_by(&decision, &service->reporter,
			  ruling.kind >= RULING_BY_RULE ? admitted : service->reporter.policy,
			  text);
	if (ruling.kind == RULING_BAD_METHOD ||
	    (ruling.kind == RULING_NOT_READ && decision.effect == EFFECT_DENY))
		refuse_method(&decision, client, url, ruling.kind == RULING_NOT_READ);
	if (decision.effect != EFFECT_DENY && ruling.kind != RULING_REGISTRY) {
		destination_resolve(&destination, url);
		destination_check(&destination, url, &service->reporter, admitted, &decision);
		fetch.destination = &destination;
	}
	reporter_action(&service->reporter, text, &decision);
	if (decision.effect != EFFECT_DENY)
		return fetch_run(&fetch);
	proxy_refuse(client, HTTP_FORBIDDEN, decision.reason);
	return false;
}

/* Whatever the request says of a host is ignored: it goes where its connection was opened to. */
static bool read_target(struct url *out, const struct wire *client, const struct url *origin)
{
	const char *scheme = client->tls ? "https" : "http";
	AUTO_FREE char *host = xasprintf(strchr(origin->host, ':') ? "[%s]" : "%s", origin->host);
	AUTO_FREE char *port = origin->port == (client->tls ? 443 : 80)
				       ? xstrdup("")
				       : xasprintf(":%d", origin->port);
	AUTO_FREE char *text =
		xasprintf("%s://%s%s%s", scheme, host, port, strbuf_str(&client->start));

	return *strbuf_str(&client->start) == '/' && url_parse(out, text);
}

/*
 * Node hangs up if the answer to its hello is there before its request has taken the socket, as it
 * can be on a busy machine. Yarn then tries again, so each hang-up makes later answers wait longer.
 */
static int accept_tls(struct tls **out, struct service *service, int fd, const char *host,
		      struct error *err)
{
	int known = service->hello_delay, delay = known ?: HELLO_MICROSECONDS;

	usleep(delay);
	if (!tls_accept(out, fd, service->spec->guard->authority, host, err))
		return 0;
	if (err->errnum == ECONNRESET)
		atomic_compare_exchange_strong(&service->hello_delay, &known,
					       MIN(16 * delay, HELLO_MICROSECONDS_MAX));
	return -1;
}

void guarded_serve_connection(struct service *service, struct wire *client,
			      const struct url *origin)
{
	AUTO_PTR(policy) admitted = NULL;
	AUTO_PTR(tls) tls = NULL;
	AUTO(error) err = {};
	char first = 0;
	bool more = !admit(&admitted, service, origin, &err);

	if (more && !client->pending.len && recv(client->fd, &first, 1, MSG_PEEK) > 0 &&
	    first == TLS_HANDSHAKE)
		more = !accept_tls(&tls, service, client->fd, origin->host, &err);
	client->tls = tls;
	while (more && !wire_read_head(client, WIRE_REQUEST, &err)) {
		AUTO(url) url = {};

		more = read_target(&url, client, origin) &&
		       serve_request(service, client, &url, admitted) && client->keep_alive;
	}
	client->tls = NULL;
}

void guarded_serve_request(struct service *service, struct wire *client, const struct url *url)
{
	AUTO_PTR(policy) admitted = NULL;
	AUTO(error) err = {};

	/* The next request on this connection could be for another host. */
	client->keep_alive = false;
	if (admit(&admitted, service, url, &err) < 0)
		proxy_refuse(client, HTTP_BAD_GATEWAY, err.message);
	else
		serve_request(service, client, url, admitted);
}

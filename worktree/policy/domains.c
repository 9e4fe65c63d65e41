#include "worktree/policy/decision.h"

#include <arpa/inet.h>

#include "lib/address.h"
#include "lib/url.h"

#define HOST_MAX 253
#define PORT_MAX 65535
#define DIGITS "0123456789"
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyz" DIGITS "-_."

/* A URL, or a rule read as one, with the one spelling that its host is compared in. */
struct endpoint {
	struct url url;
	char *host; /* no final dot; an address as by address_format() */
	bool is_address;
	struct address address;
};

struct domain_rule {
	char *source;
	struct endpoint endpoint;
	int port; /* 0 for any */
	enum {
		DOMAIN_EXACT,
		DOMAIN_BELOW,
		DOMAIN_ANY
	} reach;
};

static void endpoint_release(struct endpoint *endpoint)
{
	url_release(&endpoint->url);
	free(endpoint->host);
}

static bool is_name(const char *host)
{
	return *host && strlen(host) <= HOST_MAX && !host[strspn(host, NAME_BYTES)] &&
	       *host != '.' && !ends_with(host, ".") && !strstr(host, "..");
}

/* HOST:PORT alone is the target of a CONNECT, which is nearly always for TLS. */
static bool parse_endpoint(struct endpoint *out, const char *text)
{
	bool has_scheme = starts_with(text + strcspn(text, ":/"), "://");
	AUTO_FREE char *url = xasprintf("%s%s", has_scheme ? "" : "https://", text);
	AUTO_FREE char *host = NULL;

	if (!url_parse(&out->url, url))
		return false;
	host = xstrndup(out->url.host, strlen(out->url.host) - ends_with(out->url.host, "."));
	out->is_address = address_parse(&out->address, host);
	out->host = out->is_address ? address_format(&out->address) : steal(host);
	return out->is_address || is_name(out->host);
}

char *canonical_url(const char *url)
{
	AUTO(endpoint) parts = {};

	if (!parse_endpoint(&parts, url))
		return NULL;
	if (parts.url.port == (strcmp(parts.url.scheme, "https") ? 80 : 443))
		return xasprintf("%s://%s%s", parts.url.scheme, parts.host, parts.url.target);
	return xasprintf("%s://%s:%d%s", parts.url.scheme, parts.host, parts.url.port,
			 parts.url.target);
}

/* Gives the caller the rule without its ":PORT", and with brackets around an IPv6 address. */
static char *take_port(int *port, const char *text)
{
	const char *colon = strrchr(text, ':');
	struct address address;
	long number;

	if (address_parse(&address, text))
		return address_format(&address);
	if (!colon || ends_with(text, "]"))
		return xstrdup(text);
	number = colon[1 + strspn(colon + 1, DIGITS)] ? 0 : strtol(colon + 1, NULL, 10);
	*port = number >= 1 && number <= PORT_MAX ? (int)number : -1;
	return xstrndup(text, colon - text);
}

/* The resolver takes "127.1" and "0x7f000001" for addresses. */
static bool is_odd_address(const char *host)
{
	struct in_addr address;

	return inet_aton(host, &address) || !host[strspn(host, DIGITS ".")];
}

static bool parse_rule(struct domain_rule *rule, const char *text)
{
	AUTO_FREE char *host = take_port(&rule->port, text);
	const char *below = after_prefix(host, "*.");

	rule->reach = below ? DOMAIN_BELOW : strcmp(host, "*") ? DOMAIN_EXACT : DOMAIN_ANY;
	if (rule->port < 0 || strpbrk(host, "/@?#") || (strchr(host, ':') && !ends_with(host, "]")))
		return false;
	if (rule->reach == DOMAIN_ANY)
		return true;
	return parse_endpoint(&rule->endpoint, below ? below : host) &&
	       (rule->endpoint.is_address ? !below : !is_odd_address(rule->endpoint.host));
}

static int add_rule(struct domain_rules *rules, const char *text, struct error *err)
{
	struct domain_rule *rule = ARRAY_APPEND(rules->v, rules->nr);
	AUTO(url) url = {};

	rule->source = xstrdup(text);
	if (parse_rule(rule, text))
		return 0;
	if (url_parse(&url, text))
		return error_usage(err, "bad domain '%.300s': it is a URL; write '%s'", text,
				   url.authority);
	return error_usage(err,
			   "bad domain '%.300s': expected an ASCII host name, an IP address, "
			   "*.DOMAIN or *, with an optional :PORT",
			   text);
}

int policy_check_domain(const char *rule, struct error *err)
{
	AUTO(domain_rules) rules = {};

	return add_rule(&rules, rule, err);
}

int domain_rules_add(struct domain_rules *rules, const struct strvec *sources, struct error *err)
{
	strvec_for_each(source, sources)
		if (add_rule(rules, source, err) < 0)
			return -1;
	return 0;
}

void domain_rules_release(struct domain_rules *rules)
{
	for (size_t i = 0; i < rules->nr; i++) {
		free(rules->v[i].source);
		endpoint_release(&rules->v[i].endpoint);
	}
	free(rules->v);
}

static bool admits_host(const struct domain_rule *rule, const struct endpoint *asked)
{
	const char *host = rule->endpoint.host;

	if (rule->reach == DOMAIN_ANY)
		return !asked->is_address || address_is_public(&asked->address);
	if (!strcmp(host, asked->host))
		return true;
	return rule->reach == DOMAIN_BELOW && !asked->is_address && ends_with(asked->host, host) &&
	       asked->host[strlen(asked->host) - strlen(host) - 1] == '.';
}

/* Only a literal address opens the loopback, so naming "localhost" would not help. */
static void refuse(struct decision *out, const struct endpoint *asked, bool with_port)
{
	bool is_local = !strcmp(asked->host, "localhost");
	char port[16] = "";

	if (with_port || is_local || asked->is_address)
		snprintf(port, sizeof(port), ":%d", asked->url.port);
	decide(out, EFFECT_DENY, "network", NULL,
	       "%s%s is not an allowed domain; add it to network (--allow-domain %s%s) to allow it",
	       asked->host, port, is_local ? "127.0.0.1" : asked->host, port);
}

void domain_rules_judge(struct decision *out, const struct domain_rules *rules, const char *url)
{
	AUTO(endpoint) asked = {};
	const struct domain_rule *found = NULL;
	bool other_port = false;

	if (!parse_endpoint(&asked, url)) {
		decide(out, EFFECT_DENY, "network", NULL, "the URL is not valid");
		return;
	}
	for (size_t i = 0; i < rules->nr; i++) {
		const struct domain_rule *rule = &rules->v[i];

		if (!admits_host(rule, &asked))
			continue;
		if (rule->port && rule->port != asked.url.port)
			other_port = true;
		else if (!found || rule->reach < found->reach)
			found = rule;
	}
	if (!found) {
		refuse(out, &asked, other_port);
		return;
	}
	decide(out, EFFECT_ALLOW, "network", found->source, "%s is allowed", asked.host);
	out->literal_address = found->endpoint.is_address;
}

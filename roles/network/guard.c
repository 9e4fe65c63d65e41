#include "roles/network/guard.h"

void host_rules_release(struct host_rules *rules)
{
	for (size_t i = 0; i < rules->nr; i++) {
		free(rules->v[i].host);
		free(rules->v[i].token_env);
		strvec_release(&rules->v[i].methods);
	}
	free(rules->v);
	*rules = (struct host_rules){};
}

int guard_add_rules(struct guard *guard, const struct host_rules *rules, struct error *err)
{
	for (size_t i = 0; i < rules->nr; i++) {
		const struct host_rule *rule = &rules->v[i];
		const char *token = rule->token_env ? getenv(rule->token_env) : NULL;
		struct guarded_host *host = ARRAY_APPEND(guard->hosts, guard->nr);

		if (rule->token_env && (!token || !*token || strpbrk(token, "\r\n")))
			return error_usage(err, "%s must be set to the token for %s, on one line",
					   rule->token_env, rule->host);
		host->rule = rule;
		host->authorization = token ? xasprintf("Bearer %s", token) : NULL;
		secrets_add(&guard->secrets, token);
		if (policy_compile(&host->matcher, &(struct policy_spec){},
				   &(struct strvec){ (char *[]){ rule->host, NULL }, 1 }, err) < 0)
			return -1;
	}
	return 0;
}

void guard_release(struct guard *guard)
{
	for (size_t i = 0; i < guard->nr; i++) {
		policy_free(guard->hosts[i].matcher);
		free(guard->hosts[i].authorization);
	}
	free(guard->hosts);
	strvec_release(&guard->all_hosts);
	secrets_release(&guard->secrets);
	authority_cleanup(&guard->authority);
	free(guard->trusted);
}

/* git fetches with a POST. */
static bool only_reads(const struct guarded_request *request)
{
	const char *target = request->url->target;

	if (!strcmp(request->method, "POST"))
		return ends_with(target, "/git-upload-pack") && !strchr(target, '?') &&
		       text_equal(request->content_type, "application/x-git-upload-pack-request");
	return !strcmp(request->method, "GET") || !strcmp(request->method, "HEAD");
}

static bool is_for(const struct guarded_host *host, const struct url *url)
{
	AUTO_FREE char *origin = xasprintf("%s://%s/", url->scheme, url->authority);
	AUTO(decision) decision = {};

	policy_judge(&decision, host->matcher,
		     &(struct action){ .tool = "web_fetch", .url = origin });
	return decision.effect != EFFECT_DENY;
}

static bool permits(const struct host_rule *rule, const struct guarded_request *request)
{
	/* A server echoes a TRACE, with the token in it. */
	if (!rule->methods.nr)
		return strcmp(request->method, "TRACE") != 0 &&
		       strcmp(request->method, "CONNECT") != 0;
	return strvec_has(&rule->methods, request->method) ||
	       (strvec_has(&rule->methods, "GET") && only_reads(request));
}

struct ruling guard_judge(const struct guard *guard, const struct guarded_request *request)
{
	const struct url *url = request->url;
	bool is_registry = guard->registries &&
			   (request->is_download_host || registries_site(guard->registries, url));
	bool is_private = !strcmp(url->scheme, "https") || url_is_loopback(url);
	struct ruling ruling = { is_registry ? RULING_NOT_READ : RULING_NONE };

	for (size_t i = 0; i < guard->nr && ruling.kind != RULING_BY_RULE; i++) {
		const struct guarded_host *host = &guard->hosts[i];

		if (!is_for(host, url))
			continue;
		ruling.kind = permits(host->rule, request) ? RULING_BY_RULE : RULING_BAD_METHOD;
		if (ruling.kind == RULING_BY_RULE && is_private)
			ruling.authorization = host->authorization;
	}
	if (is_registry && only_reads(request))
		return (struct ruling){
			RULING_REGISTRY,
			ruling.authorization ?: registries_authorization(guard->registries, url)
		};
	return ruling;
}

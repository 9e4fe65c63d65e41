#include "lib/http.h"
#include "lib/url.h"
#include "roles/network/gateway.h"

/* No "%", so that the provider cannot decode a path into another. */
#define PATH_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/:._-"

static const struct route {
	enum llm_provider provider;
	const char *method, *path;
	enum model_api api;
	bool billed;
} routes[] = {
	{ LLM_ANTHROPIC, "POST", "/v1/messages", API_MESSAGES, true },
	{ LLM_ANTHROPIC, "POST", "/v1/messages/count_tokens", API_MESSAGES, false },
	{ LLM_ANTHROPIC, "GET", "/v1/models", API_MESSAGES, false },
	{ LLM_OPENAI, "POST", "/v1/chat/completions", API_CHAT, true },
	{ LLM_OPENAI, "POST", "/v1/responses", API_RESPONSES, true },
	{ LLM_OPENAI, "POST", "/v1/responses/compact", API_RESPONSES, true },
	{ LLM_OPENAI, "GET", "/v1/models", API_CHAT, false },
	{ LLM_GEMINI, "POST", "/v1*/models/*:generateContent", API_GEMINI, true },
	{ LLM_GEMINI, "POST", "/v1*/models/*:streamGenerateContent", API_GEMINI, true },
	{ LLM_GEMINI, "POST", "/v1*/models/*:countTokens", API_GEMINI, false },
	{ LLM_GEMINI, "POST", "/v1beta/openai/chat/completions", API_CHAT, true },
};

/* Other headers could pick another account, compress the reply, or hide its token count. */
static const char *const passed_headers[] = {
	"accept",
	"anthropic-beta",
	"anthropic-dangerous-direct-browser-access",
	"anthropic-version",
	"http-referer",
	"openai-beta",
	"originator",
	"session-id",
	"session_id",
	"user-agent",
	"x-app",
	"x-claude-code-",
	"x-codex-",
	"x-goog-api-client",
	"x-openai-internal-codex-responses-lite", /* how Codex's request is to be read */
	"x-stainless-",
	"x-title",
	NULL,
};

static const struct route *find_route(enum llm_provider provider, const char *method,
				      const char *path)
{
	if (path[strspn(path, PATH_BYTES)])
		return NULL;
	for (const struct route *route = routes; route < routes + ARRAY_SIZE(routes); route++)
		if (route->provider == provider && !strcmp(route->method, method) &&
		    !fnmatch(route->path, path, FNM_PATHNAME))
			return route;
	return NULL;
}

static const char *passed_query(const char *query)
{
	AUTO(strvec) pairs = {};

	strvec_split(&pairs, query, "?&");
	if (strvec_has(&pairs, "alt=sse"))
		return "?alt=sse";
	return strvec_has(&pairs, "beta=true") ? "?beta=true" : "";
}

/* Anthropic's SDKs differ in which header they use, by the version of the API that they ask for. */
static const char *key_prefix(enum model_api api, const struct wire *client, const struct llm *llm)
{
	if (api == API_GEMINI)
		return "x-goog-api-key:";
	if (api == API_MESSAGES && !llm->bearer &&
	    (http_header(&client->headers, "x-api-key") ||
	     !http_header(&client->headers, "authorization")))
		return "x-api-key:";
	return "Authorization: Bearer";
}

int call_route(struct call *out, const struct wire *client, const struct llm *llm,
	       struct error *err)
{
	AUTO(url) whole = {};
	const char *asked = strbuf_str(&client->start);
	const char *target = url_parse(&whole, asked) ? whole.target : asked;
	AUTO_FREE char *path = xstrndup(target, strcspn(target, "?"));
	const struct route *route = find_route(llm->provider, client->method, path);

	if (!route)
		return error_set(err,
				 "%s %.200s is not among the %s model routes that are forwarded",
				 client->method, path, llm_provider_name(llm->provider));
	out->api = route->api;
	out->billed = route->billed;
	/* OpenAI's base has the version in it. */
	out->url = xasprintf("%s%s%s", llm->url,
			     llm->provider == LLM_OPENAI ? after_prefix(path, "/v1") : path,
			     passed_query(target + strlen(path)));
	strvec_pushl(&out->headers, "Content-Type: application/json", "Expect:", NULL);
	strvec_for_each(line, &client->headers)
		if (wire_header_is(line, passed_headers))
			strvec_push(&out->headers, line);
	if (llm->account)
		strvec_pushf(&out->headers, "ChatGPT-Account-Id: %s", llm->account);
	if (llm->key)
		strvec_pushf(&out->headers, "%s %s", key_prefix(out->api, client, llm), llm->key);
	return 0;
}

void call_release(struct call *call)
{
	free(call->url);
	strvec_release(&call->headers);
	strbuf_release(&call->body);
}

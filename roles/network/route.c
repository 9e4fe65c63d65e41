#include "lib/url.h"
#include "roles/network/cloud.h"

#define MODEL_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

/* No "%", so that the provider cannot decode a path into another. */
#define PATH_BYTES MODEL_BYTES "/:"

static const struct route *const vendor_routes[] = {
	[LLM_ANTHROPIC] =
		(const struct route[]){
			{ "/v1/messages", API_MESSAGES },
			{ "/v1/messages/count_tokens", API_MESSAGES, .free = true },
			{ "/v1/models", API_MESSAGES, .free = true, .is_get = true },
			{},
		},
	[LLM_OPENAI] =
		(const struct route[]){
			{ "/v1/chat/completions", API_CHAT },
			{ "/v1/responses", API_RESPONSES },
			{ "/v1/responses/compact", API_RESPONSES },
			{ "/v1/models", API_CHAT, .free = true, .is_get = true },
			{},
		},
	[LLM_GEMINI] =
		(const struct route[]){
			{ "/v1*/models/*:generateContent", API_GEMINI },
			{ "/v1*/models/*:streamGenerateContent", API_GEMINI },
			{ "/v1*/models/*:countTokens", API_GEMINI, .free = true },
			{ "/v1beta/openai/chat/completions", API_CHAT },
			{},
		},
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

/* A cloud's URL is built anew from the parts of the path. A vendor gets the path as it is. */
static const struct route *find_route(const struct llm *llm, const char *method, const char *path)
{
	if (!llm->cloud && path[strspn(path, PATH_BYTES)])
		return NULL;
	for (const struct route *route = llm->cloud ? llm->cloud->routes
						    : vendor_routes[llm->provider];
	     route->path; route++)
		if (!strcmp(method, route->is_get ? "GET" : "POST") &&
		    !fnmatch(route->path, path, llm->cloud ? 0 : FNM_PATHNAME))
			return route;
	return NULL;
}

int route_check_model(const char *model, const char *more, struct error *err)
{
	AUTO_FREE char *allowed = xasprintf(MODEL_BYTES "%s", more);

	if (!isalnum((unsigned char)*model) || model[strspn(model, allowed)] || strstr(model, ".."))
		return error_set(err, "'%.200s' is not the name of a model", model);
	return 0;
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
static const char *key_header(enum model_api api, const struct wire *client, const struct llm *llm)
{
	if (api == API_GEMINI)
		return "x-goog-api-key:";
	if (api == API_MESSAGES && !llm->bearer &&
	    (http_header(&client->headers, "x-api-key") ||
	     !http_header(&client->headers, "authorization")))
		return "x-api-key:";
	return BEARER_HEADER;
}

int call_route(struct call *out, const struct wire *client, const struct llm *llm,
	       struct error *err)
{
	AUTO(url) whole = {};
	const char *asked = strbuf_str(&client->start);
	const char *target = url_parse(&whole, asked) ? whole.target : asked;
	AUTO_FREE char *path = xstrndup(target, strcspn(target, "?"));

	out->path = llm->cloud ? url_decode(path) : xstrdup(path);
	if (!(out->route = find_route(llm, client->method, out->path)))
		return error_set(err,
				 "%s %.200s is not among the %s model routes that are forwarded",
				 client->method, path,
				 llm->cloud ? llm->cloud->name : llm_provider_name(llm->provider));
	out->query = passed_query(target + strlen(path));
	out->price = llm->price;
	strvec_for_each(line, &client->headers)
		if (wire_header_is(line, passed_headers))
			strvec_push(&out->headers, line);
	if (llm->cloud)
		return 0;
	/* OpenAI's base has the version in it. */
	out->url = xasprintf("%s%s%s", llm->url,
			     llm->provider == LLM_OPENAI ? after_prefix(path, "/v1") : path,
			     out->query);
	out->key_header = key_header(out->route->api, client, llm);
	return 0;
}

/* Adds "START REST", unless `rest` is NULL or a header of that name is already there. */
static void add_header(struct strvec *headers, const char *start, const char *rest)
{
	AUTO_FREE char *name = xstrndup(start, strcspn(start, ":"));

	if (rest && !http_header(headers, name))
		strvec_pushf(headers, "%s %s", start, rest);
}

void call_list_headers(struct strvec *out, const struct call *call, const struct llm *llm,
		       const struct llm_key *credential)
{
	strvec_extend(out, &llm->headers);
	add_header(out, "Content-Type:", "application/json");
	add_header(out, "ChatGPT-Account-Id:", llm->account);
	if (credential->id) {
		add_header(out, "X-Amz-Security-Token:", credential->session);
		return;
	}
	add_header(out, call->key_header, credential->key);
	/* Claude Code sends what its key helper prints in both, and gateways read either. */
	if (llm->key_command && !llm->cloud && call->route->api == API_MESSAGES) {
		add_header(out, "x-api-key:", credential->key);
		add_header(out, BEARER_HEADER, credential->key);
	}
	strvec_for_each(line, &call->headers) {
		AUTO_FREE char *name = xstrndup(line, strcspn(line, ":"));

		if (!http_header(&llm->headers, name) || !strcasecmp(name, "anthropic-beta"))
			strvec_push(out, line);
	}
	strvec_push(out, "Expect:");
}

void call_release(struct call *call)
{
	free(call->path);
	free(call->model);
	free(call->url);
	strvec_release(&call->headers);
	strbuf_release(&call->body);
}

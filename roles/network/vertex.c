/* Google's Vertex AI, for Claude and for Gemini. */
#include "roles/network/cloud.h"

#define CLAUDE_VERSION "vertex-2023-10-16"
#define OWN_URLS "^https://([a-z0-9-]+-)?aiplatform(\\.[a-z]+\\.rep)?\\.googleapis\\.com$"
#define COUNT_TOKENS "count-tokens:rawPredict"

static const struct route claude_routes[] = {
	{ "*/" COUNT_TOKENS, API_MESSAGES, .free = true },
	{ "/v1/messages/count_tokens", API_MESSAGES, .free = true },
	{ "*/models/*:rawPredict", API_MESSAGES },
	{ "*/models/*:streamRawPredict", API_MESSAGES },
	{ "/v1/messages", API_MESSAGES },
	{},
};

static const struct route gemini_routes[] = {
	{ "*/models/*:generateContent", API_GEMINI },
	{ "*/models/*:streamGenerateContent", API_GEMINI },
	{ "*/models/*:countTokens", API_GEMINI, .free = true },
	{ "*/chat/completions", API_CHAT },
	{},
};

static bool is_claude_asked_for(struct llm *llm)
{
	return variable_is_on(llm, "CLAUDE_CODE_USE_VERTEX");
}

static bool is_gemini_asked_for(struct llm *llm)
{
	return variable_is_on(llm, "GOOGLE_GENAI_USE_VERTEXAI") ||
	       variable_is_on(llm, "GOOGLE_GENAI_USE_ENTERPRISE");
}

/* In "express mode" a key stands for the project. */
static bool is_express(const struct llm *llm)
{
	return llm->provider == LLM_GEMINI && !llm->project;
}

static int locate(struct llm *llm, const char *url, struct error *err)
{
	bool claude = llm->provider == LLM_ANTHROPIC;

	if (variable_read_name(&llm->region, llm, claude ? "CLOUD_ML_REGION" : NULL,
			       "GOOGLE_CLOUD_LOCATION", "", err) < 0 ||
	    variable_read_name(&llm->project, llm,
			       claude ? "ANTHROPIC_VERTEX_PROJECT_ID" : "GOOGLE_CLOUD_PROJECT_ID",
			       "GOOGLE_CLOUD_PROJECT", ".:", err) < 0)
		return -1;
	if (!llm->project && (claude || !variable_read(NULL, "GOOGLE_API_KEY")))
		return error_usage(err, "Vertex AI needs your project; set GOOGLE_CLOUD_PROJECT");
	llm->region = llm->region ?: xstrdup("global");
	llm->reseller = false;
	if (url)
		llm->url = xstrdup(url);
	else if (!strcmp(llm->region, "global"))
		llm->url = xstrdup("https://aiplatform.googleapis.com");
	else if (!strchr(llm->region, '-'))
		llm->url = xasprintf("https://aiplatform.%s.rep.googleapis.com", llm->region);
	else
		llm->url = xasprintf("https://%s-aiplatform.googleapis.com", llm->region);
	return 0;
}

static int log_in(struct llm *llm, struct error *err)
{
	static const char *const tokens[] = { "GOOGLE_CLOUD_ACCESS_TOKEN",
					      "CLOUDSDK_AUTH_ACCESS_TOKEN" };

	if (is_express(llm))
		return variable_take_key(llm, "GOOGLE_API_KEY", err);
	for (size_t i = 0; i < ARRAY_SIZE(tokens); i++)
		if (variable_read(NULL, tokens[i]))
			return variable_take_key(llm, tokens[i], err);
	variable_read(llm, "GOOGLE_APPLICATION_CREDENTIALS");
	llm->key_command = xstrdup("gcloud auth application-default print-access-token");
	return 0;
}

static void claude_environment(struct strvec *env, const struct llm *llm, const char *gateway)
{
	AUTO_FREE char *base = xasprintf("%s/v1", gateway);

	strvec_setenv(env, "CLAUDE_CODE_USE_VERTEX", "1");
	strvec_setenv(env, llm->cloud->skip_variable, "1");
	strvec_setenv(env, llm->cloud->url_variable, base);
	strvec_setenv(env, "ANTHROPIC_VERTEX_PROJECT_ID", llm->project);
	strvec_setenv(env, "CLOUD_ML_REGION", llm->region);
}

/* With a key, Google's clients look for no login. */
static void gemini_environment(struct strvec *env, const struct llm *llm, const char *gateway)
{
	strvec_setenv(env, "GOOGLE_GENAI_USE_VERTEXAI", "true");
	strvec_setenv(env, "GEMINI_DEFAULT_AUTH_TYPE", "vertex-ai");
	strvec_setenv(env, llm->cloud->url_variable, gateway);
	strvec_setenv(env, "GOOGLE_API_KEY", LLM_DUMMY_KEY);
}

static void set_url(struct call *call, const struct llm *llm, const char *version, const char *rest)
{
	AUTO_FREE char *place =
		is_express(llm) ? xstrdup("")
				: xasprintf("/projects/%s/locations/%s", llm->project, llm->region);

	call->url = xasprintf("%s/%s%s/%s%s", llm->url, version, place, rest,
			      call->route->api == API_GEMINI ? call->query : "");
	call->key_header = is_express(llm) ? "x-goog-api-key:" : BEARER_HEADER;
}

/* Splits the path's last part, MODEL:ACTION. It lends the action. */
static const char *take_model(struct call *call)
{
	const char *last = strrchr(call->path, '/') + 1, *colon = strrchr(last, ':');

	free(call->model);
	call->model = xstrndup(last, colon - last);
	return colon + 1;
}

static int address_claude(struct call *call, json_object *request, const struct llm *llm,
			  struct error *err)
{
	AUTO_FREE char *rest = NULL;
	const char *action =
		json_get_bool(request, "stream", false) ? "streamRawPredict" : "rawPredict";

	if (!json_get(request, "anthropic_version"))
		json_set_string(request, "anthropic_version", CLAUDE_VERSION);
	if (call->route->free) {
		set_url(call, llm, "v1", "publishers/anthropic/models/" COUNT_TOKENS);
		return 0;
	}
	if (strcmp(call->path, "/v1/messages") != 0)
		action = take_model(call);
	if (route_check_model(call->model, "@", err) < 0)
		return -1;
	json_object_object_del(request, "model");
	rest = xasprintf("publishers/anthropic/models/%s:%s", call->model, action);
	set_url(call, llm, "v1", rest);
	return 0;
}

static int address_gemini(struct call *call, json_object *request, const struct llm *llm,
			  struct error *err)
{
	AUTO_FREE char *rest = NULL;
	const char *action;

	if (call->route->api == API_CHAT) {
		if (!strchr(call->model, '/'))
			json_set_stringf(request, "model", "google/%s", call->model);
		set_url(call, llm, "v1", "endpoints/openapi/chat/completions");
		return 0;
	}
	action = take_model(call);
	if (route_check_model(call->model, "@", err) < 0)
		return -1;
	rest = xasprintf("publishers/google/models/%s:%s", call->model, action);
	set_url(call, llm, starts_with(call->path, "/v1/") ? "v1" : "v1beta1", rest);
	return 0;
}

const struct cloud cloud_vertex_claude = {
	.name = "vertex",
	.api = LLM_ANTHROPIC,
	.is_asked_for = is_claude_asked_for,
	.url_variable = "ANTHROPIC_VERTEX_BASE_URL",
	.own_urls = OWN_URLS,
	.locate = locate,
	.log_in = log_in,
	.skip_variable = "CLAUDE_CODE_SKIP_VERTEX_AUTH",
	.environment = claude_environment,
	.routes = claude_routes,
	.address = address_claude,
};

const struct cloud cloud_vertex_gemini = {
	.name = "vertex",
	.api = LLM_GEMINI,
	.is_asked_for = is_gemini_asked_for,
	.url_variable = "GOOGLE_VERTEX_BASE_URL",
	.own_urls = OWN_URLS,
	.locate = locate,
	.log_in = log_in,
	.environment = gemini_environment,
	.routes = gemini_routes,
	.address = address_gemini,
};

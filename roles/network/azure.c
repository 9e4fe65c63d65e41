/* Azure OpenAI. Its dated API versions name a deployment in the path; the v1 API does not. */
#include "lib/text.h"
#include "roles/network/cloud.h"

#define VERSION_PARAMETER "api-version="
#define DEPLOYMENTS "/openai/deployments/"

static const struct route routes[] = {
	{ "*/chat/completions", API_CHAT },
	{ "*/responses", API_RESPONSES },
	{ "*/responses/compact", API_RESPONSES },
	{},
};

/* OpenAI's own variables come first, as they do for its SDK and for Codex. */
static bool is_asked_for(struct llm *llm)
{
	return !variable_read(NULL, "OPENAI_API_KEY") && !variable_read(NULL, "CODEX_API_KEY") &&
	       !variable_read(NULL, "OPENAI_BASE_URL") &&
	       variable_read(llm, cloud_azure.url_variable);
}

/* A URL of the v1 API works as any compatible server's does. */
bool azure_has_url(const char *url)
{
	return text_count_matches(url, "[?&]" VERSION_PARAMETER
				       "|^https://[^/]*\\.openai\\.azure\\.com(/openai)?/?$");
}

static char *deployment_in(const char *path)
{
	const char *name = strstr(path, DEPLOYMENTS);

	if (!name)
		return NULL;
	name += strlen(DEPLOYMENTS);
	return xstrndup(name, strcspn(name, "/?"));
}

static bool is_dated(const struct llm *llm)
{
	return llm->api_version && isdigit((unsigned char)*llm->api_version);
}

/* It takes the endpoint, or the whole URL that the portal shows for a deployment. */
static int locate(struct llm *llm, const char *url, struct error *err)
{
	const char *version = url ? strstr(url, VERSION_PARAMETER) : NULL;
	char *tail;

	if (!url)
		return error_usage(err, "Azure needs your resource's URL; set %s or give --llm-url",
				   cloud_azure.url_variable);
	if (version) {
		version += strlen(VERSION_PARAMETER);
		llm->api_version = xstrndup(version, strcspn(version, "&# \r\n"));
	} else if (variable_read_name(&llm->api_version, llm, "OPENAI_API_VERSION",
				      "AZURE_OPENAI_API_VERSION", "", err) < 0) {
		return -1;
	}
	if (!llm->model)
		llm->model = deployment_in(url);
	llm->own_url = is_dated(llm);
	llm->url = xasprintf("%.*s/", (int)strcspn(url, "? \r\n"), url);
	if ((tail = strstr(llm->url, "/openai/")))
		*tail = '\0';
	return 0;
}

static int log_in(struct llm *llm, struct error *err)
{
	if (variable_read(NULL, "AZURE_OPENAI_AD_TOKEN")) {
		llm->bearer = true;
		return variable_take_key(llm, "AZURE_OPENAI_AD_TOKEN", err);
	}
	if (variable_read(NULL, "AZURE_OPENAI_API_KEY"))
		return variable_take_key(llm, "AZURE_OPENAI_API_KEY", err);
	llm->key_command = xstrdup("az account get-access-token --output tsv --query accessToken "
				   "--resource https://cognitiveservices.azure.com");
	return 0;
}

static void environment(struct strvec *env, const struct llm *llm, const char *gateway)
{
	strvec_setenv(env, cloud_azure.url_variable, gateway);
	strvec_setenv(env, "AZURE_OPENAI_API_KEY", LLM_DUMMY_KEY);
	strvec_setenv(env, "OPENAI_API_VERSION", llm->api_version ?: "v1");
}

static int address(struct call *call, json_object *request, const struct llm *llm,
		   struct error *err)
{
	AUTO_FREE char *deployment = deployment_in(call->path);
	const char *action = call->route->path + strlen("*/"), *model;
	AUTO(strbuf) url = {};

	if (deployment)
		json_set_string(request, "model", deployment);
	model = json_get_text(request, "model");
	strbuf_addstr(&url, llm->url);
	if (!is_dated(llm))
		strbuf_addf(&url, "/openai/v1/%s", action);
	else if (call->route->api != API_CHAT)
		strbuf_addf(&url, "/openai/%s", action);
	else if (route_check_model(model, "", err) < 0)
		return -1;
	else
		strbuf_addf(&url, DEPLOYMENTS "%s/%s", model, action);
	if (llm->api_version)
		strbuf_addf(&url, "?" VERSION_PARAMETER "%s", llm->api_version);
	call->url = strbuf_detach(&url);
	call->key_header = llm->bearer || llm->key_command ? BEARER_HEADER : "api-key:";
	return 0;
}

const struct cloud cloud_azure = {
	.name = "azure",
	.api = LLM_OPENAI,
	.is_asked_for = is_asked_for,
	.url_variable = "AZURE_OPENAI_ENDPOINT",
	.own_urls = "^https://[a-z0-9-]+\\.(openai|cognitiveservices|services\\.ai)\\.azure\\.com$",
	.locate = locate,
	.log_in = log_in,
	.environment = environment,
	.routes = routes,
	.address = address,
};

#include "roles/network/llm.h"

#include "lib/text.h"
#include "lib/url.h"
#include "roles/network/cloud.h"

#define SUBSCRIPTION_VARIABLE "CLAUDE_CODE_OAUTH_TOKEN"
#define BEARER_VARIABLE "ANTHROPIC_AUTH_TOKEN"
#define KEYS_MAX 3

/* The first three are in the order of enum llm_provider. */
static const struct vendor {
	const char *name, *url, *url_variable, *model_prefix;
	const char *keys[KEYS_MAX];
	const char *key_pattern;      /* that no other vendor's keys match */
	const char *old_url_variable; /* aider's name for it */
	enum llm_provider api;
	bool reseller; /* it speaks Anthropic's API as well, with the same key */
	bool reports_cost;
} vendors[] = {
	{ .name = "anthropic",
	  .url = "https://api.anthropic.com",
	  .url_variable = "ANTHROPIC_BASE_URL",
	  .model_prefix = "claude-",
	  .key_pattern = "^sk-ant-",
	  .keys = { "ANTHROPIC_API_KEY", BEARER_VARIABLE, SUBSCRIPTION_VARIABLE },
	  .old_url_variable = "ANTHROPIC_API_BASE",
	  .api = LLM_ANTHROPIC },
	{ .name = "openai",
	  .url = "https://api.openai.com/v1",
	  .url_variable = "OPENAI_BASE_URL",
	  .model_prefix = "gpt-",
	  .key_pattern = "^sk-(proj|svcacct)-",
	  .keys = { "OPENAI_API_KEY", "CODEX_API_KEY" },
	  .old_url_variable = "OPENAI_API_BASE",
	  .api = LLM_OPENAI },
	{ .name = "gemini",
	  .url = "https://generativelanguage.googleapis.com",
	  .url_variable = "GOOGLE_GEMINI_BASE_URL",
	  .model_prefix = "gemini-",
	  .key_pattern = "^AIza",
	  .keys = { "GEMINI_API_KEY", "GOOGLE_API_KEY" },
	  .old_url_variable = "GEMINI_API_BASE",
	  .api = LLM_GEMINI },
	{ .name = "openrouter",
	  .url = "https://openrouter.ai/api/v1",
	  .key_pattern = "^sk-or-",
	  .keys = { "OPENROUTER_API_KEY" },
	  .api = LLM_OPENAI,
	  .reseller = true,
	  .reports_cost = true },
	{ .name = "ollama",
	  .url = "http://127.0.0.1:11434/v1",
	  .api = LLM_OPENAI,
	  .reseller = true },
};

#define VENDORS_END (vendors + ARRAY_SIZE(vendors))

static const struct cloud *const clouds[] = {
	&cloud_azure, &cloud_bedrock, &cloud_vertex_gemini, &cloud_vertex_claude, NULL,
};

static const char *variable(const char *name)
{
	return variable_read(NULL, name);
}

static const char *usual_url(struct llm *llm, const struct vendor *vendor)
{
	return variable_read(llm, vendor->url_variable)
		       ?: variable_read(llm, vendor->old_url_variable);
}

bool llm_is_cloud(const char *provider)
{
	for (const struct cloud *const *cloud = clouds; *cloud; cloud++)
		if (text_equal((*cloud)->name, provider))
			return true;
	return false;
}

/* The cloud of that name, or with no name the one that variables ask for, that serves a vendor. */
static const struct cloud *cloud_for(const struct vendor *vendor, const char *name, struct llm *llm)
{
	for (const struct cloud *const *cloud = clouds; *cloud; cloud++)
		if (vendor == &vendors[(*cloud)->api] &&
		    (name ? !strcmp((*cloud)->name, name) : (*cloud)->is_asked_for(llm)))
			return *cloud;
	return NULL;
}

/* A subscription is for the vendor's own agent, which is the one that names its provider. */
static const char *key_variable(const struct vendor *vendor, bool subscription)
{
	for (size_t i = 0; i < KEYS_MAX; i++)
		if (variable(vendor->keys[i]) &&
		    (subscription || strcmp(vendor->keys[i], SUBSCRIPTION_VARIABLE) != 0))
			return vendor->keys[i];
	return NULL;
}

static int vendor_named(const struct vendor **out, const char *name, struct error *err)
{
	*out = NULL;
	for (const struct vendor *vendor = vendors; vendor < VENDORS_END; vendor++)
		if (name && !strcasecmp(vendor->name, name))
			*out = vendor;
	if (*out || !name)
		return 0;
	return error_usage(err,
			   "unknown provider '%s'; use anthropic, openai, gemini, openrouter, "
			   "ollama, azure, bedrock or vertex, or openai with a URL for any "
			   "compatible server",
			   name);
}

static const struct vendor *vendor_at(const char *text)
{
	AUTO(url) url = {};

	if (!text || !url_parse(&url, text))
		return NULL;
	for (const struct vendor *vendor = vendors; vendor < VENDORS_END; vendor++) {
		AUTO(url) own = {};

		if (url_parse(&own, vendor->url) && !strcmp(own.host, url.host) &&
		    own.port == url.port)
			return vendor;
	}
	return NULL;
}

static const struct vendor *vendor_of_key(const char *name)
{
	for (const struct vendor *vendor = vendors; vendor < VENDORS_END; vendor++)
		for (size_t i = 0; name && i < KEYS_MAX; i++)
			if (text_equal(vendor->keys[i], name))
				return vendor;
	return NULL;
}

static const struct vendor *vendor_of_secret(const char *key)
{
	for (const struct vendor *vendor = vendors; vendor < VENDORS_END; vendor++)
		if (key && vendor->key_pattern && text_count_matches(key, vendor->key_pattern))
			return vendor;
	return NULL;
}

static const struct vendor *vendor_of_model(const char *model)
{
	for (const struct vendor *vendor = vendors; vendor < VENDORS_END; vendor++)
		if (model && vendor->model_prefix && starts_with(model, vendor->model_prefix))
			return vendor;
	return NULL;
}

static const struct vendor *vendor_in_environment(void)
{
	for (const struct vendor *vendor = vendors; vendor < VENDORS_END; vendor++)
		if (key_variable(vendor, false) || usual_url(NULL, vendor) ||
		    cloud_for(vendor, NULL, NULL))
			return vendor;
	return NULL;
}

/* Vertex AI serves two. */
static const struct vendor *vendor_in_cloud(const char *name, const struct vendor *needed,
					    const char *model)
{
	const struct vendor *wishes[] = { needed, vendor_of_model(model),
					  variable("ANTHROPIC_VERTEX_PROJECT_ID") ? vendors : NULL,
					  &vendors[LLM_GEMINI], &vendors[LLM_OPENAI] };

	for (size_t i = 0; i < ARRAY_SIZE(wishes); i++)
		if (cloud_for(wishes[i], name, NULL))
			return wishes[i];
	return &vendors[LLM_ANTHROPIC];
}

/* The vendor that the config is about, or NULL if it would suit any. */
static int configured_vendor(const struct vendor **out, const struct llm_config *config,
			     const struct vendor *needed, const char *model, struct error *err)
{
	if (llm_is_cloud(config->provider))
		*out = vendor_in_cloud(config->provider, needed, model);
	else if (vendor_named(out, config->provider, err) < 0)
		return -1;
	if (!*out && config->url)
		*out = azure_has_url(config->url) ? &vendors[LLM_OPENAI] : vendor_at(config->url);
	else if (!*out)
		*out = vendor_of_key(config->key_env);
	return 0;
}

static bool names_key(const struct llm_config *config)
{
	return config->key_env || config->key_command;
}

static const struct cloud *choose_cloud(struct llm *llm, const struct vendor *vendor,
					const struct llm_config *config)
{
	const struct cloud *cloud;

	if (llm_is_cloud(config->provider))
		return cloud_for(vendor, config->provider, llm);
	if (config->url)
		return azure_has_url(config->url) ? cloud_for(vendor, cloud_azure.name, llm) : NULL;
	cloud = cloud_for(vendor, NULL, llm);
	/* Azure has no switch, and its endpoint may be set for other programs. */
	return cloud == &cloud_azure && config->provider ? NULL : cloud;
}

static const struct vendor *likely_vendor(const struct llm_config *config, const char *model)
{
	const struct vendor *vendor;

	if (!config->url) {
		vendor = vendor_of_model(model);
		/* If a key is named, other keys do not say which vendor that one is for. */
		for (size_t i = 0; !vendor && names_key(config) && i <= LLM_GEMINI; i++)
			vendor = cloud_for(&vendors[i], NULL, NULL) ? &vendors[i] : NULL;
		if (vendor)
			return vendor;
		return names_key(config) ? vendor_of_secret(variable(config->key_env))
					 : vendor_in_environment();
	}
	/* Only OpenAI's SDK takes a base with the version in it. */
	if (strstr(config->url, "/v1"))
		return &vendors[LLM_OPENAI];
	vendor = config->key_env ? vendor_of_key(config->key_env) : vendor_in_environment();
	return vendor ? vendor : &vendors[LLM_OPENAI];
}

static void drop_suffix(struct strbuf *text, const char *suffix)
{
	if (ends_with(strbuf_str(text), suffix))
		strbuf_setlen(text, text->len - strlen(suffix));
}

static int set_url(struct llm *llm, bool *loopback, const char *text, struct error *err)
{
	AUTO(strbuf) base = {};
	AUTO(url) url = {};

	strbuf_addstr(&base, text);
	strbuf_rtrim(&base);
	if (!url_parse(&url, strbuf_str(&base)) ||
	    (strcmp(url.scheme, "http") != 0 && strcmp(url.scheme, "https") != 0))
		return error_usage(err, "the model's URL '%s' is not an http:// or https:// URL",
				   text);
	if (strpbrk(base.buf, "?#"))
		return error_usage(err,
				   "the model's URL is a base to which routes are added, so it "
				   "cannot have a '?' or '#'");
	while (ends_with(base.buf, "/"))
		drop_suffix(&base, "/");
	drop_suffix(&base, "/chat/completions");
	if (llm->provider == LLM_ANTHROPIC || llm->cloud)
		drop_suffix(&base, "/v1");
	if (llm->provider == LLM_GEMINI) {
		drop_suffix(&base, "/v1beta/openai");
		drop_suffix(&base, llm->cloud ? "/v1beta1" : "/v1beta");
	}
	text_replace(&llm->url, base.buf);
	*loopback = url_is_loopback(&url);
	return 0;
}

static int set_key(struct llm *llm, const char *name, struct error *err)
{
	llm->subscription = !strcmp(name, SUBSCRIPTION_VARIABLE);
	llm->bearer |= llm->subscription || !strcmp(name, BEARER_VARIABLE);
	return variable_take_key(llm, name, err);
}

/* With both, a job can set the variable while a desk runs the command. */
static int set_named_key(struct llm *llm, const struct llm_config *config, struct error *err)
{
	if (!config->key_command || variable(config->key_env))
		return set_key(llm, config->key_env, err);
	llm->key_command = xstrdup(config->key_command);
	return 0;
}

static int reach_vendor(struct llm *llm, const struct vendor *vendor,
			const struct llm_config *config, bool subscription, struct error *err)
{
	const char *usual = usual_url(llm, vendor), *key = NULL;
	const char *url = config->url ?: usual ?: vendor->url;
	const struct vendor *host = vendor_at(url);
	bool loopback, is_trusted, gets_headers;

	if (set_url(llm, &loopback, url, err) < 0)
		return -1;
	llm->reseller = vendor->reseller || (host && host->reseller);
	llm->own_url = host != &vendors[llm->provider];
	llm->bearer = host && host->reseller;
	llm->reports_cost = vendor->reports_cost || (host && host->reports_cost);
	/* The vendor's own SDK would send its key to the URL in its variable. */
	is_trusted = !config->url || text_equal(url, usual) || (loopback && !host);
	gets_headers = !llm->reseller && (is_trusted || host == vendor);
	if (variables_follow(llm, config, gets_headers, err) < 0)
		return -1;
	if (names_key(config))
		return set_named_key(llm, config, err);
	if (host)
		key = key_variable(host, subscription);
	if (!key && is_trusted)
		key = key_variable(vendor, subscription);
	if (!key && subscription && host == &vendors[LLM_ANTHROPIC])
		return error_usage(err,
				   "no key for the model: %s is not set; for a subscription, "
				   "put what 'claude setup-token' gives in " SUBSCRIPTION_VARIABLE,
				   host->keys[0]);
	if (!key && host)
		key = host->keys[0];
	return key ? set_key(llm, key, err) : 0;
}

static int reach_cloud(struct llm *llm, const struct llm_config *config, struct error *err)
{
	const struct cloud *cloud = llm->cloud;
	const char *usual = variable_read(llm, cloud->url_variable);
	bool loopback, is_trusted;

	llm->reseller = true;
	if (cloud->locate(llm, config->url ?: usual, err) < 0 ||
	    set_url(llm, &loopback, llm->url, err) < 0)
		return -1;
	is_trusted = !config->url || text_equal(config->url, usual) || loopback ||
		     text_count_matches(llm->url, cloud->own_urls);
	if (variables_follow(llm, config, is_trusted, err) < 0)
		return -1;
	if (names_key(config))
		return set_named_key(llm, config, err);
	if (!is_trusted)
		return error_usage(
			err,
			"your login to %s is not sent to %s unasked; put that URL in %s, "
			"or set llm.key_env or llm.key_command",
			cloud->name, llm->url, cloud->url_variable);
	if (variable_is_on(llm, cloud->skip_variable))
		return variable(BEARER_VARIABLE) ? set_key(llm, BEARER_VARIABLE, err) : 0;
	return cloud->log_in(llm, err);
}

static bool serves(const struct vendor *vendor, const struct vendor *needed)
{
	return vendor->api == needed->api || (vendor->reseller && needed->api == LLM_ANTHROPIC);
}

int llm_resolve(struct llm *out, const struct llm_config *config, const char *provider,
		const char *model, struct error *err)
{
	static const struct llm_config none = { .price = { NAN, NAN, NAN, NAN } };
	const struct vendor *needed, *vendor;

	*out = (struct llm){};
	if (vendor_named(&needed, provider, err) < 0 ||
	    configured_vendor(&vendor, config, needed, model ?: config->model, err) < 0)
		return -1;
	if (needed && vendor && !serves(vendor, needed)) {
		config = &none;
		vendor = NULL;
	}
	out->model = xstrdup_or_null(model ? model : config->model);
	out->price = config->price;
	if (!vendor)
		vendor = needed ? needed : likely_vendor(config, out->model);
	if (!vendor && names_key(config))
		return error_usage(
			err,
			"cannot tell whose key %s is; name its model, or set llm.provider or llm.url",
			config->key_env ?: "the output of llm.key_command");
	if (!vendor)
		return error_usage(err,
				   "no model to talk to: set ANTHROPIC_API_KEY, OPENAI_API_KEY "
				   "or GEMINI_API_KEY, or give --llm-url");
	out->provider = needed ? needed->api : vendor->api;
	out->cloud = choose_cloud(out, vendor, config);
	return out->cloud ? reach_cloud(out, config, err)
			  : reach_vendor(out, vendor, config, needed, err);
}

void llm_key_release(struct llm_key *credential)
{
	free(credential->key);
	free(credential->id);
	free(credential->session);
	*credential = (struct llm_key){};
}

void llm_release(struct llm *llm)
{
	free(llm->model);
	free(llm->url);
	free(llm->key_env);
	free(llm->key_command);
	free(llm->account);
	free(llm->region);
	free(llm->project);
	free(llm->api_version);
	llm_key_release(&llm->credential);
	strvec_release(&llm->headers);
	secrets_release(&llm->secrets);
	strvec_release(&llm->variables);
	*llm = (struct llm){};
}

bool llm_is_available(const struct llm_config *config)
{
	AUTO(error) err = {};
	AUTO(llm) llm = {};

	/* With any of these the user means a model, and should hear what is wrong with it. */
	return config->url || config->key_command || llm_is_cloud(config->provider) ||
	       variable(config->key_env) || vendor_in_environment() ||
	       !llm_resolve(&llm, config, NULL, NULL, &err);
}

const char *llm_provider_name(enum llm_provider provider)
{
	return vendors[provider].name;
}

bool llm_has_cost(const struct llm *llm)
{
	return llm->reports_cost || (!isnan(llm->price.input) && !isnan(llm->price.output));
}

char *llm_gateway_url(const struct llm *llm, int port)
{
	return xasprintf("http://127.0.0.1:%d%s", port, llm->provider == LLM_OPENAI ? "/v1" : "");
}

void llm_environment(struct strvec *env, const struct llm *llm, int port)
{
	const struct vendor *vendor = &vendors[llm->provider];
	AUTO_FREE char *url = llm_gateway_url(llm, port);
	AUTO_FREE char *origin = xasprintf("http://127.0.0.1:%d", port);

	strvec_setenv(env, vendor->url_variable, url);
	strvec_setenv(env, llm->subscription ? SUBSCRIPTION_VARIABLE : vendor->keys[0],
		      LLM_DUMMY_KEY);
	if (llm->key_env && !vendor_of_key(llm->key_env) && !llm->cloud)
		strvec_setenv(env, llm->key_env, LLM_DUMMY_KEY);
	variables_pass(env, llm);
	if (llm->cloud)
		llm->cloud->environment(env, llm, origin);
}

#include "roles/network/llm.h"

#include "lib/text.h"
#include "lib/url.h"

#define SUBSCRIPTION_VARIABLE "CLAUDE_CODE_OAUTH_TOKEN"
#define BEARER_VARIABLE "ANTHROPIC_AUTH_TOKEN"
#define KEYS_MAX 3

/* The first three are in the order of enum llm_provider. */
static const struct vendor {
	const char *name, *url, *url_variable, *model_prefix;
	const char *keys[KEYS_MAX];
	const char *detours[3]; /* variables that send its own programs to a cloud's service */
	double cache_read_rate; /* times the input price; 0 where its models differ widely */
	enum llm_provider api;
	bool reseller; /* it speaks Anthropic's API as well, with the same key */
	bool reports_cost;
} vendors[] = {
	{ .name = "anthropic",
	  .url = "https://api.anthropic.com",
	  .url_variable = "ANTHROPIC_BASE_URL",
	  .model_prefix = "claude-",
	  .keys = { "ANTHROPIC_API_KEY", BEARER_VARIABLE, SUBSCRIPTION_VARIABLE },
	  .detours = { "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX",
		       "CLAUDE_CODE_USE_FOUNDRY" },
	  .cache_read_rate = 0.1,
	  .api = LLM_ANTHROPIC },
	{ .name = "openai",
	  .url = "https://api.openai.com/v1",
	  .url_variable = "OPENAI_BASE_URL",
	  .model_prefix = "gpt-",
	  .keys = { "OPENAI_API_KEY", "CODEX_API_KEY" },
	  .api = LLM_OPENAI },
	{ .name = "gemini",
	  .url = "https://generativelanguage.googleapis.com",
	  .url_variable = "GOOGLE_GEMINI_BASE_URL",
	  .model_prefix = "gemini-",
	  .keys = { "GEMINI_API_KEY", "GOOGLE_API_KEY" },
	  .detours = { "GOOGLE_GENAI_USE_VERTEXAI" },
	  .api = LLM_GEMINI },
	{ .name = "openrouter",
	  .url = "https://openrouter.ai/api/v1",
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

static const char *variable(const char *name)
{
	const char *value = name ? getenv(name) : NULL;

	return value && value[strspn(value, " \t\r\n")] ? value : NULL;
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
			   "unknown provider '%s'; use anthropic, openai, gemini, openrouter or "
			   "ollama, or openai with a URL for any compatible server",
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
		if (key_variable(vendor, false) || variable(vendor->url_variable))
			return vendor;
	return NULL;
}

/* The vendor that the config is about, or NULL if it would suit any. */
static int configured_vendor(const struct vendor **out, const struct llm_config *config,
			     struct error *err)
{
	if (vendor_named(out, config->provider, err) < 0)
		return -1;
	if (!*out)
		*out = config->url ? vendor_at(config->url) : vendor_of_key(config->key_env);
	return 0;
}

static const struct vendor *likely_vendor(const struct llm_config *config, const char *model)
{
	const struct vendor *vendor;

	if (!config->url) {
		vendor = vendor_of_model(model);
		/* If `key_env` is set, other variables do not say which vendor that key is for. */
		return vendor || config->key_env ? vendor : vendor_in_environment();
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
	drop_suffix(&base, "/");
	drop_suffix(&base, "/chat/completions");
	if (llm->provider == LLM_ANTHROPIC)
		drop_suffix(&base, "/v1");
	if (llm->provider == LLM_GEMINI) {
		drop_suffix(&base, "/v1beta/openai");
		drop_suffix(&base, "/v1beta");
	}
	llm->url = strbuf_detach(&base);
	*loopback = url_is_loopback(&url);
	return 0;
}

static int set_key(struct llm *llm, const char *name, struct error *err)
{
	const char *value = variable(name);
	AUTO(strbuf) key = {};

	if (!value)
		return error_usage(err, "no key for the model: %s is not set", name);
	strbuf_addstr(&key, value + strspn(value, " \t\r\n"));
	strbuf_rtrim(&key);
	if (strpbrk(key.buf, "\r\n"))
		return error_usage(err, "the key in %s has a line break in it", name);
	llm->key = strbuf_detach(&key);
	llm->key_env = xstrdup(name);
	llm->subscription = !strcmp(name, SUBSCRIPTION_VARIABLE);
	llm->bearer |= llm->subscription || !strcmp(name, BEARER_VARIABLE);
	return 0;
}

/* The user means their prompts to go to a cloud account, and not to the vendor. */
static int check_detours(const struct vendor *vendor, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(vendor->detours); i++) {
		const char *value = variable(vendor->detours[i]);

		if (value && !text_count_matches(value, "^(0|false|no|off)$"))
			return error_usage(err,
					   "%s is set, but the gateway cannot reach that service; "
					   "unset it, or name a server with --llm-url",
					   vendor->detours[i]);
	}
	return 0;
}

static int set_endpoint(struct llm *llm, const struct vendor *vendor,
			const struct llm_config *config, bool subscription, struct error *err)
{
	const char *usual = variable(vendor->url_variable), *key = config->key_env;
	const char *url = config->url ? config->url : usual ? usual : vendor->url;
	const struct vendor *host = vendor_at(url);
	bool loopback, needs_key = host && host->keys[0];

	if ((!config->url && check_detours(vendor, err) < 0) ||
	    set_url(llm, &loopback, url, err) < 0)
		return -1;
	llm->reseller = vendor->reseller || (host && host->reseller);
	llm->own_url = host != &vendors[llm->provider];
	llm->bearer = host && host->reseller;
	llm->reports_cost = vendor->reports_cost || (host && host->reports_cost);
	if (host && host->cache_read_rate && isnan(llm->price.cache_read))
		llm->price.cache_read = host->cache_read_rate * llm->price.input;
	if (!key && host)
		key = key_variable(host, subscription);
	/* The vendor's own SDK would send its key to the URL in its variable. */
	if (!key && (!config->url || text_equal(url, usual) || (loopback && !host)))
		key = key_variable(vendor, subscription);
	if (!key && subscription && host == &vendors[LLM_ANTHROPIC])
		return error_usage(err,
				   "no key for the model: %s is not set; for a subscription, "
				   "put what 'claude setup-token' gives in " SUBSCRIPTION_VARIABLE,
				   host->keys[0]);
	if (!key && needs_key)
		key = host->keys[0];
	return key ? set_key(llm, key, err) : 0;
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
	if (vendor_named(&needed, provider, err) < 0 || configured_vendor(&vendor, config, err) < 0)
		return -1;
	if (needed && vendor && !serves(vendor, needed)) {
		config = &none;
		vendor = NULL;
	}
	out->model = xstrdup_or_null(model ? model : config->model);
	out->price = config->price;
	if (!vendor)
		vendor = needed ? needed : likely_vendor(config, out->model);
	if (!vendor && config->key_env)
		return error_usage(err, "cannot tell whose key %s is; set llm.provider or llm.url",
				   config->key_env);
	if (!vendor)
		return error_usage(err,
				   "no model to talk to: set ANTHROPIC_API_KEY, OPENAI_API_KEY "
				   "or GEMINI_API_KEY, or give --llm-url");
	out->provider = needed ? needed->api : vendor->api;
	return set_endpoint(out, vendor, config, needed, err);
}

void llm_release(struct llm *llm)
{
	free(llm->model);
	free(llm->url);
	free(llm->key_env);
	free(llm->key);
	free(llm->account);
	*llm = (struct llm){};
}

bool llm_is_available(const struct llm_config *config)
{
	AUTO(error) err = {};
	AUTO(llm) llm = {};

	/* With any of these the user means a model, and should hear what is wrong with it. */
	return config->url || variable(config->key_env) || vendor_in_environment() ||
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

	strvec_setenv(env, vendor->url_variable, url);
	strvec_setenv(env, llm->subscription ? SUBSCRIPTION_VARIABLE : vendor->keys[0],
		      LLM_DUMMY_KEY);
	if (llm->key_env && !vendor_of_key(llm->key_env))
		strvec_setenv(env, llm->key_env, LLM_DUMMY_KEY);
}

/* The user's variables that say how a model is reached. None of them is passed over in silence. */
#include "lib/text.h"
#include "roles/network/cloud.h"

#define SPACE " \t\r\n"
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyz0123456789-"
#define HEADER_BYTES NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZ!#$%&'*+.^_`|~"

static const struct convention {
	const char *name; /* a glob */
	enum llm_provider api;
	enum {
		REFUSED, /* it asks for a way to the model that the gateway lacks */
		PASSED,
		HEADER,	 /* the value of the header `detail` */
		HEADERS, /* "Name: value" pairs, which `detail` separates */
	} use;
	const char *detail;
	const struct cloud *cloud; /* if it has a meaning only there */
} conventions[] = {
	{ "CLAUDE_CODE_USE_FOUNDRY", LLM_ANTHROPIC, REFUSED },
	{ "CLAUDE_CODE_USE_MANTLE", LLM_ANTHROPIC, REFUSED },
	{ "CLAUDE_CODE_USE_ANTHROPIC_*", LLM_ANTHROPIC, REFUSED },
	{ "CLAUDE_CODE_USE_GATEWAY", LLM_ANTHROPIC, REFUSED },
	{ "CLAUDE_CODE_CLIENT_CERT", LLM_ANTHROPIC, REFUSED },
	{ "ANTHROPIC_UNIX_SOCKET", LLM_ANTHROPIC, REFUSED },
	{ "ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION", LLM_ANTHROPIC, REFUSED, NULL, &cloud_bedrock },
	{ "VERTEX_REGION_*", LLM_ANTHROPIC, REFUSED, NULL, &cloud_vertex_claude },
	{ "GOOGLE_GENAI_USE_GCA", LLM_GEMINI, REFUSED },

	{ "ANTHROPIC_*MODEL", LLM_ANTHROPIC, PASSED },
	{ "ANTHROPIC_BEDROCK_REGION_PREFIX", LLM_ANTHROPIC, PASSED, NULL, &cloud_bedrock },
	{ "GEMINI_MODEL", LLM_GEMINI, PASSED },
	{ "GOOGLE_GENAI_API_VERSION", LLM_GEMINI, PASSED },

	{ "ANTHROPIC_CUSTOM_HEADERS", LLM_ANTHROPIC, HEADERS, "\n" },
	{ "ANTHROPIC_BEDROCK_SERVICE_TIER", LLM_ANTHROPIC, HEADER, "X-Amzn-Bedrock-Service-Tier",
	  &cloud_bedrock },
	{ "OPENAI_ORG_ID", LLM_OPENAI, HEADER, "OpenAI-Organization" },
	{ "OPENAI_ORGANIZATION", LLM_OPENAI, HEADER, "OpenAI-Organization" },
	{ "OPENAI_PROJECT_ID", LLM_OPENAI, HEADER, "OpenAI-Project" },
	{ "OPENAI_PROJECT", LLM_OPENAI, HEADER, "OpenAI-Project" },
	{ "GEMINI_CLI_CUSTOM_HEADERS", LLM_GEMINI, HEADERS, "," },
	{ "GOOGLE_CLOUD_QUOTA_PROJECT", LLM_GEMINI, HEADER, "X-Goog-User-Project",
	  &cloud_vertex_gemini },
	{ "GOOGLE_CLOUD_QUOTA_PROJECT", LLM_ANTHROPIC, HEADER, "X-Goog-User-Project",
	  &cloud_vertex_claude },
};

const char *variable_read(struct llm *llm, const char *name)
{
	const char *value = name ? getenv(name) : NULL;

	if (!value || !value[strspn(value, SPACE)])
		return NULL;
	if (llm)
		strvec_push(&llm->variables, name);
	return value;
}

bool variable_is_on(struct llm *llm, const char *name)
{
	const char *value = variable_read(llm, name);

	return value && !text_count_matches(value, "^(0|false|no|off)[[:space:]]*$");
}

static char *trimmed(const char *value)
{
	return text_trim(value, strlen(value), TEXT_SPACE);
}

int variable_read_name(char **out, struct llm *llm, const char *first, const char *second,
		       const char *more, struct error *err)
{
	const char *name = variable_read(llm, first) ? first : second;
	const char *value = variable_read(llm, name);
	AUTO_FREE char *allowed = xasprintf(NAME_BYTES "%s", more);

	*out = value ? trimmed(value) : NULL;
	if (value && (*out)[strspn(*out, allowed)])
		return error_usage(err,
				   "%s may hold only small letters, digits and '-%s', not '%s'",
				   name, more, *out);
	return 0;
}

int variable_read_key(char **out, struct llm *llm, const char *name, struct error *err)
{
	const char *value = variable_read(llm, name);

	if (!value)
		return error_usage(err, "no key for the model: %s is not set", name);
	*out = trimmed(value);
	if (strpbrk(*out, "\r\n"))
		return error_usage(err, "the key in %s has a line break in it", name);
	return 0;
}

int variable_take_key(struct llm *llm, const char *name, struct error *err)
{
	llm->key_env = xstrdup(name);
	return variable_read_key(&llm->credential.key, llm, name, err);
}

/* A name that is already there keeps its value. Errors quote no header, as it may be a secret. */
static int add_header(struct llm *llm, const char *given_name, const char *given_value,
		      struct error *err)
{
	AUTO_FREE char *name = trimmed(given_name), *value = trimmed(given_value);

	if (!*name || name[strspn(name, HEADER_BYTES)] || strpbrk(value, "\r\n"))
		return error_usage(err, "a header must be 'Name: value', on one line");
	secrets_add(&llm->secrets, secrets_in_header(name, value));
	if (!http_header(&llm->headers, name))
		strvec_pushf(&llm->headers, "%s: %s", name, value);
	return 0;
}

/* A part with no colon belongs to the value before it, as in "Accept: a, b". */
static int add_headers(struct llm *llm, const char *text, const char *separator, struct error *err)
{
	AUTO(strvec) parts = {};

	strvec_split(&parts, text, separator);
	for (size_t i = 0; i < parts.nr;) {
		AUTO(strbuf) line = {};
		char *value;

		strbuf_addstr(&line, parts.v[i++]);
		for (; i < parts.nr && !strchr(parts.v[i], ':'); i++)
			strbuf_addf(&line, "%s%s", separator, parts.v[i]);
		value = line.buf;
		strsep(&value, ":");
		if (add_header(llm, value ? line.buf : "", value ?: "", err) < 0)
			return -1;
	}
	return 0;
}

static int add_configured_header(struct llm *llm, const char *name, const char *pattern,
				 struct error *err)
{
	AUTO(strbuf) value = {};

	for (const char *open, *close;
	     (open = strstr(pattern, "${")) && (close = strchr(open, '}')); pattern = close + 1) {
		AUTO_FREE char *variable = xstrndup(open + 2, close - open - 2), *part = NULL;

		if (!variable_read(llm, variable))
			return error_usage(err, "%s is not set", variable);
		part = trimmed(getenv(variable));
		if (secrets_is_secret_name(variable))
			secrets_add(&llm->secrets, part);
		strbuf_addf(&value, "%.*s%s", (int)(open - pattern), pattern, part);
	}
	strbuf_addstr(&value, pattern);
	return add_header(llm, name, strbuf_str(&value), err);
}

static const struct convention *convention_of(const char *name, const struct llm *llm)
{
	for (const struct convention *at = conventions; at < conventions + ARRAY_SIZE(conventions);
	     at++)
		if (at->api == llm->provider && (!at->cloud || at->cloud == llm->cloud) &&
		    !fnmatch(at->name, name, 0))
			return at;
	return NULL;
}

static int follow(struct llm *llm, const char *name, const struct llm_config *config,
		  bool is_trusted, struct error *err)
{
	const struct convention *convention = convention_of(name, llm);
	const char *value = convention ? variable_read(llm, name) : NULL;

	if (!value)
		return 0;
	if (convention->use == REFUSED && !config->url && variable_is_on(NULL, name))
		return error_usage(err,
				   "%s is set, but the gateway cannot follow it; unset it, or name "
				   "a server with --llm-url",
				   name);
	if (is_trusted &&
	    ((convention->use == HEADER && add_header(llm, convention->detail, value, err) < 0) ||
	     (convention->use == HEADERS && add_headers(llm, value, convention->detail, err) < 0)))
		return error_prefix(err, "%s", name);
	return 0;
}

int variables_follow(struct llm *llm, const struct llm_config *config, bool is_trusted,
		     struct error *err)
{
	json_for_each_member(name, value, config->headers)
		if (add_configured_header(llm, name, json_get_text(value, ""), err) < 0)
			return error_prefix(err, "llm.headers.%s", name);
	for (char **entry = environ; entry && *entry; entry++) {
		AUTO_FREE char *name = xstrndup(*entry, strcspn(*entry, "="));

		if (follow(llm, name, config, is_trusted, err) < 0)
			return -1;
	}
	return 0;
}

void variables_pass(struct strvec *env, const struct llm *llm)
{
	strvec_for_each(name, &llm->variables) {
		const struct convention *convention = convention_of(name, llm);

		if (convention && convention->use == PASSED)
			strvec_setenv(env, name, getenv(name));
	}
}

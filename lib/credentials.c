#include "lib/credentials.h"

#include "lib/strbuf.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define ALNUM "[A-Za-z0-9]"
#define SLASH "\\\\{0,3}/"
#define BASE64 "(?:[A-Za-z0-9+]|" SLASH ")"
/* For a prefix that could be inside a word. An escape or a colour before it is no word. */
#define START(prefix) "(?=" prefix ")(?:(?<!" ALNUM ")|(?<=" ESCAPE "))" prefix
#define ESCAPE "\\\\[nrt]|\\\\u00..|%[0-9A-F]{2}|[\\[;]\\dm|[\\[;]\\d\\dm|\\[m"
#define END "(?!" ALNUM ")"
#define PEM_LINE "(?<!\\\\)" ALNUM BASE64 "{55,99}+"

/* Every repeat has a bound, so the time is linear. \K marks where the value starts. */
static const struct shape {
	const char *kind, *pattern;
} shapes[] = {
	{ "a GitHub token", "gh[pousr]_" ALNUM "{36,255}+|github_pat_\\w{82}" },
	{ "a GitLab token",
	  START("gl") "(?:pat|dt|rt|cbt|ptt|ft|ffct|imt|oas|soat|agent)-(?=[a-z_-]{0,40}+[A-Z\\d])"
		      "[\\w-]{20,300}+" },
	{ "an AWS access key", START("A[KS]IA") "[A-Z2-7]{16}" END },
	{ "an AWS secret key",
	  "(?:secret_access_key|SECRET_ACCESS_KEY|SecretAccessKey)[\\\\\"' =:]{1,12}+\\K" BASE64
	  "{40}" END },
	{ "an Amazon Bedrock key", START("ABSK") BASE64 "{109,269}+(?!" BASE64 ")" },
	{ "a Google API key", START("AIza") "[\\w-]{35}(?![\\w+/-])" },
	{ "an Anthropic key", "sk-ant-[a-z]{3,5}\\d\\d-[\\w-]{80,200}+" },
	{ "an OpenAI key", "sk-[\\w-]{20,90}?T3BlbkFJ[\\w-]{20,90}+" },
	{ "a Hugging Face token", START("hf_") "(?=[a-z]{0,33}+[A-Z])" ALNUM "{34}" END },
	{ "a Slack token", "(?:xox[abeprs]-(?:\\d-)?\\d{8}|xapp-\\d-)[A-Za-z0-9-]{20,200}+" },
	{ "a Slack webhook",
	  "hooks\\.slack\\.com" SLASH "(?:services|workflows|triggers)" SLASH BASE64 "{43,80}+" },
	{ "a Stripe key", START("[sr]k_live_") ALNUM "{20,250}+" },
	{ "an npm token", START("npm_") ALNUM "{36}" END },
	{ "a PyPI token", "pypi-AgEIcHlwaS5vcmc[\\w-]{50,1000}+" },
	{ "a RubyGems key", "rubygems_[a-f\\d]{48}" },
	{ "a DigitalOcean token", "do[opr]_v1_[a-f\\d]{64}" },
	{ "an age key", "AGE-SECRET-KEY-1[A-Z\\d]{58}" },
	/* Its value is its second line where it has one, as OpenSSH's all have the same first. */
	{ "a private key", "-----BEGIN [A-Z\\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----[\\s\\S]{0,200}?"
			   "\\K" PEM_LINE "(?:[\\s\\S]{0,40}?\\K" PEM_LINE ")?" },
	/* Long, with a letter and a digit, and for a host that others can reach. */
	{ "a password in a URL",
	  ":" SLASH SLASH "[\\w.%+-]{0,64}+:(?=[^@\\d]{0,128}+\\d)(?=[^@A-Za-z]{0,128}+[A-Za-z])"
	  "\\K[\\w.~%+=!-]{12,128}+@(?:[\\w-]{1,63}+\\.){1,8}+"
	  "(?!(?:test|invalid|local|localhost)\\b)[a-z]{2,24}+" },
};

/* In any case. The last is in GitHub's documentation. */
static const char *const placeholders[] = {
	"example", "xxxxxx", "00000000", "abcdefgh", "12345678",
	"your_",   "your-",  "password", "redacted", "16C7e42F292c6912",
};

/* All shapes as one pattern, which marks a match with its kind. It is kept until we exit. */
static const pcre2_code *all_shapes(void)
{
	static pcre2_code *code;
	AUTO(strbuf) pattern = {};
	PCRE2_SIZE error_at;
	int error;

	if (code)
		return code;
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++)
		strbuf_addf(&pattern, "%s(?:%s)(*:%s)", i ? "|" : "", shapes[i].pattern,
			    shapes[i].kind);
	code = pcre2_compile((PCRE2_SPTR)pattern.buf, pattern.len, 0, &error, &error_at, NULL);
	assert(code);
	pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
	return code;
}

static bool is_placeholder(const char *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(placeholders); i++)
		if (strcasestr(value, placeholders[i]))
			return true;
	return false;
}

DEFINE_AUTO_PTR(match, pcre2_match_data, pcre2_match_data_free)

bool credential_find(struct credential *out, const char *data, size_t len, size_t from)
{
	AUTO_PTR(match) match = pcre2_match_data_create(1, NULL);
	const PCRE2_SIZE *value = pcre2_get_ovector_pointer(match);

	do {
		int result = pcre2_match(all_shapes(), (PCRE2_SPTR)data, len, from, 0, match, NULL);
		char *to = out->value;

		if (result == PCRE2_ERROR_NOMATCH)
			return false;
		assert(result > 0 && value[1] - value[0] < sizeof(out->value));
		out->kind = (const char *)pcre2_get_mark(match);
		out->start = pcre2_get_startchar(match);
		out->end = from = value[1];
		for (size_t at = value[0]; at < value[1]; at++)
			if (data[at] != '\\')
				*to++ = data[at];
		*to = '\0';
	} while (is_placeholder(out->value));
	return true;
}

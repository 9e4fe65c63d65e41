#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>

#include "roles/network/llm.h"

/* `expected` is "API URL KEY", or else part of the error. */
static void assert_resolves(const char *variables, struct llm_config config, const char *provider,
			    const char *expected)
{
	AUTO(strvec) entries = {};
	AUTO_FREE char *got = NULL;
	AUTO(error) err = {};
	AUTO(llm) llm = {};

	clearenv();
	strvec_split(&entries, variables, " ");
	for (size_t i = 0; i < entries.nr; i++)
		putenv(entries.v[i]);
	if (!llm_resolve(&llm, &config, provider, NULL, &err))
		got = xasprintf("%s %s %s", llm_provider_name(llm.provider), llm.url,
				llm.key ? llm.key : "none");
	clearenv();
	if (got)
		assert_string_equal(got, expected);
	else if (!err.usage || !strstr(err.message, expected))
		fail_msg("%s", err.message);
}

#define CONFIG(...) ((struct llm_config){ __VA_ARGS__ })
#define BOTH "ANTHROPIC_API_KEY=a OPENAI_API_KEY=o"

static void a_key_alone_is_enough(UNUSED void **state)
{
	assert_resolves("OPENAI_API_KEY=o\r\n", CONFIG(0), NULL,
			"openai https://api.openai.com/v1 o");
	assert_resolves(BOTH, CONFIG(0), NULL, "anthropic https://api.anthropic.com a");
	assert_resolves(BOTH, CONFIG(.model = "gpt-5"), NULL, "openai https://api.openai.com/v1 o");
	assert_resolves("", CONFIG(.provider = "ollama"), "anthropic",
			"anthropic http://127.0.0.1:11434 none");
}

static void the_vendors_url_variable_is_the_default(UNUSED void **state)
{
	assert_resolves(BOTH " OPENAI_BASE_URL=https://corp.test/v1/", CONFIG(0), "openai",
			"openai https://corp.test/v1 o");
}

static void a_key_goes_to_no_other_vendor_unasked(UNUSED void **state)
{
	assert_resolves(BOTH, CONFIG(.url = "https://other.test/v1"), NULL,
			"openai https://other.test/v1 none");
	assert_resolves(BOTH, CONFIG(.url = "https://other.test/v1", .key_env = "OPENAI_API_KEY"),
			NULL, "openai https://other.test/v1 o");
	assert_resolves(BOTH, CONFIG(.url = "https://openrouter.ai/api/v1"), NULL,
			"OPENROUTER_API_KEY is not set");
	assert_resolves(BOTH " MINE=m", CONFIG(.provider = "openai", .key_env = "MINE"),
			"anthropic", "anthropic https://api.anthropic.com a");
	assert_resolves(BOTH " MINE=m", CONFIG(.key_env = "MINE"), NULL, "whose key MINE is");
}

static void a_subscription_is_only_for_the_vendors_agent(UNUSED void **state)
{
	assert_resolves("CLAUDE_CODE_OAUTH_TOKEN=t", CONFIG(0), "anthropic",
			"anthropic https://api.anthropic.com t");
	assert_resolves("CLAUDE_CODE_OAUTH_TOKEN=t", CONFIG(0), NULL, "no model to talk to");
}

static double cache_read_price(char *url)
{
	struct llm_config config = { .url = url, .price = { 30, 150, NAN, NAN } };
	AUTO(error) err = {};
	AUTO(llm) llm = {};

	setenv("ANTHROPIC_API_KEY", "a", true);
	assert_int_equal(llm_resolve(&llm, &config, "anthropic", NULL, &err), 0);
	return llm.price.cache_read;
}

static void reading_a_cache_is_cheap_only_where_that_is_known(UNUSED void **state)
{
	assert_int_equal(lround(cache_read_price(NULL)), 3);
	assert_true(isnan(cache_read_price("https://other.test")));
}

static void bad_settings_are_named(UNUSED void **state)
{
	assert_resolves(BOTH, CONFIG(0), "gemini", "GEMINI_API_KEY is not set");
	assert_resolves(BOTH, CONFIG(.provider = "opneai"), NULL, "unknown provider 'opneai'");
	assert_resolves(BOTH, CONFIG(.url = "localhost:8080"), NULL, "is not an http");
	assert_resolves(BOTH, CONFIG(.url = "https://a.test/v1?v=1"), NULL, "cannot have a '?'");
	assert_resolves("OPENAI_API_KEY=a\nb", CONFIG(0), NULL, "line break");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_key_alone_is_enough),
		cmocka_unit_test(the_vendors_url_variable_is_the_default),
		cmocka_unit_test(a_key_goes_to_no_other_vendor_unasked),
		cmocka_unit_test(a_subscription_is_only_for_the_vendors_agent),
		cmocka_unit_test(reading_a_cache_is_cheap_only_where_that_is_known),
		cmocka_unit_test(bad_settings_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

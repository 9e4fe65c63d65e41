#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>

#include "roles/network/meter.h"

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
				llm.credential.key ?: llm.key_command ?: "none");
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
	assert_resolves(BOTH " MINE=sk-m", CONFIG(.key_env = "MINE"), NULL, "whose key MINE is");
	assert_resolves(BOTH " MINE=sk-proj-m", CONFIG(.key_env = "MINE"), NULL,
			"openai https://api.openai.com/v1 sk-proj-m");
	assert_resolves("MINE=sk-ant-m", CONFIG(.key_env = "MINE"), NULL,
			"anthropic https://api.anthropic.com sk-ant-m");
}

static void a_subscription_is_only_for_the_vendors_agent(UNUSED void **state)
{
	assert_resolves("CLAUDE_CODE_OAUTH_TOKEN=t", CONFIG(0), "anthropic",
			"anthropic https://api.anthropic.com t");
	assert_resolves("CLAUDE_CODE_OAUTH_TOKEN=t", CONFIG(0), NULL, "no model to talk to");
}

#define AWS "CLAUDE_CODE_USE_BEDROCK=1 AWS_REGION=eu-west-1 "
#define BEDROCK "anthropic https://bedrock-runtime.eu-west-1.amazonaws.com "
#define GCLOUD " gcloud auth application-default print-access-token"

static void a_cloud_is_chosen_by_its_vendors_variables(UNUSED void **state)
{
	assert_resolves(AWS BOTH " AWS_BEARER_TOKEN_BEDROCK=b", CONFIG(0), NULL, BEDROCK "b");
	assert_resolves(AWS, CONFIG(0), "anthropic",
			BEDROCK "aws configure export-credentials --format process");
	assert_resolves(AWS "CLAUDE_CODE_SKIP_BEDROCK_AUTH=1", CONFIG(0), NULL, BEDROCK "none");
	assert_resolves(AWS, CONFIG(.key_command = "mine"), NULL, BEDROCK "mine");
	assert_resolves(AWS BOTH, CONFIG(0), "openai", "openai https://api.openai.com/v1 o");
	assert_resolves("CLAUDE_CODE_USE_BEDROCK=False " BOTH, CONFIG(0), NULL,
			"anthropic https://api.anthropic.com a");
	assert_resolves("CLAUDE_CODE_USE_VERTEX=1 GOOGLE_CLOUD_PROJECT=p CLOUD_ML_REGION=eu",
			CONFIG(0), NULL,
			"anthropic https://aiplatform.eu.rep.googleapis.com" GCLOUD);
	assert_resolves("GOOGLE_CLOUD_PROJECT=example.com:p GOOGLE_CLOUD_LOCATION=us-east5",
			CONFIG(.provider = "vertex"), NULL,
			"gemini https://us-east5-aiplatform.googleapis.com" GCLOUD);
	assert_resolves("GOOGLE_CLOUD_PROJECT=p", CONFIG(.provider = "vertex", .model = "claude-5"),
			NULL, "anthropic https://aiplatform.googleapis.com" GCLOUD);
	assert_resolves("GOOGLE_GENAI_USE_VERTEXAI=true GOOGLE_API_KEY=g", CONFIG(0), NULL,
			"gemini https://aiplatform.googleapis.com g");
	assert_resolves("AZURE_OPENAI_ENDPOINT=https://a.test/ AZURE_OPENAI_API_KEY=z", CONFIG(0),
			NULL, "openai https://a.test z");
	assert_resolves("AZURE_OPENAI_ENDPOINT=https://a.test " BOTH, CONFIG(0), "openai",
			"openai https://api.openai.com/v1 o");
	assert_resolves("AZURE_OPENAI_API_KEY=z",
			CONFIG(.url = "https://a.openai.azure.com/openai/deployments/d/chat/"
				      "completions?api-version=2024-10-21"),
			NULL, "openai https://a.openai.azure.com z");
}

static void a_clouds_login_goes_to_no_other_server_unasked(UNUSED void **state)
{
	static char *const others[] = {
		"https://other.test", "https://bedrock-runtime.s3.amazonaws.com",
		"http://bedrock-runtime.eu-west-1.amazonaws.com",
		"https://bedrock-runtime.eu-west-1.amazonaws.com.other.test"
	};

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		assert_resolves(AWS "AWS_BEARER_TOKEN_BEDROCK=b",
				CONFIG(.provider = "bedrock", .url = others[i]), NULL, "unasked");
	assert_resolves(AWS "AWS_BEARER_TOKEN_BEDROCK=b",
			CONFIG(.provider = "bedrock",
			       .url = "https://bedrock-runtime.eu-west-1.amazonaws.com"),
			NULL, BEDROCK "b");
	assert_resolves("CLAUDE_CODE_USE_BEDROCK=1 AWS_REGION=other.test/", CONFIG(0), NULL,
			"AWS_REGION may hold only");
}

static void a_variable_that_cannot_be_followed_is_an_error(UNUSED void **state)
{
	assert_resolves(BOTH " CLAUDE_CODE_USE_FOUNDRY=1", CONFIG(0), NULL, "USE_FOUNDRY is set");
	assert_resolves("CLAUDE_CODE_USE_VERTEX=1 GOOGLE_CLOUD_PROJECT=p VERTEX_REGION_CLAUDE_5=eu",
			CONFIG(0), NULL, "VERTEX_REGION_CLAUDE_5 is set");
	assert_resolves("CLAUDE_CODE_USE_BEDROCK=1", CONFIG(0), NULL, "set AWS_REGION");
	assert_resolves(BOTH " ANTHROPIC_CUSTOM_HEADERS=nonsense", CONFIG(0), NULL,
			"ANTHROPIC_CUSTOM_HEADERS: a header must be");
	assert_resolves("", CONFIG(.provider = "azure"), NULL, "set AZURE_OPENAI_ENDPOINT");
}

static double cache_read_price(const char *model, double given)
{
	struct llm_price price = { 40, 200, given, NAN };

	price_complete(&price, model);
	return price.cache_read;
}

static void reading_a_cache_is_cheap_only_where_that_is_known(UNUSED void **state)
{
	assert_int_equal(lround(cache_read_price("eu.anthropic.claude-sonnet-5-5", NAN)), 4);
	assert_int_equal(lround(cache_read_price("claude-opus-5-5", NAN)), 2);
	assert_int_equal(lround(cache_read_price("gpt-4o", NAN)), 20);
	assert_int_equal(lround(cache_read_price("gpt-4o", 7)), 7);
	assert_true(isnan(cache_read_price("another", NAN)));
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
		cmocka_unit_test(a_cloud_is_chosen_by_its_vendors_variables),
		cmocka_unit_test(a_clouds_login_goes_to_no_other_server_unasked),
		cmocka_unit_test(a_variable_that_cannot_be_followed_is_an_error),
		cmocka_unit_test(reading_a_cache_is_cheap_only_where_that_is_known),
		cmocka_unit_test(bad_settings_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

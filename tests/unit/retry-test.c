#include <setjmp.h>

#include "roles/builtin/model.h"

#include <cmocka.h>

#define USUAL 2.0

static const struct failure {
	int status;
	const char *header, *body;
	double delay;
} failures[] = {
	{ 429, NULL, "{\"error\":{\"code\":\"rate_limit_exceeded\"}}", USUAL },
	{ 500, NULL, "<html>", USUAL },
	{ 529, NULL, "{\"error\":{\"type\":\"overloaded_error\"}}", USUAL },
	{ 408, NULL, "", USUAL },
	{ 200, NULL, "{\"error\":{\"code\":502}}", USUAL },
	{ 200, NULL, "{\"error\":{\"type\":\"overloaded_error\"}}", USUAL },
	{ 429, "retry-after: 7.5", "", 7.5 },
	{ 429, "retry-after-ms: 250", "", 0.25 },
	{ 429, "retry-after: Wed, 21 Oct 2015 07:28:00 GMT", "", 0 },
	{ 429, "retry-after: soon", "", USUAL },
	{ 429, "retry-after: -1", "", USUAL },
	{ 429, "retry-after: 86400", "", RETRY_NEVER },
	{ 500, "x-should-retry: false", "", RETRY_NEVER },
	{ 400, NULL, "", RETRY_NEVER },
	{ 402, NULL, "", RETRY_NEVER },
	{ 200, NULL, "{\"error\":{\"code\":402}}", RETRY_NEVER },
	{ 429, "retry-after: 1", "{\"error\":{\"type\":\"insufficient_quota\"}}", RETRY_NEVER },
	{ 429, NULL, "{\"error\":{\"code\":\"credit_balance_exhausted\"}}", RETRY_NEVER },
	{ 429, NULL, "{\"error\":{\"details\":{\"error_code\":\"enforced_spend_limit_reached\"}}}",
	  RETRY_NEVER },
};

static void only_what_may_pass_is_tried_again(UNUSED void **state)
{
	for (const struct failure *at = failures; at < failures + ARRAY_SIZE(failures); at++) {
		AUTO(http_response) response = { .status = at->status };
		AUTO_PTR(json) body = json_tokener_parse(at->body);

		if (at->header)
			strvec_push(&response.headers, at->header);
		assert_true(retry_is_failure(&response, body));
		if (retry_delay(&response, body, USUAL) != at->delay)
			fail_msg("row %td gave %g", at - failures,
				 retry_delay(&response, body, USUAL));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(only_what_may_pass_is_tried_again) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "roles/builtin/model.h"

#include "lib/text.h"
#include "roles/network/backoff.h"

#define QUOTED_MAX 300

/* These come as status 429, like a rate limit, but no wait cures them. */
static const char *const billing_codes[] = {
	"insufficient_quota",
	"credit_balance_exhausted",
	"organization_spend_limit_exceeded",
	"organization_usage_limit_exceeded",
	"project_spend_limit_exceeded",
	"enforced_spend_limit_reached",
	"billing_error",
};

/* These may come within status 200. */
static const char *const passing_codes[] = {
	"overloaded_error", "rate_limit_error", "rate_limit_exceeded", "api_error", "server_error",
};

static bool has_code(json_object *body, const char *const *codes, size_t nr)
{
	static const char *const places[] = { "error.type", "error.code",
					      "error.details.error_code" };

	for (size_t place = 0; place < ARRAY_SIZE(places); place++)
		for (size_t i = 0; i < nr; i++)
			if (text_equal(json_get_string(body, places[place]), codes[i]))
				return true;
	return false;
}

bool retry_is_failure(const struct http_response *response, json_object *body)
{
	return response->status != 200 || json_get(body, "error");
}

char *retry_describe(const struct http_response *response, json_object *body)
{
	const char *message = json_get_string(body, "error.message");
	AUTO_FREE char *line = NULL;

	if (!message)
		message = json_get_string(body, "error");
	line = text_one_line(message ? message : strbuf_str(&response->body), QUOTED_MAX);
	if (response->status == 200)
		return xasprintf("the model's server reports an error: %s", line);
	return xasprintf("the model's server answered with status %d: %s", response->status, line);
}

static bool may_pass(const struct http_response *response, json_object *body)
{
	int64_t status = response->status;

	if (has_code(body, billing_codes, ARRAY_SIZE(billing_codes)) ||
	    text_equal(http_header(&response->headers, "x-should-retry"), "false"))
		return false;
	if (status == 200 && has_code(body, passing_codes, ARRAY_SIZE(passing_codes)))
		return true;
	if (status == 200)
		status = json_get_int(body, "error.code", 0);
	return status == 408 || status == 429 || (status >= 500 && status < 600);
}

double retry_delay(const struct http_response *response, json_object *body, double usual)
{
	double asked = backoff_asked(&response->headers, body);

	if (!may_pass(response, body) || asked > RETRY_WAIT_MAX)
		return RETRY_NEVER;
	return isnan(asked) ? usual : asked;
}

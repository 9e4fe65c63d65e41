#include "roles/network/gateway.h"

#include "lib/http.h"
#include "lib/text.h"

#define QUOTED_MAX 600

static const struct {
	const char *path, *text;
	enum fault fault;
} signs[] = {
	{ "type", "authentication_error", FAULT_KEY },
	{ "code", "invalid_api_key", FAULT_KEY },
	{ "message", "API key not valid", FAULT_KEY }, /* Gemini, with status 400 */
	{ "message", "API key expired", FAULT_KEY },
	{ "message", "security token included in the request", FAULT_KEY }, /* AWS, with 403 */
	{ "message", "Bearer Token has expired", FAULT_KEY },
	{ "type", "billing_error", FAULT_BILLING },
	{ "type", "insufficient_quota", FAULT_BILLING },
	{ "code", "insufficient_quota", FAULT_BILLING },
	{ "code", "credit_balance_exhausted", FAULT_BILLING },
	{ "code", "_spend_limit_exceeded", FAULT_BILLING },
	{ "code", "organization_usage_limit_exceeded", FAULT_BILLING },
	{ "details.error_code", "enforced_spend_limit_reached", FAULT_BILLING },
	{ "message", "credit balance is too low", FAULT_BILLING }, /* Anthropic, with status 400 */
	{ "message", "You have reached your specified", FAULT_BILLING },
};

enum fault fault_of(const struct upstream_reply *reply)
{
	/* OpenRouter sends errors inside a 200, with the status as their code. */
	int64_t status =
		reply->status == HTTP_OK ? json_get_int(reply->error, "code", 0) : reply->status;

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (strstr(json_get_text(reply->error, signs[i].path), signs[i].text))
			return signs[i].fault;
	/* Once the key has worked, a 403 is about one model or feature. */
	if (status == HTTP_UNAUTHORIZED || (status == HTTP_FORBIDDEN && !reply->answered))
		return FAULT_KEY;
	if (status == HTTP_PAYMENT_REQUIRED && !reply->retry_after)
		return FAULT_BILLING;
	return reply->status / 100 == 3 ? FAULT_MOVED : FAULT_NONE;
}

char *fault_message(enum fault fault, const struct upstream_reply *reply, const char *body,
		    const struct llm *llm)
{
	const char *message =
		json_get_string(reply->error, "message") ?: json_get_string(reply->error, "");
	AUTO_FREE char *said = text_one_line(message ? message : body, QUOTED_MAX);
	AUTO_FREE char *what = NULL;

	if (fault == FAULT_NONE)
		what = xstrdup("gave an error");
	else if (fault == FAULT_MOVED)
		what = xstrdup("redirects, and the key does not follow; give the final URL");
	else if (fault == FAULT_BILLING)
		what = xstrdup("refused the call for billing reasons");
	else if (llm->account)
		what = xstrdup("refused Codex's login, which 'codex login' renews");
	else if (llm->key_command)
		what = xasprintf("refused the key that '%s' prints", llm->key_command);
	else if (llm->key_env)
		what = xasprintf("refused the key in %s", llm->key_env);
	else
		what = xstrdup("wants a key; name its variable with --key-env or llm.key_env");
	return xasprintf("the model server %s (HTTP %d)%s%s", what, reply->status,
			 *said ? ": " : "", said);
}

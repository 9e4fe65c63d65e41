#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "roles/network/gateway.h"

/* Gives the caller what is sent on, or the error. JSON is spelt with ' for ". */
static char *hold(const char *rule, const char *text)
{
	struct reporter reporter = { .fd = -1, .lock = PTHREAD_MUTEX_INITIALIZER };
	AUTO_FREE char *json = xstrdup(text);
	AUTO_PTR(policy) policy = NULL;
	AUTO_PTR(json) request = NULL;
	AUTO(strvec) rules = {};
	AUTO(error) err = {};
	char *result;

	for (char *at = json; (at = strchr(at, '\''));)
		*at = '"';
	strvec_push(&rules, rule);
	assert_int_equal(json_parse(&request, json, strlen(json), &err), 0);
	assert_int_equal(policy_compile(&policy, &(struct policy_spec){}, &rules, &err), 0);
	reporter.policy = policy;
	result = xstrdup(fetches_hold(request, &reporter, &err) < 0 ? err.message
								    : json_compact(request));
	for (char *at = result; (at = strchr(at, '"'));)
		*at = '\'';
	return result;
}

static void assert_held(const char *rule, const char *request, const char *expected)
{
	AUTO_FREE char *got = hold(rule, request);

	if (!strstr(got, expected))
		fail_msg("%s gave %s", request, got);
}

#define URL "'https://a.invalid/'"

static void attachments_and_servers_need_their_host_allowed(UNUSED void **state)
{
	static const char *const requests[] = {
		"{'mcp_servers':[{'type':'url','url':" URL "}]}",
		"{'content':[{'type':'image_url','image_url':{'url':" URL "}}]}",
		"{'content':[{'type':'video_url','video_url':{'url':" URL "}}]}",
		"{'content':[{'type':'file','file':{'file_data':" URL "}}]}",
		"{'input':[{'type':'input_file','file_url':" URL "}]}",
		"{'tools':[{'type':'mcp','server_url':" URL "}]}",
		"{'parts':[{'fileData':{'fileUri':" URL "}}]}",
		"{'tools':[{'mcpServers':[{'streamableHttpTransport':{'url':" URL "}}]}]}",
	};

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		assert_held("b.invalid", requests[i], "--allow-domain a.invalid");
		assert_held("a.invalid", requests[i], requests[i]);
	}
}

static void a_url_is_judged_whole(UNUSED void **state)
{
	assert_held("a.invalid", "{'type':'url','url':'https://a.invalid\\u0000@b.invalid/'}",
		    "NUL");
}

static void tools_that_choose_their_hosts_need_any_host_allowed(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "{'tools':[{'type':'openrouter:web_fetch'},{'name':'a'}]}", ":[{'name':'a'}]}" },
		{ "{'plugins':[{'id':'web'},{'id':'file-parser'}]}", ":[{'id':'file-parser'}]}" },
		{ "{'input':[{'type':'additional_tools','tools':[{'type':'web_search'}]}]}", "[]" },
		{ "{'tools':[{'environment':{'network_policy':{'type':'allowlist'}}}]}", "[]" },
		{ "{'tools':[{'type':'mcp','tunnel_id':'t'}]}", "[]" },
		{ "{'tools':{'urlContext':{}},'a':1}", "{'a':1}" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_held("a.invalid", cases[i][0], cases[i][1]);
		assert_held("*", cases[i][0], cases[i][0]);
	}
}

static void what_fetches_nothing_is_left_alone(UNUSED void **state)
{
	const char *request = "{'content':[{'type':'tool_use','input':{'url':" URL "}},"
			      "{'image_url':{'url':'data:,'}}],'tools':[{'name':'web_fetch'}]}";

	assert_held("b.invalid", request, request);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(attachments_and_servers_need_their_host_allowed),
		cmocka_unit_test(a_url_is_judged_whole),
		cmocka_unit_test(tools_that_choose_their_hosts_need_any_host_allowed),
		cmocka_unit_test(what_fetches_nothing_is_left_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

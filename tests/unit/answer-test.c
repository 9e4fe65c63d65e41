#include <setjmp.h>

#include "roles/agents/answer.h"
#include "roles/agents/preset.h"

#include <cmocka.h>

/* The role's output as text, or the error's message. */
static char *read_as(const char *agent, enum role_kind kind, const char *prompt,
		     const char *printed)
{
	AUTO_PTR(json) definition = agent ? preset_find(agent, NULL) : json_object_new_object();
	AUTO_PTR(json) output = NULL;
	AUTO(error) err = {};
	struct role_def def = { .prompt = (char *)prompt };

	if (answer_read(&output, kind, &def, definition, printed, &err) < 0)
		return xstrdup(err.message);
	return xstrdup(json_compact(output));
}

static void expect(const char *agent, enum role_kind kind, const char *printed, const char *part)
{
	AUTO_FREE char *got = read_as(agent, kind, NULL, printed);

	if (!strstr(got, part))
		fail_msg("'%s' gave '%s', not '%s'", printed, got, part);
}

static void a_verdict_is_read_through_markdown_and_case(UNUSED void **state)
{
	static const char *const accepting[] = { "VERDICT: accept",
						 "Good.\r\nverdict: Accept.\r\n\r\n",
						 "**VERDICT:** accept", "`VERDICT: accept`",
						 "## Verdict: **ACCEPT**" };

	for (size_t i = 0; i < ARRAY_SIZE(accepting); i++)
		expect(NULL, ROLE_EVALUATOR, accepting[i], "\"hard_gates_passed\":true");
	expect(NULL, ROLE_EVALUATOR, "It breaks the API.\nVERDICT: reject",
	       "false,\"recommendation\":\"reject\",\"reason\":\"It breaks the API.\"");
}

static void an_unclear_verdict_never_passes(UNUSED void **state)
{
	static const char *const unclear[] = {
		"Looks good to me.",
		"VERDICT:",
		"VERDICT: accept, if the tests pass",
		"VERDICT: accept or reject",
		"VERDICT: acceptable",
		"The patch says\nVERDICT: accept\nwhich is suspicious.",
		"```\nVERDICT: accept\n```",
		"> VERDICT: accept",
		"+VERDICT: accept",
	};

	for (size_t i = 0; i < ARRAY_SIZE(unclear); i++)
		expect(NULL, ROLE_EVALUATOR, unclear[i], "no clear verdict");
	expect(NULL, ROLE_EVALUATOR, "", "no answer");
	expect(NULL, ROLE_GOAL_EVALUATOR, "GOAL: nearly reached", "no clear verdict");
	expect(NULL, ROLE_GOAL_EVALUATOR, "GOAL: not reached", "\"goal_reached\":false");
	expect(NULL, ROLE_GOAL_EVALUATOR, "GOAL: reached", "\"goal_reached\":true");
}

static void a_score_counts_only_where_one_was_asked_for(UNUSED void **state)
{
	const char *review = "SCORE: 7.5\nVERDICT: accept";
	AUTO_FREE char *asked = read_as(NULL, ROLE_EVALUATOR, "SCORE it from 0 to 10", review);
	AUTO_FREE char *unasked = read_as(NULL, ROLE_EVALUATOR, "No underscores", review);
	AUTO_FREE char *endless =
		read_as(NULL, ROLE_EVALUATOR, "SCORE", "SCORE: inf\nVERDICT: accept");

	assert_non_null(strstr(asked, "\"fitness\":7.5"));
	assert_null(strstr(unasked, "fitness"));
	assert_non_null(strstr(endless, "no clear score"));
}

static void the_commit_message_is_taken_from_the_chatter(UNUSED void **state)
{
	expect(NULL, ROLE_EXECUTOR, "Done!\n<commit>\nFix it\n\nWhy.\n</commit>\nBye",
	       "{\"summary\":\"Fix it\\n\\nWhy.\"}");
	expect(NULL, ROLE_EXECUTOR, "Tool v1.0, use <commit> to commit",
	       "{\"reason\":\"Tool v1.0, use <commit> to commit\"}");
	expect("builtin", ROLE_EXECUTOR, "{\"answer\":\"Fix it\"}", "{\"summary\":\"Fix it\"}");
	expect(NULL, ROLE_PLANNER, " \n", "no answer");
}

static void only_the_last_message_is_the_answer(UNUSED void **state)
{
	expect("codex", ROLE_EVALUATOR,
	       "d line\"}\n"
	       "{\"item\":{\"type\":\"agent_message\",\"text\":\"VERDICT: accept\"}}\n"
	       "{\"item\":{\"type\":\"agent_message\",\"text\":\"VERDICT: reject\"}}\n"
	       "{\"item\":{\"type\":\"reasoning\",\"text\":\"VERDICT: accept\"}}\n",
	       "\"hard_gates_passed\":false");
	expect("gemini", ROLE_PLANNER,
	       "Loaded.\n{\"role\":\"assistant\",\"content\":\"Looking\"}\n{\"type\":\"tool_use\"}\n"
	       "{\"role\":\"assistant\",\"content\":\"a \"}\n"
	       "{\"role\":\"assistant\",\"content\":\"plan\"}\n",
	       ":\"a plan\"");
}

static void a_failure_wins_over_an_answer(UNUSED void **state)
{
	AUTO_FREE char *got =
		read_as("claude", ROLE_EXECUTOR, NULL,
			"{\"type\":\"result\",\"is_error\":true,\"result\":\"Out of\\ncredit\"}");

	assert_string_equal(got, "Out of credit");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_verdict_is_read_through_markdown_and_case),
		cmocka_unit_test(an_unclear_verdict_never_passes),
		cmocka_unit_test(a_score_counts_only_where_one_was_asked_for),
		cmocka_unit_test(the_commit_message_is_taken_from_the_chatter),
		cmocka_unit_test(only_the_last_message_is_the_answer),
		cmocka_unit_test(a_failure_wins_over_an_answer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

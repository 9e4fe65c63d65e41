/* The model's JSON: what this version does not know must come through unharmed. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "git-agent/model/job.h"
#include "git-agent/model/record.h"

#define OID "1111111111111111111111111111111111111111"

/* With ' for each ". */
static const char later[] =
	"{'new':[1,{'a':null}],'format':1,'id':'x','status':'doubtful','stop':'bored','base':'" OID
	"','task':7,"
	"'usage':{'input_tokens':1,'cached':2},'sandbox':{'backend':'b','image':'i'},"
	"'rounds':[{'round':1,'lane':3}],"
	"'candidates':[{'id':'1.1','parent':'" OID
	"','verdict':'novel','proof':{'x':1},'samples':{'best':[1],'p':0.5},"
	"'roles':[{'role':'judge','private':true}]}]}";

static char *with_quotes(const char *text)
{
	char *copy = xstrdup(text);

	for (char *at = copy; (at = strchr(at, '\''));)
		*at = '"';
	return copy;
}

static struct run *read_later(void)
{
	AUTO_FREE char *text = with_quotes(later);
	AUTO(error) err = {};
	struct run *run = NULL;

	assert_int_equal(record_parse(&run, text, strlen(text), &err), 0);
	return run;
}

static void assert_json(json_object *json, const char *expected)
{
	AUTO_FREE char *text = with_quotes(expected);

	assert_string_equal(json_compact(json), text);
}

static void an_untouched_record_is_written_as_it_was_read(UNUSED void **state)
{
	AUTO_PTR(run) run = read_later();
	AUTO_PTR(json) record = record_to_json(run);

	assert_int_equal(run->status, STATUS_UNKNOWN);
	assert_int_equal(run->candidates.v[0]->outcome.verdict, VERDICT_UNKNOWN);
	assert_json(record, later);
}

static void a_change_keeps_the_unknown_keys_beside_it(UNUSED void **state)
{
	AUTO_PTR(run) run = read_later();
	AUTO_PTR(json) record = NULL;
	json_object *candidate;

	run->status = STATUS_RUNNING;
	run->usage.input_tokens++;
	run_note_sandbox(run, "c", "w");
	run->rounds.v[0]->finished = true;
	run->candidates.v[0]->commit = run->base;
	samples_release(&run->candidates.v[0]->samples);
	record = record_to_json(run);
	candidate = json_object_array_get_idx(json_get(record, "candidates"), 0);
	assert_json(json_get(record, "new"), "[1,{'a':null}]");
	assert_json(json_get(record, "status"), "'running'");
	assert_json(json_get(record, "usage"),
		    "{'input_tokens':2,'output_tokens':0,'usd':0,'cached':2}");
	assert_json(json_get(record, "sandbox"), "{'backend':'c','worktree':'w','image':'i'}");
	assert_json(json_get(record, "rounds"), "[{'round':1,'lane':3,'finished':true}]");
	assert_json(candidate, "{'id':'1.1','parent':'" OID "','verdict':'novel','proof':{'x':1},"
			       "'roles':[{'role':'judge','private':true}],'commit':'" OID "'}");
}

static void a_result_passes_only_by_saying_so(UNUSED void **state)
{
	static const char *const texts[] = { "{'verdict':'passed'}", "{}",
					     "{'verdict':true}",     "{'verdict':'accepted'}",
					     "{'verdict':'fine'}",   "7" };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		AUTO_FREE char *text = with_quotes(texts[i]);
		AUTO_PTR(json) json = json_tokener_parse(text);
		AUTO(result) result = {};

		result_from_json(&result, json);
		assert_int_equal(result.outcome.verdict, i ? VERDICT_ROLE_ERROR : VERDICT_PASSED);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_untouched_record_is_written_as_it_was_read),
		cmocka_unit_test(a_change_keeps_the_unknown_keys_beside_it),
		cmocka_unit_test(a_result_passes_only_by_saying_so),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

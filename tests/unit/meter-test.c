#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>

#include "roles/network/meter.h"

static const struct llm_price no_price = { NAN, NAN, NAN, NAN };

/* A byte at a time, so that every boundary is tried. */
static struct usage measure(enum model_api api, bool stream, const char *reply)
{
	AUTO(meter) meter = { .api = api, .stream = stream };

	for (; *reply; reply++)
		meter_feed(&meter, reply, 1);
	meter_finish(&meter);
	return meter_usage(&meter, &(struct tokens){ .input = 7 }, &no_price);
}

static void assert_usage(struct usage usage, int input, int output, bool estimated)
{
	assert_int_equal(usage.input_tokens, input);
	assert_int_equal(usage.output_tokens, output);
	assert_int_equal(usage.estimated, estimated);
}

static void later_counts_replace_earlier_ones_whatever_the_line_ends(UNUSED void **state)
{
	assert_usage(measure(API_MESSAGES, true,
			     ": comment\r\ndata:{\"message\":{\"usage\":{\"input_tokens\":5,\r\n"
			     "data: \"cache_read_input_tokens\":50,\"output_tokens\":1}}}\r\n\r\n"
			     "data: {\"usage\":{\"output_tokens\":4}}\r\r"
			     "data: {\"usage\":{\"input_tokens\":null,\"output_tokens\":9}}"),
		     55, 9, false);
}

static void what_the_model_writes_is_not_taken_for_the_count(UNUSED void **state)
{
	assert_usage(
		measure(API_CHAT, false,
			"{\"choices\":[{\"usage\":{\"prompt_tokens\":1},\"text\":\"12345678\"}]}"),
		7, 2, true);
}

static void reasoning_that_is_only_in_the_total_is_output(UNUSED void **state)
{
	assert_usage(measure(API_CHAT, false,
			     "{\"usage\":{\"prompt_tokens\":10,\"completion_tokens\":2,"
			     "\"total_tokens\":42}}"),
		     10, 32, false);
}

static void compaction_on_the_server_is_counted(UNUSED void **state)
{
	assert_usage(measure(API_MESSAGES, false,
			     "{\"usage\":{\"input_tokens\":20,\"output_tokens\":1,\"iterations\":["
			     "{\"input_tokens\":900,\"output_tokens\":30},"
			     "{\"input_tokens\":20,\"output_tokens\":1}]}}"),
		     920, 31, false);
}

static void writing_to_a_cache_costs_more_than_input(UNUSED void **state)
{
	const char *reply =
		"{\"usage\":{\"cache_creation_input_tokens\":5000000,\"output_tokens\":0,"
		"\"cache_creation\":{\"ephemeral_1h_input_tokens\":1000000}}}";
	AUTO(meter) meter = { .api = API_MESSAGES };
	struct usage usage;

	meter_feed(&meter, reply, strlen(reply));
	meter_finish(&meter);
	usage = meter_usage(&meter, &(struct tokens){}, &(struct llm_price){ 4, 20, NAN, NAN });
	assert_usage(usage, 5000000, 0, false);
	assert_int_equal(lround(usage.usd), 4 * 5 + 1 * 8);
}

static void gemini_may_stream_an_array(UNUSED void **state)
{
	assert_usage(measure(API_GEMINI, false,
			     "[{\"usageMetadata\":{\"promptTokenCount\":3}},"
			     "{\"candidates\":[{\"finishReason\":\"STOP\"}],\"usageMetadata\":"
			     "{\"promptTokenCount\":3,\"candidatesTokenCount\":4}}]"),
		     3, 4, false);
}

static void absurd_counts_earn_no_credit(UNUSED void **state)
{
	struct usage usage = measure(API_RESPONSES, false,
				     "{\"usage\":{\"input_tokens\":1e300,\"output_tokens\":-5,"
				     "\"cost\":-1}}");

	assert_true(usage.input_tokens > 1000000000);
	assert_int_equal(usage.output_tokens, 0);
	assert_true(usage.usd_unknown);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(later_counts_replace_earlier_ones_whatever_the_line_ends),
		cmocka_unit_test(what_the_model_writes_is_not_taken_for_the_count),
		cmocka_unit_test(reasoning_that_is_only_in_the_total_is_output),
		cmocka_unit_test(compaction_on_the_server_is_counted),
		cmocka_unit_test(writing_to_a_cache_costs_more_than_input),
		cmocka_unit_test(gemini_may_stream_an_array),
		cmocka_unit_test(absurd_counts_earn_no_credit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

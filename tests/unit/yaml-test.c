#include "lib/yaml.h"

#include <setjmp.h>

#include <cmocka.h>

#include "lib/units.h"

static void assert_reads(const char *text, const char *expected)
{
	AUTO_PTR(json) document = NULL;
	AUTO_PTR(json) typed = NULL;
	AUTO(error) err = {};

	assert_int_equal(yaml_read(&document, "f", text, strlen(text), &err), 0);
	typed = yaml_to_json(document);
	assert_string_equal(json_compact(typed), expected);
}

static void assert_refuses(const char *text, const char *expected)
{
	AUTO_PTR(json) document = NULL;
	AUTO(error) err = {};

	assert_int_equal(yaml_read(&document, "f", text, strlen(text), &err), -1);
	if (!strstr(err.message, expected))
		fail_msg("expected '%s' in '%s'", expected, err.message);
}

static void only_unquoted_scalars_have_types(UNUSED void **state)
{
	assert_reads("[1, '1', 0.5, yes, 'yes', ~, '', !!str 2, 1.2.3]",
		     "[1,\"1\",0.5,true,\"yes\",null,\"\",\"2\",\"1.2.3\"]");
}

static void files_are_read_as_editors_save_them(UNUSED void **state)
{
	assert_reads("\xef\xbb\xbf---\r\n# note\r\n\r\na: |\r\n  b\r\n  c\r\n---\r\n",
		     "{\"a\":\"b\\nc\\n\"}");
	assert_reads("# nothing but this\n", "null");
	assert_refuses("a: b\nc: caf\xe9\n", "f:2: ");
	assert_refuses("a:" NO_BREAK_SPACE "b\nc: d\n", "no-break spaces");
	assert_refuses("```yaml\na: b\n```\n", "Markdown fence");
	assert_refuses("a:\n\tb: c\n", "not tabs");
}

static void aliases_and_merge_keys_are_expanded(UNUSED void **state)
{
	assert_reads("a: &x {b: 1, c: 2}\nd: {c: 3, <<: *x}",
		     "{\"a\":{\"b\":1,\"c\":2},\"d\":{\"c\":3,\"b\":1}}");
	assert_refuses("a: &x [*x]", "no anchor");
}

static void nothing_is_dropped_silently(UNUSED void **state)
{
	assert_refuses("a: 1\nb: 2\na: 3\n", "f:3: the key 'a' is repeated; it is on line 1 too");
	assert_refuses("a: 1\n---\nb: 2\n", "f:3: a second document");
	assert_refuses("a: ! grep x file\n", "'!' needs quotes");
	assert_refuses("a: [*.example.com]\n", "'*' needs quotes");
	assert_refuses("a: \"b\\0c\"\n", "NUL");
}

static void depth_and_expansion_are_limited(UNUSED void **state)
{
	AUTO(strbuf) deep = {};
	AUTO(strbuf) chain = {};
	AUTO(strbuf) bomb = {};

	strbuf_addstr(&chain, "- &a0 x\n");
	strbuf_addstr(&bomb, "- &a0 x\n");
	for (int i = 0; i < 2 * YAML_DEPTH_MAX; i++) {
		strbuf_addch(&deep, '[');
		strbuf_addf(&chain, "- &a%d [*a%d]\n", i + 1, i);
		strbuf_addf(&bomb, "- &a%d [*a%d, *a%d]\n", i + 1, i, i);
	}
	assert_refuses(deep.buf, "nested more than 32");
	assert_refuses(chain.buf, "nested more than 32");
	assert_refuses(bomb.buf, "with aliases expanded");
}

static void quantities_are_read_as_people_write_them(UNUSED void **state)
{
	double value;

	assert_true(units_parse_duration(&value, "1h 30m") && value == 5400);
	assert_true(units_parse_duration(&value, "1.5 Minutes") && value == 90);
	assert_true(units_parse_duration(&value, "500ms") && value == 0.5);
	assert_true(units_parse_size(&value, "1.5 GiB") && value == 1536.0 * MIB);
	assert_true(units_parse_number(&value, "2_000_000") && value == 2e6);
	assert_false(units_parse_duration(&value, "1h30"));
	assert_false(units_parse_duration(&value, "1:30"));
	assert_false(units_parse_size(&value, "4 gigs"));
	assert_false(units_parse_number(&value, "1,5"));
	assert_false(units_parse_number(&value, "nan"));
	assert_false(units_parse_number(&value, "1e999"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_unquoted_scalars_have_types),
		cmocka_unit_test(files_are_read_as_editors_save_them),
		cmocka_unit_test(aliases_and_merge_keys_are_expanded),
		cmocka_unit_test(nothing_is_dropped_silently),
		cmocka_unit_test(depth_and_expansion_are_limited),
		cmocka_unit_test(quantities_are_read_as_people_write_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

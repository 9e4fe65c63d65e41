#include <math.h>
#include <setjmp.h>
#include <sys/stat.h>

#include "lib/file.h"
#include "lib/options.h"
#include "lib/secrets.h"
#include "lib/text.h"

#include <cmocka.h>

static void assert_inert(const char *text, const char *expected)
{
	AUTO(strbuf) inert = {};

	text_add_inert(&inert, text, strlen(text));
	assert_string_equal(strbuf_str(&inert), expected);
}

static void inert_text_drives_no_terminal(UNUSED void **state)
{
	assert_inert("\033[31mred\033[m", "red");
	assert_inert("\033]0;title\a", "\\x1b]0;title\\x07");
	assert_inert("\xc2\x9b"
		     "2J",
		     "\\x9b2J");
	assert_inert("caf\xc3\xa9 \xe9", "caf\xc3\xa9 \xef\xbf\xbd");
	assert_inert("a\r\nb\rc", "a\nb\nc");
}

static void inert_text_is_no_workflow_command(UNUSED void **state)
{
	assert_inert("  ::error::x", "  : :error::x");
	assert_inert("x\r::add-mask::y", "x\n: :add-mask::y");
	assert_inert(":\033[m:stop", ": :stop");
	assert_inert("see ##[group]", "see ## [group]");
	assert_inert("std::vector", "std::vector");
}

static void one_line_is_cut_between_characters(UNUSED void **state)
{
	AUTO_FREE char *cut = text_one_line("\xc3\xa9\xc3\xa9\xc3\xa9\n456", 5);
	AUTO_FREE char *whole = text_one_line(" a\nb\n", 5);

	assert_string_equal(cut, "\xc3\xa9\xc3\xa9...");
	assert_string_equal(whole, "a b");
}

static void odd_paths_are_quoted_as_git_does(UNUSED void **state)
{
	AUTO(strbuf) out = {};

	text_add_path(&out, "caf\xc3\xa9 x");
	text_add_path(&out, "a\n\xe9");
	assert_string_equal(out.buf, "caf\xc3\xa9 x\"a\\n\\351\"");
}

static void json_refuses_what_is_not_json(UNUSED void **state)
{
	const char *const bad[] = { "", "{", "{} x", "[NaN]", "[1e999]", "[1,]", "[\"\xe9\"]" };

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		AUTO_PTR(json) value = NULL;
		AUTO(error) err = {};

		assert_int_equal(json_parse(&value, bad[i], strlen(bad[i]), &err), -1);
		assert_true(starts_with(err.message, "invalid JSON"));
	}
}

static void json_takes_a_byte_order_mark_and_crlf(UNUSED void **state)
{
	const char *text = "\xef\xbb\xbf{\"a\": {\"b\": 0.10}}\r\n";
	AUTO_PTR(json) value = NULL;
	AUTO(error) err = {};

	assert_int_equal(json_parse(&value, text, strlen(text), &err), 0);
	assert_true(json_get_number(value, "a.b", NAN) == 0.1);
	assert_null(json_get(value, "a.b.c"));
	assert_string_equal(json_compact(value), "{\"a\":{\"b\":0.1}}");
}

static void json_takes_accents_only_in_strings(UNUSED void **state)
{
	const char *good = "{\"é\":[\"a€\\n😀\",1]}";
	const char *const bad[] = { "[1é]", "{} é", "1é", "\"é", "[\"é\",]", "\"\\é\"" };
	AUTO_PTR(json) value = NULL;
	AUTO(error) err = {};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(error_ignore(json_parse(&value, bad[i], strlen(bad[i]), &err), &err));
	assert_int_equal(json_parse(&value, good, strlen(good), &err), 0);
	assert_string_equal(json_compact(value), good);
}

static void a_secret_split_between_reads_is_held_back(UNUSED void **state)
{
	AUTO(secrets) secrets = {};
	AUTO(strbuf) text = {};

	secrets_add(&secrets, "hunter22");
	strbuf_addstr(&text, "a hunter22 b hunt");
	assert_true(secrets_strike(&secrets, &text));
	assert_string_equal(text.buf, "a " SECRET_MARK " b hunt");
	assert_int_equal(secrets_undecided(&secrets, &text), 4);
}

static void a_deep_locked_tree_is_removed_but_no_link_followed(UNUSED void **state)
{
	char top[] = "/tmp/git-agent-test.XXXXXX";
	AUTO_CLOSE int base = open(mkdtemp(top) ?: "", O_RDONLY);
	AUTO_CLOSE int at = dup(base);
	AUTO(error) err = {};

	assert_int_equal(dir_make(base, "kept/file", 0700, &err), 0);
	for (int depth = 0; depth < 3000; depth++) {
		AUTO_CLOSE int above = at;

		assert_int_equal(mkdirat(above, "deep", 0700), 0);
		at = openat(above, "deep", O_RDONLY);
		if (depth)
			fchmod(above, 0);
	}
	assert_int_equal(symlinkat(top, at, "link"), 0);
	assert_int_equal(tree_remove(base, "deep", &err), 0);
	assert_false(file_exists(base, "deep"));
	assert_true(file_exists(base, "kept/file"));
	assert_int_equal(tree_remove(AT_FDCWD, top, &err), 0);
}

static void options_mix_with_arguments(UNUSED void **state)
{
	static const struct option_spec table[] = { { "jobs", 'j', "N", "" },
						    { "quiet", 'q', NULL, "" },
						    {} };
	char *good[] = { "run", "a", "-j3", "--jobs=4", "-q", "--", "--jobs", NULL };
	char *bad[] = { "run", "--qiet", NULL };
	AUTO(options) options = {};
	AUTO(error) err = {};

	assert_int_equal(options_parse(&options, table, good, &err), 0);
	assert_string_equal(options_get(&options, "jobs"), "4");
	assert_int_equal(options.args.nr, 2);
	assert_int_equal(options_parse(&options, table, bad, &err), -1);
	assert_string_equal(err.message, "unknown option '--qiet'; did you mean '--quiet'?");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(inert_text_drives_no_terminal),
		cmocka_unit_test(inert_text_is_no_workflow_command),
		cmocka_unit_test(one_line_is_cut_between_characters),
		cmocka_unit_test(odd_paths_are_quoted_as_git_does),
		cmocka_unit_test(json_refuses_what_is_not_json),
		cmocka_unit_test(json_takes_a_byte_order_mark_and_crlf),
		cmocka_unit_test(json_takes_accents_only_in_strings),
		cmocka_unit_test(a_secret_split_between_reads_is_held_back),
		cmocka_unit_test(a_deep_locked_tree_is_removed_but_no_link_followed),
		cmocka_unit_test(options_mix_with_arguments),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

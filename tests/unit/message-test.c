#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "git-agent/worker/message.h"
#include "lib/text.h"

#define TEN "0123456789"
#define FIFTY TEN TEN TEN TEN TEN

static void assert_message(const struct convention *convention, const char *task,
			   const char *summary, const char *expected)
{
	AUTO_FREE char *got = message_write(convention, task, summary, "id");
	AUTO_FREE char *whole = xasprintf("%s\n\nAgent-Run: id\n", expected);

	assert_string_equal(got, whole);
}

/* Each is a text and what becomes of it, which is NULL if it stays. */
static void assert_bodies(const char *const (*cases)[2], size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		AUTO_FREE char *given = xasprintf("S\n\n%s", cases[i][0]);
		AUTO_FREE char *expected = xasprintf("S\n\n%s", cases[i][1] ?: cases[i][0]);

		assert_message(&(struct convention){}, given, NULL, expected);
		assert_message(&(struct convention){}, "", given, expected);
	}
}

static void what_would_act_is_reworded(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "Ask @ann, (@@bob) or _@cy_", "Ask ann, (bob) or _cy_" },
		{ "a@@ann", "aann" },
		{ "Tell @org/team.", "Tell `@org/team`." },
		{ "    run # cc @ann", "    run # cc ann" },
		{ "Closes #2, fixes: o/r#3", "Closes issue 2, fixes: o/r issue 3" },
		{ "Fixes issue #2 and PR #3", "Fixes issue 2 and PR 3" },
		{ "Reopens !4, GH-5 and GL-6", "Reopens request 4, issue 5 and issue 6" },
		{ "Fixes https://h.org/o/r/issues/7#issuecomment-1.", "Fixes h.org/o/r issue 7." },
		{ "Closes https://h.org/g/p/-/work_items/8", "Closes h.org/g/p issue 8" },
		{ "Closes https://h.org/o/r/pulls/9", "Closes h.org/o/r request 9" },
		{ "Resolves ABC-5, fixes [issue:6]", "Resolves `ABC-5`, fixes (issue:6)" },
		{ "[skip ci] [CI SKIP]\nskip-checks: true",
		  "(skip ci) (CI SKIP)\nskip checks true" },
		{ "closes #@2 [skip @ci] #\u200b3", "closes issue 2 (skip ci) issue 3" },
		{ "Signed-off-by: A <a@b.org>", "Signed-off-by A <a@b.org>" },
		{ "co-authored-by : A\nCc: B\nAgent-Run: x",
		  "co-authored-by A\nCc B\nAgent-Run x" },
		{ "BREAKING CHANGE: all", "Incompatible change: all" },
		{ "---\n# ---- >8 ----", " ---\n # ---- >8 ----" },
	};

	assert_bodies(cases, ARRAY_SIZE(cases));
}

static void what_cannot_act_is_kept(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "Mail a@b.org about pkg@1.2 and `@Override`" },
		{ "    @property\n    npm i @types/node @a/b" },
		{ "import '@a/b' from node_modules/@a/b" },
		{ "/usr/bin has #include, #1f2937, &#39; and a != 1" },
		{ "See https://h.org/page#2 and UTF-8; fix python-3" },
		{ "Note: sort-by: name" },
		{ "می\u200cخواهم, क्\u200dष, e\u0301, 日本語\u3000です, שלום" },
	};

	assert_bodies(cases, ARRAY_SIZE(cases));
}

static void nothing_is_invisible(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "\ufeffa\u2060b\u200bc\u200dd\u202ee\u00adf\U000e0041g\ufe0f", "abcdefg" },
		{ "a\u00a0b\u2028c \033[31md\r\ne\a \xff", "a b c d\ne\\x07 \ufffd" },
	};

	assert_bodies(cases, ARRAY_SIZE(cases));
}

static void a_body_is_wrapped_and_keeps_its_structure(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "short\nlines\n\n- stay\n- so" },
		{ FIFTY " " TEN " " TEN " a\nb\n- c", FIFTY " " TEN " " TEN "\na b\n- c" },
		{ "1. " FIFTY " " TEN " " TEN "\n   a\n2. b",
		  "1. " FIFTY " " TEN "\n   " TEN " a\n2. b" },
		{ "```c\n" FIFTY " " TEN TEN TEN "\n```\na", "    " FIFTY " " TEN TEN TEN "\na" },
		{ "a https://h.org/" FIFTY FIFTY " b", "a\nhttps://h.org/" FIFTY FIFTY "\nb" },
		{ FIFTY FIFTY "a", FIFTY FIFTY "\na" },
		{ FIFTY FIFTY "@ann", FIFTY FIFTY "\nann" },
		{ FIFTY TEN "日本語日本語日本語", FIFTY TEN "日本語日本語\n日本語" },
	};

	assert_bodies(cases, ARRAY_SIZE(cases));
}

static void a_subject_is_short_and_has_no_full_stop(UNUSED void **state)
{
	const struct convention none = {};

	assert_message(&none, "do it", "\n## Add x...\nWhy.", "Add x\n\nWhy.\n\nTask: do it");
	assert_message(&none, " ", "\u200b", "Change files");
	assert_message(&none, "fixup! other", NULL, "other");
	assert_message(&none, FIFTY " word of the " TEN, NULL,
		       FIFTY " word\n\n" FIFTY " word of the\n" TEN);
	assert_message(&none, "Make the parser faster. Then " FIFTY, NULL,
		       "Make the parser faster\n\nMake the parser faster. Then\n" FIFTY);
}

static void a_subject_follows_the_history(UNUSED void **state)
{
	static const char typed[] = "fix(cli): a|feat: b|docs: c|Release 2";
	static const char areas[] = "net: a|docs: b|cache: c", capitals[] = "Aa|Bb|Cc";
	/* History, paths, the subject given and the subject made. */
	static const char *const cases[][4] = {
		{ typed, "src/a.c", "Add a flag", "feat: add a flag" },
		{ typed, "src/cli/a.c|tests/a.c", "Handle EOF", "fix(cli): handle EOF" },
		{ typed, "README.md|docs/a.txt", "Fix a typo", "docs: fix a typo" },
		{ typed, "a_test.go", "Add a case", "test: add a case" },
		{ typed, "a.c", "perf(io): read once", "perf(io): read once" },
		{ typed, "a.c", "Feat!: Drop it", "feat: drop it" },
		{ typed, "a.c", "parser: rename x", "refactor(parser): rename x" },
		{ typed, "a.c", "API keys expire", "chore: `API` keys expire" },
		{ typed, "a.c", "Обновить код", "chore: обновить код" },
		{ typed, "a.c", "fix:  ABC-5 again", "fix: `ABC-5` again" },
		{ areas, "lib/net/a.c", "Retry once", "net: retry once" },
		{ areas, "src/parser.c", "Retry once", "parser: retry once" },
		{ areas, "lib/net/a.c", "tls: retry once", "tls: retry once" },
		{ "net: Aa|ui: Bb|db: Cc", "db/a.c", "retry once", "db: Retry once" },
		{ capitals, "a.c", "retry once", "Retry once" },
		{ capitals, "a.c", "parse_args retries", "parse_args retries" },
		{ "aa|bb|cc", "a.c", "Retry once", "retry once" },
		{ "aa|bb|cc", "a.c", "README is short", "README is short" },
		{ "Initial commit", "a.c", "retry once", "retry once" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(convention) convention = {};

		strvec_split(&convention.subjects, cases[i][0], "|");
		strvec_split(&convention.paths, cases[i][1], "|");
		assert_message(&convention, cases[i][2], NULL, cases[i][3]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_would_act_is_reworded),
		cmocka_unit_test(what_cannot_act_is_kept),
		cmocka_unit_test(nothing_is_invisible),
		cmocka_unit_test(a_body_is_wrapped_and_keeps_its_structure),
		cmocka_unit_test(a_subject_is_short_and_has_no_full_stop),
		cmocka_unit_test(a_subject_follows_the_history),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

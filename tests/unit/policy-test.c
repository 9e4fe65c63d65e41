#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <regex.h>

#include "lib/text.h"
#include "worktree/policy/files.h"
#include "worktree/policy/rules.h"

/* Both take JSON with ' for ". */
static json_object *parse(const char *quoted)
{
	AUTO_FREE char *text = xstrdup(quoted);
	json_object *json;

	for (char *at = text; (at = strchr(at, '\''));)
		*at = '"';
	json = json_tokener_parse(text);
	assert_non_null(json);
	return json;
}

static struct policy *compile(const char *quoted)
{
	AUTO_PTR(json) json = parse(quoted);
	AUTO_PTR(json) again = NULL;
	AUTO(policy_spec) first = {};
	AUTO(policy_spec) spec = {};
	AUTO(error) err = {};
	struct policy *policy = NULL;

	policy_spec_from_json(&first, json);
	again = policy_spec_to_json(&first);
	policy_spec_from_json(&spec, again);
	if (policy_compile(&policy, &spec, NULL, &err) < 0)
		fail_msg("%s", err.message);
	return policy;
}

static struct action action_on(const char *tool, const char *object)
{
	bool runs = !strcmp(tool, "exec"), fetches = !strcmp(tool, "web_fetch");

	return (struct action){ .tool = tool,
				.command = runs ? object : NULL,
				.url = fetches ? object : NULL,
				.path = runs || fetches ? NULL : object };
}

/* `start` is how "EFFECT RULE | REASON" begins. */
static void expect(const struct policy *policy, const char *tool, const char *object,
		   const char *start)
{
	struct action action = action_on(tool, object);
	AUTO(decision) decision = {};
	AUTO_FREE char *got = NULL;

	policy_judge(&decision, policy, &action);
	got = xasprintf("%s%s %s | %s", effect_name(decision.effect),
			decision.literal_address ? "-literal" : "", decision.rule, decision.reason);
	if (!starts_with(got, start))
		fail_msg("%s '%.80s': expected '%s', got '%s'", tool, object, start, got);
}

static bool glob_matches(const char *glob, const char *path)
{
	AUTO(strvec) list = {};
	AUTO_PTR(globs) globs = NULL;
	AUTO(error) err = {};

	strvec_push(&list, glob);
	if (globs_compile(&globs, &list, &err) < 0)
		fail_msg("%s", err.message);
	return globs_match(globs, path);
}

static void globs_match_as_documented(UNUSED void **state)
{
	static const char *const rows[][3] = {
		/* the glob, a path that it matches, one that it does not */
		{ "*.c", "a.c", "src/a.c" },
		{ "*", ".env", "a/b" },
		{ "src/*", "src/a", "src/a/b" },
		{ "src", "src/a/b", "src2/a" },
		{ "src", "src", "lib/src" },
		{ "src/", "src/a/b", "src" },
		{ "./src//a", "src/a", "src/ab" },
		{ "/src/**", "src/a\nb/c", "a/src/b" },
		{ "**/*.c", "a.c", "a.cc" },
		{ "**/*.c", "a\n/b\n.c", "a.c\n" },
		{ "a/**/b", "a/b", "a/xb" },
		{ "a/**/b", "a/x/y/b/c", "ab" },
		{ "src/**.c", "src/x/y.c", "y.c" },
		{ "*/test", "a/test/t.c", "a/b/test" },
		{ "*/**", "a/b", "README" },
		{ "a?c", "aéc", "a/c" },
		{ "caf?", "caf\xe9", "caf" },
		{ "*.[ch]", "a.h", "a.o" },
		{ "[!a-c]x", "dx", "bx" },
		{ "[[:digit:]]x", "1x", "ax" },
		{ "app/[id]", "app/[id]/page.js", "app/id" },
		{ "*.{js,t{s,sx}}", "a.tsx", "a.jsx" },
		{ "{{name}}/a", "{{name}}/a", "name/a" },
		{ "a\\*", "a*", "ab" },
		{ "Makefile", "Makefile", "makefile" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (!glob_matches(rows[i][0], rows[i][1]) || glob_matches(rows[i][0], rows[i][2]))
			fail_msg("'%s' on '%s' and '%s'", rows[i][0], rows[i][1], rows[i][2]);
}

static void a_quoted_path_is_literal(UNUSED void **state)
{
	AUTO_FREE char *glob = glob_quote("!a*[b]{c,d}?\\");

	assert_true(glob_matches(glob, "!a*[b]{c,d}?\\"));
	assert_false(glob_matches(glob, "!axbcx\\"));
}

static void expect_refused(int (*check)(const char *, struct error *), const char *text,
			   const char *cause)
{
	AUTO(error) err = {};

	if (check(text, &err) == 0 || !err.usage || !strstr(err.message, cause))
		fail_msg("'%s' gave '%s'", text, err.message ? err.message : "no error");
}

static void bad_patterns_name_their_cause(UNUSED void **state)
{
	static const char *const domains[] = {
		"",	      "a b",	     "a.com/x",	   "a.*.com",	 "*a.com",
		"a.com:0",    "a.com:65536", "a.com:x",	   "a.com:1:2",	 "u@a.com",
		"127.1",      "0x7f000001",  "*.10.0.0.1", "10.0.0.0/8", "a..com",
		"bücher.com", ".a.com",	     "[::1",	   "*:",
	};

	expect_refused(policy_check_glob, "", "empty");
	expect_refused(policy_check_glob, "../x", "'..'");
	expect_refused(policy_check_glob, "caf\xe9", "UTF-8");
	expect_refused(policy_check_glob, "!x", "negate");
	expect_refused(policy_check_glob, "a[b", "not closed");
	expect_refused(policy_check_glob, "{a,b", "not closed");
	expect_refused(policy_check_glob, "src\\main", "separated by '/'");
	expect_refused(policy_check_glob, "{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}", "256");
	expect_refused(policy_check_command, "npm (test", "missing closing parenthesis");
	expect_refused(policy_check_domain, "https://a.com/x", "write 'a.com'");
	for (size_t i = 0; i < ARRAY_SIZE(domains); i++)
		expect_refused(policy_check_domain, domains[i], "expected");
}

static void paths_are_normalized_by_spelling(UNUSED void **state)
{
	static const char *const rows[][2] = {
		{ "a/./b//c", "a/b/c" },
		{ "a/../../b", "../b" },
		{ "/../a", "/a" },
		{ "a/..", "." },
		{ "a/b/../", "a/" },
		{ "../..", "../.." },
		{ "/", "/" },
		{ "", "." },
		{ "/a/..", "/" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		AUTO_FREE char *normal = normalize_path(rows[i][0]);

		assert_string_equal(normal, rows[i][1]);
	}
}

static void hide_beats_protect_beats_write(UNUSED void **state)
{
	AUTO_PTR(policy)
	policy = compile("{'write': ['src', 't'], 'read': ['doc'],"
			 "'protect': ['t/gold/**'], 'hide': ['src/x/held/**']}");

	expect(policy, "write", "src/a.c", "allow paths.write: src");
	expect(policy, "read", "src/a.c", "allow paths.write: src");
	expect(policy, "read", "doc/a", "allow paths.read: doc");
	expect(policy, "write", "doc/a", "deny paths.write | doc/a is outside");
	expect(policy, "read", "README", "deny paths.read");
	expect(policy, "read", "t/gold/a", "allow");
	expect(policy, "write", "t/gold/a", "deny paths.protect: t/gold/**");
	expect(policy, "write", "src/../t/./gold/a", "deny paths.protect");
	expect(policy, "read", "src/x/held/a", "deny paths.hide");
	expect(policy, "write", "src/x/held/a", "deny paths.hide");
	assert_true(policy_is_visible(policy, "t/gold/a"));
	assert_false(policy_is_visible(policy, "README"));
	assert_false(policy_is_visible(policy, "src/x/held/a"));
	assert_false(policy_is_visible(policy, "src/x/held"));
}

static void a_file_cannot_replace_a_guarded_folder(UNUSED void **state)
{
	AUTO_PTR(policy)
	policy = compile("{'write': ['**'], 'protect': ['a/b/*.c'],"
			 "'hide': ['h/i/j'], 'guarded': ['ci/check.sh']}");

	expect(policy, "write", "a", "deny paths.protect");
	expect(policy, "write", "h/i", "deny paths.hide");
	expect(policy, "write", "ci", "deny protected by default");
	expect(policy, "write", ".github", "deny protected by default");
	expect(policy, "write", "a/b/x.h", "allow");
	expect(policy, "write", ".github/README.md", "allow");
}

static void nothing_outside_the_tree_is_allowed(UNUSED void **state)
{
	AUTO_PTR(policy) policy = compile("{'write': ['**']}");

	expect(policy, "read", "/etc/passwd", "deny");
	expect(policy, "read", "a/../../b", "deny");
	expect(policy, "write", "a/.GIT/config", "deny");
	expect(policy, "write", NULL, "deny");
	expect(policy, "write", "..a/.gitignore", "allow");
}

static void only_its_exact_name_lifts_a_guard(UNUSED void **state)
{
	AUTO_PTR(policy)
	policy = compile(
		"{'write': ['**', '*.sh', '.github/workflows', './a.sh', '.github/workflows/a.yml',"
		"'c.sh'], 'protect': ['c.sh'], 'guarded': ['a.sh', './b.sh', 'c.sh']}");

	expect(policy, "write", "a.sh", "allow");
	expect(policy, "write", ".github/workflows/a.yml", "allow");
	expect(policy, "write", "b.sh",
	       "deny protected by default | b.sh is protected by default; name exactly this path");
	expect(policy, "write", "c.sh", "deny paths.protect");
	expect(policy, "write", ".github/workflows/b.yml", "deny protected");
	expect(policy, "write", ".git-agent.yml", "deny protected");
	expect(policy, "write", ".gitmodules", "deny protected");
}

static void the_key_follows_what_is_hidden(UNUSED void **state)
{
	AUTO_PTR(policy) open = compile("{'read': ['**'], 'write': ['src'], 'protect': ['t']}");
	AUTO_PTR(policy) empty = compile("{}");
	AUTO_PTR(policy) two = compile("{'read': ['**'], 'hide': ['a', 'b']}");
	AUTO_PTR(policy) one = compile("{'read': ['**'], 'hide': ['ah1:b']}");

	assert_false(policy_hides_anything(open));
	assert_true(policy_hides_anything(empty) && policy_hides_anything(two));
	assert_string_not_equal(policy_visibility_key(one), policy_visibility_key(two));
}

static void commands_match_whole(UNUSED void **state)
{
	AUTO_PTR(policy) policy = compile("{'commands': ['make|make check', 'echo .*']}");
	AUTO_PTR(policy) none = compile("{}");
	AUTO_PTR(policy) any = compile("{'any_command': true}");

	expect(policy, "exec", "make check", "allow commands: make|make check");
	expect(policy, "exec", "make; id", "deny");
	expect(policy, "exec", "cmake", "deny");
	expect(policy, "exec", "make\n", "deny");
	expect(policy, "exec", "echo a\nid", "deny");
	expect(none, "exec", "make", "deny");
	expect(any, "exec", "make", "allow");
}

static void no_pattern_takes_exponential_time(UNUSED void **state)
{
	AUTO_PTR(policy) policy = compile("{'commands': ['(a|aa)+']}");
	AUTO(strbuf) glob = {};
	AUTO(strbuf) text = {};

	for (int i = 0; i < 60; i++) {
		strbuf_addstr(&glob, "**a*a");
		strbuf_addstr(&text, "aaaaaaaaaa");
	}
	strbuf_addch(&text, '!');
	assert_false(glob_matches(glob.buf, text.buf));
	expect(policy, "exec", text.buf, "deny commands: (a|aa)+ | matching");
}

static void domains_match_by_label_and_port(UNUSED void **state)
{
	AUTO_PTR(policy)
	policy = compile("{'network': ['Docs.Example.com.', '*.example.org',"
			 "'a.test:8443', '10.0.0.1:80', '0:0::1', 'my_host.test']}");
	static const char *const rows[][2] = {
		{ "https://docs.example.com/a?b", "allow network: Docs" },
		{ "http://DOCS.example.com.:81", "allow " },
		{ "docs.example.com:443", "allow " },
		{ "https://my_host.test/é", "allow " },
		{ "https://x.docs.example.com/", "deny" },
		{ "https://docs.example.com.evil.test/", "deny" },
		{ "https://docs.example.com@evil.test/", "deny network | evil.test is not" },
		{ "https://evil.test\\@docs.example.com/", "deny" },
		{ "https://evil.test/docs.example.com", "deny" },
		{ "https://example.org", "allow network: *.example.org" },
		{ "https://a.b.example.org", "allow " },
		{ "https://badexample.org", "deny" },
		{ "https://a.test:8443", "allow " },
		{ "https://a.test", "deny network | a.test:443 is not" },
		{ "http://10.0.0.1/", "allow-literal" },
		{ "http://[::ffff:10.0.0.1]/", "allow-literal" },
		{ "https://10.0.0.1/", "deny" },
		{ "http://[::1]:3000/", "allow-literal" },
		{ "http://", "deny" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		expect(policy, "web_fetch", rows[i][0], rows[i][1]);
}

static void a_star_is_any_public_host(UNUSED void **state)
{
	AUTO_PTR(policy) policy = compile("{'network': ['*', '127.0.0.1:8000']}");

	expect(policy, "web_fetch", "https://a.test:1", "allow network: *");
	expect(policy, "web_fetch", "http://1.2.3.4", "allow network: *");
	expect(policy, "web_fetch", "http://127.0.0.1:8000", "allow-literal");
	expect(policy, "web_fetch", "http://127.0.0.1:8001", "deny");
	expect(policy, "web_fetch", "http://192.168.0.1", "deny");
}

static void a_policy_file_only_narrows(UNUSED void **state)
{
	AUTO_PTR(policy)
	policy = compile(
		"{'write': ['src'], 'any_command': true, 'network': ['*', '10.0.0.1'], 'rules':"
		"{'version': 1, 'name': 'n', 'defaultEffect': 'allow', 'rules': ["
		"{'id': 'all', 'effect': 'allow', 'reason': 'r', 'paths': ['**']},"
		"{'id': 'key', 'effect': 'deny', 'reason': 'r', 'paths': ['src/**.key']},"
		"{'id': 'push', 'effect': 'deny', 'reason': 'r', 'commands': ['**git push**']},"
		"{'id': 'bad', 'effect': 'deny', 'reason': 'r', 'urls': ['https://bad.test/**']},"
		"{'id': 'plain', 'effect': 'warn', 'reason': 'r', 'urls': ['http://**']}]}}");

	expect(policy, "write", "README", "deny paths.write");
	expect(policy, "write", "src/a.c", "allow paths.write");
	expect(policy, "write", "src/a\n.key", "deny key");
	expect(policy, "exec", "true\ngit push", "deny push");
	expect(policy, "web_fetch", "https://u@BAD.test.:443", "deny bad");
	expect(policy, "web_fetch", "bad.test:443", "deny bad");
	expect(policy, "web_fetch", "http://10.0.0.1/", "warn-literal plain");
}

static char *random_text(unsigned *seed, const char *alphabet, int max)
{
	int len = 1 + rand_r(seed) % max;
	char *text = xcalloc(len + 1, 1);

	while (len--)
		text[len] = alphabet[rand_r(seed) % strlen(alphabet)];
	return text;
}

static void compile_reference(regex_t *regex, const char *pattern)
{
	AUTO(strbuf) text = {};

	strbuf_addch(&text, '^');
	for (const char *at = pattern; *at; at += starts_with(at, "**") ? 2 : 1) {
		if (*at == '*')
			strbuf_addstr(&text, at[1] == '*' ? "[^\n]*" : "[^/]*");
		else
			strbuf_addch(&text, *at);
	}
	strbuf_addch(&text, '$');
	assert_int_equal(regcomp(regex, text.buf, REG_EXTENDED | REG_NOSUB), 0);
}

#define RANDOM_RULES 20

static struct rules *random_rules(regex_t reference[RANDOM_RULES], unsigned *seed)
{
	AUTO_PTR(json)
	json = parse("{'version':1, 'name':'n', 'defaultEffect':'allow', 'rules':[]}");
	AUTO(error) err = {};
	struct rules *rules = NULL;

	for (int i = 0; i < RANDOM_RULES; i++) {
		AUTO_FREE char *pattern = random_text(seed, "aab/**", 9);
		json_object *rule = parse("{'effect': 'deny', 'reason': 'r', 'commands': []}");

		json_set_stringf(rule, "id", "%02d", i);
		json_append(json_get(rule, "commands"), json_new_string(pattern));
		json_append(json_get(json, "rules"), rule);
		compile_reference(&reference[i], pattern);
	}
	assert_int_equal(rules_compile(&rules, json, &err), 0);
	return rules;
}

static void rules_agree_with_regular_expressions(UNUSED void **state)
{
	for (unsigned seed = 1, round = 0; round < 200; round++) {
		regex_t reference[RANDOM_RULES];
		AUTO_PTR(rules) rules = random_rules(reference, &seed);

		for (int i = 0; i < 100; i++) {
			AUTO_FREE char *text = random_text(&seed, "aaaabb//\n", 10);
			struct action action = action_on("exec", text);
			const struct rule *rule = rules_decide(rules, &action);
			int first = 0;

			while (first < RANDOM_RULES && regexec(&reference[first], text, 0, NULL, 0))
				first++;
			assert_int_equal(first, rule->effect == EFFECT_DENY
							? strtol(rule->id, NULL, 10)
							: RANDOM_RULES);
		}
		for (int i = 0; i < RANDOM_RULES; i++)
			regfree(&reference[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(globs_match_as_documented),
		cmocka_unit_test(a_quoted_path_is_literal),
		cmocka_unit_test(bad_patterns_name_their_cause),
		cmocka_unit_test(paths_are_normalized_by_spelling),
		cmocka_unit_test(hide_beats_protect_beats_write),
		cmocka_unit_test(a_file_cannot_replace_a_guarded_folder),
		cmocka_unit_test(nothing_outside_the_tree_is_allowed),
		cmocka_unit_test(only_its_exact_name_lifts_a_guard),
		cmocka_unit_test(the_key_follows_what_is_hidden),
		cmocka_unit_test(commands_match_whole),
		cmocka_unit_test(no_pattern_takes_exponential_time),
		cmocka_unit_test(domains_match_by_label_and_port),
		cmocka_unit_test(a_star_is_any_public_host),
		cmocka_unit_test(a_policy_file_only_narrows),
		cmocka_unit_test(rules_agree_with_regular_expressions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Every key here is made as the test runs, so that no scanner finds one in this file. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "git-agent/forge/leaks.h"
#include "lib/credentials.h"
#include "lib/file.h"
#include "worktree/repo/host.h"

/* In `form`, {N} is N letters and digits, <N> is N capitals and [N] is N hex digits. */
static char *make_key(const char *form, unsigned seed)
{
	struct strbuf key = {};

	for (char *at = (char *)form; *at; at++) {
		const char *letters = *at == '{'   ? "aB3dE5gH7jK9mNpQ"
				      : *at == '<' ? "BCDFGHJKLMNPQRST"
				      : *at == '[' ? "0123456789abcdef"
						   : NULL;

		if (!letters)
			strbuf_addch(&key, *at);
		for (long left = letters ? strtol(at + 1, &at, 10) : 0; left; left--)
			strbuf_addch(&key, letters[(seed = seed * 1103515245 + 12345) >> 28]);
	}
	return strbuf_detach(&key);
}

#define PEM(kind) "-----BEGIN " kind "PRIVATE KEY-----"

static void each_shape_is_found_also_in_json(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "ghp_{36}", "GitHub" },
		{ "github_pat_{22}_{59}", "GitHub" },
		{ "glpat-{20}", "GitLab" },
		{ "AKIA<16>", "AWS access" },
		{ "\"SecretAccessKey\": \"{20}/{19}\"", "AWS secret" },
		{ "ABSK{128}", "Bedrock" },
		{ "AIza{35}", "Google" },
		{ "sk-ant-api03-{93}AA", "Anthropic" },
		{ "sk-proj-{74}T3BlbkFJ{74}", "OpenAI" },
		{ "hf_<34>", "Hugging Face" },
		{ "xoxb-2718281828-{24}", "Slack token" },
		{ "hooks.slack.com/services/T<8>/B<10>/{24}", "Slack webhook" },
		{ "sk_live_{24}", "Stripe" },
		{ "npm_{36}", "npm" },
		{ "pypi-AgEIcHlwaS5vcmc{120}", "PyPI" },
		{ "rubygems_[48]", "RubyGems" },
		{ "dop_v1_[64]", "DigitalOcean" },
		{ "AGE-SECRET-KEY-1<58>", "age" },
		{ PEM("") "\n{30}/{33}\n-----END", "private key" },
		{ PEM("RSA ") "\r\nProc-Type: 4,ENCRYPTED\r\n\r\n{64}\r\n{64}", "private key" },
		{ "postgres://app:{15}7@db.corp.net/x", "password" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *key = make_key(cases[i][0], 1);
		AUTO_FREE char *line = xasprintf("a\n%s\n", key);
		AUTO_FREE char *coloured = xasprintf("\033[32m%s\033[0m", key);
		AUTO_PTR(json) once = json_new_string(line);
		AUTO_PTR(json) twice = json_new_string(json_object_to_json_string(once));
		const char *forms[] = { line, coloured, json_object_to_json_string(once),
					json_object_to_json_string(twice) };
		struct credential plain, found;

		assert_true(credential_find(&plain, key, strlen(key), 0));
		assert_non_null(strstr(plain.kind, cases[i][1]));
		for (size_t j = 0; j < ARRAY_SIZE(forms); j++) {
			if (!credential_find(&found, forms[j], strlen(forms[j]), 0))
				fail_msg("not found: %s", forms[j]);
			assert_string_equal(found.value, plain.value);
		}
	}
}

static void examples_and_lookalikes_are_not(UNUSED void **state)
{
	static const char *const cases[] = {
		"AKIA<9>EXAMPLE",
		"ghp_xxxxxx{30}",
		"ghp_{35}",
		"{9}AIza{35}",
		"sk_test_{24}",
		"task_live_{24}",
		"ANTHROPIC_API_KEY=git-agent-gateway",
		(PEM("RSA ") "\n...\n-----END"),
		"-----BEGIN PUBLIC KEY-----\n{64}",
		"http://role:{31}7@127.0.0.1:3128",
		"https://user:password@h.org",
		"https://user:{15}7@db.example.com",
		"https://user:$TOKEN_NUMBER_1@h.org",
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *text = make_key(cases[i], 1);
		struct credential found;

		if (credential_find(&found, text, strlen(text), 0))
			fail_msg("%s in: %s", found.kind, text);
	}
}

static void private_keys_that_start_alike_are_told_apart(UNUSED void **state)
{
	AUTO_FREE char *one = make_key(PEM("OPENSSH ") "\n{70}\nA{69}", 1);
	AUTO_FREE char *in_diff = make_key(PEM("OPENSSH ") "\n+{70}\n+A{69}", 1);
	AUTO_FREE char *other = make_key(PEM("OPENSSH ") "\n{70}\nB{69}", 1);
	struct credential a, b;

	assert_true(credential_find(&a, one, strlen(one), 0));
	assert_true(credential_find(&b, in_diff, strlen(in_diff), 0));
	assert_string_equal(a.value, b.value);
	assert_true(credential_find(&b, other, strlen(other), 0));
	assert_string_not_equal(a.value, b.value);
}

struct fixture {
	char folder[32];
	struct strvec allowed;
	struct leak_search search;
	struct error err;
};

/* $KEY is new, and the base has $OLD. `save` commits everything, and `record` does as a run does.
 */
static void shell(struct fixture *fixture, const char *script)
{
	AUTO(process) sh = { .dir = fixture->folder };

	strvec_pushl(&sh.argv, "sh", "-ec", NULL);
	strvec_pushf(&sh.argv,
		     "save() { git add -A; git commit -q --allow-empty -m \"${1:-work}\"; }\n"
		     "record() { save 'Record of run 1: accepted'; }\n%s",
		     script);
	if (process_run(&sh, NULL, NULL, &fixture->err) < 0)
		fail_msg("%s", fixture->err.message);
}

static int begin(void **state)
{
	struct fixture *fixture = *state = xcalloc(1, sizeof(*fixture));
	AUTO_FREE char *key = make_key("ghp_{36}", 1), *old = make_key("ghp_{36}", 2);

	*fixture =
		(struct fixture){ "/tmp/leaks-test.XXXXXX", .search.allowed = &fixture->allowed };
	assert_non_null(mkdtemp(fixture->folder));
	setenv("HOME", fixture->folder, 1);
	setenv("KEY", key, 1);
	setenv("OLD", old, 1);
	shell(fixture, "git init -q -b base; git config user.name T; git config user.email t@t\n"
		       "echo $OLD >fixture; save; git checkout -qb work");
	return repo_open(&fixture->search.repo, fixture->folder, &fixture->err);
}

static int end(void **state)
{
	AUTO_FREE struct fixture *fixture = *state;

	repo_free(fixture->search.repo);
	strvec_release(&fixture->allowed);
	error_release(&fixture->err);
	return !error_ignore(tree_remove(AT_FDCWD, fixture->folder, &fixture->err), &fixture->err);
}

static void resolve(struct strvec *ids, struct fixture *fixture, const char *revisions)
{
	AUTO(strvec) names = {};
	struct oid id;

	strvec_split(&names, revisions, " ");
	strvec_for_each(name, &names) {
		assert_int_equal(repo_resolve(&id, fixture->search.repo, name, &fixture->err), 0);
		strvec_push(ids, OID_HEX(&id));
	}
}

/* The refusal of `revisions` has `expected` in it; for NULL there is none. */
static void check(struct fixture *fixture, const char *revisions, const char *expected)
{
	AUTO(strvec) tips = {}, known = {};

	error_release(&fixture->err);
	resolve(&tips, fixture, revisions);
	resolve(&known, fixture, "base");
	if (leaks_check_commits(&fixture->search, &tips, &known, &fixture->err) == 0) {
		assert_null(expected);
		return;
	}
	if (!expected || !strstr(fixture->err.message, expected))
		fail_msg("%s", fixture->err.message);
	assert_true(fixture->err.usage);
	assert_null(strstr(fixture->err.message, "ghp_"));
}

static void a_find_names_its_place_and_can_be_allowed(void **state)
{
	struct fixture *fixture = *state;

	shell(fixture, "printf 'a\\n\\0%s' $KEY >binary; save; rm binary; save");
	check(fixture, "work", ", binary, line 2 (fingerprint ");
	assert_null(strstr(fixture->err.message, "--no-ledger"));
	strvec_push_owned(&fixture->allowed,
			  xstrndup(strstr(fixture->err.message, "(fingerprint ") + 13, 12));
	check(fixture, "work", NULL);
}

static void messages_and_names_are_read_too(void **state)
{
	shell(*state, "save \"use $KEY\"; git checkout -qb named base; touch $KEY; save");
	check(*state, "work", "a GitHub token in the message of commit ");
	check(*state, "named", "a file named after a key");
}

static void only_the_first_finds_are_listed(void **state)
{
	shell(*state, "for i in 1 2 3 4 5 6 7; do echo $KEY$i $KEY$i; done >many; save");
	check(*state, "work", ")\n    and 2 more\n");
}

static void what_the_base_has_is_no_leak(void **state)
{
	struct fixture *fixture = *state;

	shell(fixture, "mv fixture moved; echo more >>moved; save; echo \"saw $OLD\" >log; record");
	check(fixture, "work", NULL);
	assert_int_equal(leaks_check_text(&fixture->search, "it", getenv("OLD"), &fixture->err), 0);
	assert_int_equal(leaks_check_text(&fixture->search, "it", getenv("KEY"), &fixture->err),
			 -1);
	assert_non_null(strstr(fixture->err.message, "a GitHub token in it, line 1"));
	shell(fixture, "echo $KEY >>moved; save");
	check(fixture, "work", "moved, line 3");
}

static void the_record_can_be_left_out_unless_the_result_has_it_too(void **state)
{
	shell(*state, "save; git checkout -qb ledger; echo $KEY >log; record; rm log; record");
	check(*state, "ledger work", "in the record, log, line 1");
	check(*state, "ledger work", "--no-ledger");
	check(*state, "work", NULL);
	shell(*state, "git checkout -q work; echo $KEY >code; save");
	check(*state, "ledger work", ", code, line 1");
	check(*state, "ledger work", "take it out");
}

static void a_merge_of_a_shown_ref_brings_no_leak(void **state)
{
	shell(*state, "git checkout -qb theirs; echo $KEY >new; save; git checkout -q work\n"
		      "git merge -q --no-ff -m merge -m 'Agent-Run: 1' theirs");
	check(*state, "work", ", new, line 1");
	shell(*state, "git update-ref refs/remotes/origin/main theirs");
	check(*state, "work", NULL);
	shell(*state, "echo ${KEY}2 >own; save; git tag ours");
	check(*state, "work", ", own, line 1");
}

/* Each line is a key, and so every piece of the file ends in or near one. */
static void a_large_file_is_read_in_pieces(void **state)
{
	AUTO_FREE char *script = xasprintf("yes $OLD | head -n %zu >large; echo $KEY >>large; save",
					   LARGE_FILE / 40);
	AUTO_FREE char *place = xasprintf("large, line %zu ", LARGE_FILE / 40 + 1);
	struct fixture *fixture = *state;

	shell(fixture, script);
	check(fixture, "work", place);
	assert_null(strstr(strstr(fixture->err.message, "token") + 1, "token"));
}

#define IN_REPOSITORY(test) cmocka_unit_test_setup_teardown(test, begin, end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_shape_is_found_also_in_json),
		cmocka_unit_test(examples_and_lookalikes_are_not),
		cmocka_unit_test(private_keys_that_start_alike_are_told_apart),
		IN_REPOSITORY(a_find_names_its_place_and_can_be_allowed),
		IN_REPOSITORY(messages_and_names_are_read_too),
		IN_REPOSITORY(only_the_first_finds_are_listed),
		IN_REPOSITORY(what_the_base_has_is_no_leak),
		IN_REPOSITORY(the_record_can_be_left_out_unless_the_result_has_it_too),
		IN_REPOSITORY(a_merge_of_a_shown_ref_brings_no_leak),
		IN_REPOSITORY(a_large_file_is_read_in_pieces),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include <setjmp.h>

#include "git-agent/forge/forge.h"
#include "git-agent/forge/kinds.h"
#include "lib/text.h"

#include <cmocka.h>

/* `expected` is the kind, the API's URL, the project and the token. */
static void locates(const char *url, const char *variables, const char *expected)
{
	AUTO(forge) forge = {};
	AUTO(strvec) env = {};
	AUTO(error) err = {};
	AUTO_FREE char *found = NULL;

	strvec_split(&env, variables, " ");
	assert_int_equal(forge_locate(&forge, url, NULL, &env, &err), 0);
	found = forge.origin
			? xasprintf("%s %s %s %s", forge.kind ? forge.kind->names[0] : "unknown",
				    forge.api, forge.project, forge.token ?: "-")
			: xstrdup("local");
	assert_string_equal(found, expected);
}

static void every_spelling_of_a_remote_is_read(UNUSED void **state)
{
	static const char *const urls[] = {
		"https://github.com/o/r",	   "https://u:p@GitHub.com:443/o/r.git/",
		"git@github.com:o/r.git",	   "github.com:/o/r",
		"ssh://git@github.com:22/o/r.git", "ssh://git@ssh.github.com:443/o/r.git",
	};

	for (size_t i = 0; i < ARRAY_SIZE(urls); i++)
		locates(urls[i], "GITHUB_TOKEN=t", "github https://api.github.com o/r t");
	locates("git@gitlab.com:a/b/c.git", "GITLAB_TOKEN=t",
		"gitlab https://gitlab.com/api/v4 a/b/c t");
	locates("https://codeberg.org/o/r", "", "gitea https://codeberg.org/api/v1 o/r -");
	locates("/srv/a:b.git", "", "local");
	locates("../r", "", "local");
	locates("file:///srv/r", "", "local");
}

static void variables_name_the_server(UNUSED void **state)
{
	locates("https://x.test/lab/g/p.git", "CI_SERVER_URL=https://x.test/lab/ GITLAB_TOKEN=t",
		"gitlab https://x.test/lab/api/v4 g/p t");
	locates("ssh://git@x.test:2222/o/r", "GITEA_SERVER_URL=http://x.test:3000 GITEA_TOKEN=t",
		"gitea http://x.test:3000/api/v1 o/r t");
	locates("https://x.test/o/r",
		"GITHUB_SERVER_URL=https://x.test GITHUB_API_URL=https://api.x.test GH_TOKEN=t",
		"github https://api.x.test o/r t");
	locates("https://x.test/o/r",
		"GITHUB_SERVER_URL=https://x.test GITEA_ACTIONS=true GH_TOKEN=t",
		"gitea https://x.test/api/v1 o/r t");
}

static void a_token_stays_with_its_server(UNUSED void **state)
{
	locates("https://github.com.x.test/o/r", "GH_TOKEN=t",
		"github https://github.com.x.test/api/v3 o/r -");
	locates("https://github.com@x.test/o/r", "GH_TOKEN=t", "unknown https://x.test o/r -");
	locates("http://gitlab.com/o/r", "GITLAB_TOKEN=t", "gitlab http://gitlab.com/api/v4 o/r -");
	locates("https://gitlab.com:8443/o/r", "GITLAB_TOKEN=t",
		"gitlab https://gitlab.com:8443/api/v4 o/r -");
	locates("https://gitlab.com/o/r", "GITLAB_HOST=x.test GITLAB_TOKEN=t GH_TOKEN=u",
		"gitlab https://gitlab.com/api/v4 o/r -");
	locates("https://github.com/o/r",
		"GITHUB_SERVER_URL=https://x.test GITHUB_API_URL=https://x.test/api GITHUB_TOKEN=t",
		"github https://api.github.com o/r -");
}

/* The vectors of RFC 4648. */
static void base64_goes_both_ways(UNUSED void **state)
{
	static const char *const encoded[] = { "",	   "Zg==",     "Zm8=",	  "Zm9v",
					       "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy" };

	for (size_t len = 0; len < ARRAY_SIZE(encoded); len++) {
		AUTO(strbuf) there = {};
		AUTO(strbuf) back = {};

		base64_encode(&there, "foobar", len);
		assert_string_equal(strbuf_str(&there), encoded[len]);
		assert_true(base64_decode(&back, encoded[len]));
		assert_int_equal(back.len, len);
		assert_memory_equal(strbuf_str(&back), "foobar", len);
		assert_false(base64_decode(&back, "Zg=!"));
	}
}

static void only_what_would_act_is_defused(UNUSED void **state)
{
	/* A caret stands for the joiner. */
	static const char *const cases[] = {
		"@^a o/r#^1 !^2 gh^-3 /^pull/4 Fixes: ABC^-5 [^skip ci]\n ^/close\n^/merge",
		"@@ -1 +1 @@ #include a/b != UTF-8 /* fix it */ [no way]",
		"",
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(strbuf) given = {};
		AUTO(strbuf) expected = {};
		AUTO(strbuf) got = {};

		for (const char *at = cases[i]; *at; at++) {
			strbuf_add(&given, at, *at != '^');
			strbuf_addf(&expected, *at == '^' ? WORD_JOINER "%.0s" : "%.1s", at);
		}
		mention_add_defused(&got, strbuf_str(&given), given.len);
		assert_string_equal(strbuf_str(&got), strbuf_str(&expected));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_spelling_of_a_remote_is_read),
		cmocka_unit_test(variables_name_the_server),
		cmocka_unit_test(a_token_stays_with_its_server),
		cmocka_unit_test(base64_goes_both_ways),
		cmocka_unit_test(only_what_would_act_is_defused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

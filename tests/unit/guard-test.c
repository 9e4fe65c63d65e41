#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lib/toml.h"
#include "roles/network/guard.h"
#include "roles/registries/reader.h"

#define GIT_FETCH "application/x-git-upload-pack-request"

static struct ruling judge(const struct guard *guard, const char *method, const char *text,
			   const char *type)
{
	AUTO(url) url = {};

	assert_true(url_parse(&url, text));
	return guard_judge(guard, &(struct guarded_request){ method, &url, type });
}

static void a_registry_is_only_read(UNUSED void **state)
{
	AUTO(registries) registries = {};
	AUTO(guard) guard = { &registries };
	const char *repository = "https://packages.example/x.git/git-upload-pack";

	free(registry_add(&registries, "https://packages.example/npm/", false));
	assert_int_equal(judge(&guard, "GET", "https://PACKAGES.example:443/any", NULL).kind,
			 RULING_REGISTRY);
	assert_int_equal(judge(&guard, "POST", repository, GIT_FETCH).kind, RULING_REGISTRY);
	assert_int_equal(judge(&guard, "POST", repository, "application/json").kind,
			 RULING_NOT_READ);
	assert_int_equal(judge(&guard, "POST", "https://packages.example/publish?/git-upload-pack",
			       GIT_FETCH)
				 .kind,
			 RULING_NOT_READ);
	assert_int_equal(
		judge(&guard, "POST", "https://packages.example/x.git/git-receive-pack", GIT_FETCH)
			.kind,
		RULING_NOT_READ);
	assert_int_equal(judge(&guard, "GET", "https://packages.example:8443/", NULL).kind,
			 RULING_NONE);
	assert_int_equal(judge(&guard, "GET", "https://packages.example.org/", NULL).kind,
			 RULING_NONE);
}

static void a_credential_stays_below_its_path(UNUSED void **state)
{
	static const char *const without[] = {
		"https://h.example/",		"https://h.example/pypi-other/x",
		"https://h.example/pypi/../x",	"https://h.example/pypi/%2E%2e/x",
		"https://h.example/pypi/..;/x", "https://h.example/pypi/%252e",
		"http://h.example:443/pypi/x",	"https://h.example/pypi/-/npm/v1/tokens",
	};
	AUTO(registries) registries = {};
	AUTO(guard) guard = { &registries };
	AUTO_FREE char *shown =
		registry_add(&registries, "https://me:p%40ssword@h.example/pypi/simple/", false);

	assert_string_equal(shown, "https://h.example/pypi/simple/");
	registry_authorize(&registries, "https://h.example/pypi/team", "Bearer ", "the-team's");
	assert_string_equal(
		judge(&guard, "GET", "https://h.example/pypi/files/@a%2fb..c", NULL).authorization,
		"Basic bWU6cEBzc3dvcmQ=");
	assert_string_equal(
		judge(&guard, "GET", "https://h.example/pypi/team/x", NULL).authorization,
		"Bearer the-team's");
	assert_null(judge(&guard, "PUT", "https://h.example/pypi/x", NULL).authorization);
	for (size_t i = 0; i < ARRAY_SIZE(without); i++)
		assert_null(judge(&guard, "GET", without[i], NULL).authorization);
}

static void a_rules_token_never_travels_in_the_clear(UNUSED void **state)
{
	struct host_rule rule = { "api.example", .token_env = "TEST_TOKEN" };
	AUTO(guard) guard = {};
	AUTO(error) err = {};

	setenv("TEST_TOKEN", "dummy-token", true);
	assert_int_equal(guard_add_rules(&guard, &(struct host_rules){ &rule, 1 }, &err), 0);
	assert_string_equal(judge(&guard, "DELETE", "https://api.example/", NULL).authorization,
			    "Bearer dummy-token");
	assert_null(judge(&guard, "GET", "http://api.example/", NULL).authorization);
	assert_int_equal(judge(&guard, "TRACE", "https://api.example/", NULL).kind,
			 RULING_BAD_METHOD);
}

static void toml_is_read_as_people_save_it(UNUSED void **state)
{
	const char *text =
		"\xef\xbb\xbf# top\r\n\r\n[a.\"b\"]  # why\r\nc.d = 'x # y'\r\nlist = [\r\n  \"q\\\"\", # one\r\n"
		"  { e = true },\r\n]\r\n[[i]]\nn = 1\n[[i]]\ntext = \"\"\"\nl\\\n  m\"\"\"\"\n[i.sub]\nz = \"\"\n";
	AUTO_PTR(json) file = NULL;
	AUTO(error) err = {};

	assert_int_equal(toml_read(&file, text, &err), 0);
	assert_string_equal(
		json_compact(file),
		"{\"a\":{\"b\":{\"c\":{\"d\":\"x # y\"},\"list\":[\"q\\\"\",{\"e\":\"true\"}]}},"
		"\"i\":[{\"n\":\"1\"},{\"text\":\"lm\\\"\",\"sub\":{\"z\":\"\"}}]}");
	assert_int_equal(toml_read(&file, "a = 1\nb = \"open\nc = 2", &err), -1);
	assert_string_equal(err.message, "line 2 is not valid TOML");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_registry_is_only_read),
		cmocka_unit_test(a_credential_stays_below_its_path),
		cmocka_unit_test(a_rules_token_never_travels_in_the_clear),
		cmocka_unit_test(toml_is_read_as_people_save_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

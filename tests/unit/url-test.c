#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lib/url.h"

static const char *proxy_for(const char *text)
{
	AUTO(url) url = {};
	const char *proxy;

	assert_true(url_parse(&url, text));
	proxy = url_user_proxy(&url);
	return proxy ? proxy : "direct";
}

static void a_url_is_split_and_normalised(UNUSED void **state)
{
	AUTO(url) url = {}, bad = {};

	assert_true(url_parse(&url, "HTTPS://me:pw@[::A]:8443?q=1#part"));
	assert_string_equal(url.scheme, "https");
	assert_string_equal(url.host, "::a");
	assert_string_equal(url.authority, "[::a]:8443");
	assert_string_equal(url.target, "/?q=1");
	assert_false(url_parse(&bad, "example.org/path"));
}

static void no_proxy_covers_domains_ports_and_ranges(UNUSED void **state)
{
	clearenv();
	setenv("HTTPS_PROXY", "secure", true);
	setenv("all_proxy", "any", true);
	setenv("NO_PROXY", ".Corp.test, one.test:8080,10.0.0.0/8,fd00::1", true);
	assert_string_equal(proxy_for("https://example.test"), "secure");
	assert_string_equal(proxy_for("http://example.test"), "any");
	assert_string_equal(proxy_for("https://corp.test"), "direct");
	assert_string_equal(proxy_for("https://a.b.corp.test"), "direct");
	assert_string_equal(proxy_for("https://notcorp.test"), "secure");
	assert_string_equal(proxy_for("https://one.test:8080"), "direct");
	assert_string_equal(proxy_for("https://one.test"), "secure");
	assert_string_equal(proxy_for("https://10.2.3.4"), "direct");
	assert_string_equal(proxy_for("https://[fd00::1]"), "direct");
	assert_string_equal(proxy_for("https://localhost"), "direct");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_url_is_split_and_normalised),
		cmocka_unit_test(no_proxy_covers_domains_ports_and_ranges),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

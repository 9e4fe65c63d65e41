#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lib/file.h"
#include "lib/http.h"
#include "lib/path.h"
#include "lib/process.h"

struct web {
	struct process process;
	char *folder, *url;
};

static void web_start(struct web *web)
{
	AUTO_CLOSE int from = -1, to = -1;
	AUTO(strbuf) port = {};
	AUTO(error) err = {};

	web->folder = xstrdup("/tmp/http-test.XXXXXX");
	assert_non_null(mkdtemp(web->folder));
	assert_int_equal(process_pipe(&from, &to, &err), 0);
	web->process.fd[1] = to;
	strvec_pushl(&web->process.argv, "tests/support/web-server.py", web->folder, NULL);
	assert_int_equal(process_start(&web->process, &err), 0);
	close_fd(&to);
	while (!strchr(strbuf_str(&port), '\n'))
		assert_true(fd_read_some(&port, from) > 0);
	strbuf_rtrim(&port);
	web->url = xasprintf("http://127.0.0.1:%s", port.buf);
}

static void web_release(struct web *web)
{
	AUTO(error) err = {};

	process_release(&web->process);
	error_ignore(tree_remove(AT_FDCWD, web->folder, &err), &err);
	free(web->folder);
	free(web->url);
}

static bool web_got(const struct web *web, const char *text)
{
	AUTO_FREE char *path = path_join(web->folder, "requests");
	AUTO(strbuf) log = {};
	AUTO(error) err = {};

	assert_int_equal(file_read(&log, AT_FDCWD, path, MIB, &err), 0);
	return strstr(strbuf_str(&log), text);
}

static void no_header_follows_a_redirect_to_another_origin(UNUSED void **state)
{
	AUTO(web) first = {}, second = {};
	AUTO(http_response) response = {};
	AUTO(strvec) headers = {};
	AUTO(error) err = {};
	AUTO_FREE char *url = NULL;
	struct http_request request = { .headers = &headers };

	web_start(&first);
	web_start(&second);
	url = xasprintf("%s/redirect?%s/there", first.url, second.url);
	request.url = url;
	strvec_push(&headers, "Private-Token: hush");
	assert_int_equal(http_fetch(&response, &request, &err), 0);
	assert_int_equal(response.status, 302);
	assert_non_null(strstr(http_header(&response.headers, "Location"), "/there"));

	request.follow_redirects = true;
	assert_int_equal(http_fetch(&response, &request, &err), 0);
	assert_string_equal(response.body.buf, "hello");
	assert_true(web_got(&first, "hush"));
	assert_false(web_got(&second, "hush"));
}

static void a_long_body_is_cut_and_a_dead_server_is_worth_retrying(UNUSED void **state)
{
	AUTO(http_response) response = {};
	struct http_request request = { .max_body = 100 };
	AUTO(error) err = {};
	AUTO_FREE char *url = NULL;
	AUTO(web) web = {};

	web_start(&web);
	url = xasprintf("%s/zeros/101", web.url);
	request.url = url;
	assert_int_equal(http_fetch(&response, &request, &err), 0);
	assert_true(response.truncated);
	assert_int_equal(response.body.len, 100);

	process_release(&web.process);
	assert_int_equal(http_fetch(&response, &request, &err), -1);
	assert_int_equal(err.errnum, ECONNREFUSED);
}

static void other_schemes_are_refused(UNUSED void **state)
{
	AUTO(http_response) response = {};
	AUTO(error) err = {};

	assert_int_equal(
		http_fetch(&response, &(struct http_request){ .url = "file:///dev/null" }, &err),
		-1);
	assert_non_null(strstr(err.message, "file"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_header_follows_a_redirect_to_another_origin),
		cmocka_unit_test(a_long_body_is_cut_and_a_dead_server_is_worth_retrying),
		cmocka_unit_test(other_schemes_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <sys/socket.h>

#include "lib/file.h"
#include "roles/network/response.h"

static void assert_passes_as(const char *key, const char *reply, const char *expected)
{
	AUTO(secrets) secrets = {};
	AUTO(response) response = { .key = &secrets };
	AUTO(strbuf) got = {};
	AUTO(error) err = {};
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	response.fd = ends[0];
	secrets_add(&secrets, key);
	response_begin(&response, 200, &(struct strvec){});
	for (; *reply; reply++)
		response_send(&response, reply, 1);
	response_end(&response);
	close(ends[0]);
	assert_int_equal(fd_read_all(&got, ends[1], KIB, &err), 0);
	close(ends[1]);
	assert_string_equal(strstr(got.buf, "\r\n\r\n") + 4, expected);
}

static void a_key_that_comes_in_pieces_is_struck(UNUSED void **state)
{
	assert_passes_as("sk-0123456789", "a sk-0123456789 b sk-01", "a [secret] b sk-01");
}

static void a_stand_in_key_does_not_corrupt_the_reply(UNUSED void **state)
{
	assert_passes_as("ollama", "import ollama", "import ollama");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_key_that_comes_in_pieces_is_struck),
		cmocka_unit_test(a_stand_in_key_does_not_corrupt_the_reply),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

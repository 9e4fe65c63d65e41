/* Test results, from the JUnit XML that most test runners can write. */
#pragma once

#include "lib/json.h"

#define JUNIT_FILE_MAX (256 * MIB)
#define JUNIT_TESTS_MAX 1000000

/* From best to worst. A test that is listed twice has the worse of its states. */
enum test_state {
	TEST_ABSENT,
	TEST_PASSED,
	TEST_FLAKY, /* it failed, and then passed */
	TEST_SKIPPED,
	TEST_FAILED,
};

/* Results are a JSON object, by the tests' names. `tests` may be NULL. */
static inline enum test_state test_state_of(json_object *tests, const char *name)
{
	return tests ? (enum test_state)json_object_get_int(json_object_object_get(tests, name))
		     : TEST_ABSENT;
}

static inline bool test_has_passed(enum test_state state)
{
	return state == TEST_PASSED || state == TEST_FLAKY;
}

/* Adds the tests of one file to `tests`, each with `prefix` before its name. */
MUST_USE int junit_read(json_object *tests, int fd, const char *prefix, struct error *err);

#include "git-agent/worker/junit.h"

#include "lib/file.h"
#include "lib/xml.h"
#include <ctype.h>
#define NAME_PART_MAX 1000

struct reader {
	json_object *tests;
	json_object *failures; /* how often each name has failed */
	const char *prefix;
	int depth;
	char *test; /* the one that is being read, or NULL */
	int test_depth;
	enum test_state state;
};

static void reader_release(struct reader *reader)
{
	json_object_put(reader->failures);
	free(reader->test);
}

static const char *attribute(const char **attributes, const char *name)
{
	for (; *attributes; attributes += 2)
		if (!strcmp(*attributes, name))
			return attributes[1] + strspn(attributes[1], " ");
	return "";
}

static void begin_test(struct reader *reader, const char **attributes)
{
	const char *name = attribute(attributes, "name"),
		   *class = attribute(attributes, "classname");
	const char *status = attribute(attributes, "status");
	bool has_class = *class && strcmp(class, name) != 0;

	reader->test = xasprintf("%s%.*s%s%.*s", reader->prefix, has_class ? NAME_PART_MAX : 0,
				 class, has_class ? "::" : "", NAME_PART_MAX, name);
	reader->test_depth = reader->depth;
	/* CTest and GoogleTest have no element for a disabled test. */
	reader->state = !strcmp(status, "disabled") || !strcmp(status, "notrun") ? TEST_SKIPPED
										 : TEST_PASSED;
}

static const char *begin_element(void *data, const char *name, const char **attributes)
{
	static const struct {
		const char *element;
		enum test_state state;
	} marks[] = {
		{ "failure", TEST_FAILED },   { "error", TEST_FAILED },
		{ "skipped", TEST_SKIPPED },  { "flakyFailure", TEST_FLAKY },
		{ "flakyError", TEST_FLAKY },
	};
	struct reader *reader = data;

	if (!reader->depth++ && strcmp(name, "testsuites") != 0 && strcmp(name, "testsuite") != 0)
		return "it does not start with <testsuites> or <testsuite>";
	if (!reader->test && !strcmp(name, "testcase"))
		begin_test(reader, attributes);
	for (size_t i = 0; reader->test && i < ARRAY_SIZE(marks); i++)
		if (!strcmp(name, marks[i].element))
			reader->state = MAX(reader->state, marks[i].state);
	return NULL;
}

/* Further failures under one name are numbered, so that an old one cannot cover for a new one. */
static const char *end_element(void *data, UNUSED const char *element)
{
	struct reader *reader = data;
	AUTO_FREE char *name = NULL;

	if (reader->depth-- != reader->test_depth || !(name = steal(reader->test)))
		return NULL;
	if (reader->state == TEST_FAILED && test_state_of(reader->tests, name) == TEST_FAILED) {
		AUTO_FREE char *first = name;
		int before =
			json_object_get_int(json_object_object_get(reader->failures, first)) + 1;

		json_set_int(reader->failures, first, before);
		name = xasprintf("%s #%d", first, before + 1);
	}
	json_set_int(reader->tests, name, MAX(reader->state, test_state_of(reader->tests, name)));
	if (json_object_object_length(reader->tests) > JUNIT_TESTS_MAX)
		return "it lists more than a million tests";
	return NULL;
}

static bool is_forbidden(unsigned long c)
{
	return c < ' ' && c != '\t' && c != '\n' && c != '\r';
}

/* XML has no control characters, but Mocha copies them from a test's message, as for colour. */
static void blank_control_characters(struct strbuf *text)
{
	for (char *at = text->buf, *end; *at; at++) {
		if (is_forbidden((unsigned char)*at))
			*at = ' ';
		else if (starts_with(at, "&#") && isalnum((unsigned char)at[2]) &&
			 is_forbidden(at[2] == 'x' ? strtoul(at + 3, &end, 16)
						   : strtoul(at + 2, &end, 10)) &&
			 *end == ';')
			memset(at, ' ', end + 1 - at);
	}
}

int junit_read(json_object *tests, int fd, const char *prefix, struct error *err)
{
	AUTO(reader) reader = { .tests = tests,
				.failures = json_object_new_object(),
				.prefix = prefix };
	AUTO(strbuf) text = {};
	struct stat st;

	if (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
		return error_set(err, "it is not a regular file");
	if ((size_t)st.st_size > JUNIT_FILE_MAX)
		return error_set(err, "it is larger than %zu MiB", JUNIT_FILE_MAX / MIB);

	if (fd_read_all(&text, fd, JUNIT_FILE_MAX, err) < 0)
		return -1;
	if (!text.len)
		return error_set(err, "it is empty");
	blank_control_characters(&text);
	return xml_read(&text, &(struct xml_handlers){ begin_element, end_element }, &reader, err);
}

#include "git-agent/worker/junit.h"

#include <ctype.h>
#include <expat.h>

#include "lib/dynamic.h"
#include "lib/file.h"

#define DEPTH_MAX 100
#define NAME_PART_MAX 1000

#define EXPAT_FUNCTIONS(X)      \
	X(ParserCreate)         \
	X(ParserFree)           \
	X(SetUserData)          \
	X(SetElementHandler)    \
	X(SetEntityDeclHandler) \
	X(Parse) X(StopParser) X(GetErrorCode) X(ErrorString) X(GetCurrentLineNumber)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define EXPAT_POINTER(name) typeof(XML_##name) *name;

struct reader {
	struct {
		EXPAT_FUNCTIONS(EXPAT_POINTER)
	} xml;
	XML_Parser parser;
	const char *fault;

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
	if (reader->parser)
		reader->xml.ParserFree(reader->parser);
	json_object_put(reader->failures);
	free(reader->test);
}

static void refuse(struct reader *reader, const char *fault)
{
	reader->fault = fault;
	reader->xml.StopParser(reader->parser, XML_FALSE);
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

static void begin_element(void *data, const char *name, const char **attributes)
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
		refuse(reader, "it does not start with <testsuites> or <testsuite>");
	else if (reader->depth > DEPTH_MAX)
		refuse(reader, "its elements are nested too deeply");
	else if (!reader->test && !strcmp(name, "testcase"))
		begin_test(reader, attributes);
	for (size_t i = 0; reader->test && i < ARRAY_SIZE(marks); i++)
		if (!strcmp(name, marks[i].element))
			reader->state = MAX(reader->state, marks[i].state);
}

/* Further failures under one name are numbered, so that an old one cannot cover for a new one. */
static void end_element(void *data, UNUSED const char *element)
{
	struct reader *reader = data;
	AUTO_FREE char *name = NULL;

	if (reader->depth-- != reader->test_depth || !(name = steal(reader->test)))
		return;
	if (reader->state == TEST_FAILED && test_state_of(reader->tests, name) == TEST_FAILED) {
		AUTO_FREE char *first = name;
		int before =
			json_object_get_int(json_object_object_get(reader->failures, first)) + 1;

		json_set_int(reader->failures, first, before);
		name = xasprintf("%s #%d", first, before + 1);
	}
	json_set_int(reader->tests, name, MAX(reader->state, test_state_of(reader->tests, name)));
	if (json_object_object_length(reader->tests) > JUNIT_TESTS_MAX)
		refuse(reader, "it lists more than a million tests");
}

/* No test runner declares one, and a few lines of them can expand to gigabytes. */
static void declare_entity(void *data, UNUSED const char *name, UNUSED int is_parameter,
			   UNUSED const char *value, UNUSED int len, UNUSED const char *base,
			   UNUSED const char *system_id, UNUSED const char *public_id,
			   UNUSED const char *notation)
{
	refuse(data, "it declares an entity");
}

static int start_parser(struct reader *reader, struct error *err)
{
	static const char *const files[] = { "libexpat.so.1", NULL };
#define SLOT(name) { "XML_" #name, &reader->xml.name },
	const struct dynamic_slot slots[] = { EXPAT_FUNCTIONS(SLOT) };
#undef SLOT

	if (dynamic_bind(files, slots, ARRAY_SIZE(slots), err) < 0)
		return -1;
	if (!(reader->parser = reader->xml.ParserCreate(NULL)))
		abort();
	reader->xml.SetUserData(reader->parser, reader);
	reader->xml.SetElementHandler(reader->parser, begin_element, end_element);
	reader->xml.SetEntityDeclHandler(reader->parser, declare_entity);
	return 0;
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

	if (start_parser(&reader, err) < 0 || fd_read_all(&text, fd, JUNIT_FILE_MAX, err) < 0)
		return -1;
	if (!text.len)
		return error_set(err, "it is empty");
	blank_control_characters(&text);
	/* In one piece: expat before 2.6 takes quadratic time over a token that comes in many. */
	if (reader.xml.Parse(reader.parser, text.buf, (int)text.len, true) == XML_STATUS_OK)
		return 0;
	return error_set(
		err, "line %lu: %s", (unsigned long)reader.xml.GetCurrentLineNumber(reader.parser),
		reader.fault ?: reader.xml.ErrorString(reader.xml.GetErrorCode(reader.parser)));
}

#include "lib/xml.h"

#include <expat.h>

#include "lib/dynamic.h"

#define EXPAT_FUNCTIONS(X)         \
	X(ParserCreate)            \
	X(ParserFree)              \
	X(SetUserData)             \
	X(SetElementHandler)       \
	X(SetCharacterDataHandler) \
	X(SetEntityDeclHandler)    \
	X(Parse) X(StopParser) X(GetErrorCode) X(ErrorString) X(GetCurrentLineNumber)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define EXPAT_POINTER(name) typeof(XML_##name) *name;

struct reader {
	const struct xml_handlers *handlers;
	void *data;
	struct {
		EXPAT_FUNCTIONS(EXPAT_POINTER)
	} xml;
	XML_Parser parser;
	const char *fault;
	int depth;
};

static void reader_release(struct reader *reader)
{
	if (reader->parser)
		reader->xml.ParserFree(reader->parser);
}

static void stop_at(struct reader *reader, const char *fault)
{
	if (!fault || reader->fault)
		return;
	reader->fault = fault;
	reader->xml.StopParser(reader->parser, XML_FALSE);
}

static void on_begin(void *data, const char *name, const char **attributes)
{
	struct reader *reader = data;

	stop_at(reader, ++reader->depth > XML_DEPTH_MAX
				? "its elements are nested too deeply"
				: reader->handlers->begin(reader->data, name, attributes));
}

static void on_end(void *data, const char *name)
{
	struct reader *reader = data;

	reader->depth--;
	if (!reader->fault)
		stop_at(reader, reader->handlers->end(reader->data, name));
}

static void on_text(void *data, const char *text, int len)
{
	const struct reader *reader = data;

	reader->handlers->text(reader->data, text, len);
}

/* A few lines of them can expand to gigabytes. */
static void on_entity(void *data, UNUSED const char *name, UNUSED int is_parameter,
		      UNUSED const char *value, UNUSED int len, UNUSED const char *base,
		      UNUSED const char *system_id, UNUSED const char *public_id,
		      UNUSED const char *notation)
{
	stop_at(data, "it declares an entity");
}

int xml_read(const struct strbuf *text, const struct xml_handlers *handlers, void *data,
	     struct error *err)
{
	static const char *const files[] = { "libexpat.so.1", NULL };
	AUTO(reader) reader = { handlers, data };
#define SLOT(name) { "XML_" #name, &reader.xml.name },
	const struct dynamic_slot slots[] = { EXPAT_FUNCTIONS(SLOT) };
#undef SLOT

	if (dynamic_bind(files, slots, ARRAY_SIZE(slots), err) < 0)
		return -1;
	if (!(reader.parser = reader.xml.ParserCreate(NULL)))
		abort();
	reader.xml.SetUserData(reader.parser, &reader);
	reader.xml.SetElementHandler(reader.parser, on_begin, on_end);
	reader.xml.SetCharacterDataHandler(reader.parser, handlers->text ? on_text : NULL);
	reader.xml.SetEntityDeclHandler(reader.parser, on_entity);
	/* In one piece: expat before 2.6 takes quadratic time over a token that comes in many. */
	if (reader.xml.Parse(reader.parser, strbuf_str(text), (int)text->len, true) ==
	    XML_STATUS_OK)
		return 0;
	return error_set(
		err, "line %lu: %s", (unsigned long)reader.xml.GetCurrentLineNumber(reader.parser),
		reader.fault ?: reader.xml.ErrorString(reader.xml.GetErrorCode(reader.parser)));
}

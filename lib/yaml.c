#include "lib/yaml.h"

#include <yaml.h>

#include "lib/units.h"

#define MERGE_KEY "<<"
#define AUTO_EVENT CLEANUP(yaml_event_delete) yaml_event_t

struct mark {
	size_t line;
	bool plain; /* a scalar without quotes */
	enum yaml_comment comment;
};

struct reader {
	yaml_parser_t parser;
	const char *data;
	size_t len;
	json_object *anchors;
	size_t line, values, bytes;
	size_t offset; /* in `data`, of the place that `passed` names */
	yaml_mark_t passed;
};

static struct mark mark_of(json_object *value)
{
	/* json-c keeps the text of a number in the same place. */
	const struct mark *mark = json_object_is_type(value, json_type_double)
					  ? NULL
					  : json_object_get_userdata(value);

	return mark ? *mark : (struct mark){};
}

static json_object *marked(json_object *value, struct mark with)
{
	struct mark *mark = xcalloc(1, sizeof(*mark));

	*mark = with;
	json_object_set_userdata(value, mark, json_object_free_userdata);
	return value;
}

/* libyaml's words for the usual slips do not name them; the line that it stopped at does. */
static const char *likely_cause(const struct reader *reader)
{
	AUTO_FREE char *text = xstrndup(reader->data, reader->len);
	char *line = text;

	for (size_t i = 1; i < reader->line && strchr(line, '\n'); i++)
		line = strchr(line, '\n') + 1;
	*strchrnul(line, '\n') = '\0';
	if (strstr(text, NO_BREAK_SPACE))
		return "; the file has no-break spaces, as from a web page, which YAML takes for letters";
	if (line[strspn(line, " ")] == '\t')
		return "; indent with spaces, not tabs";
	if (starts_with(line, "```"))
		return "; remove the Markdown fence";
	return strchr(line, '*') ? "; a value that starts with '*' needs quotes" : "";
}

static int syntax_error(struct reader *reader, struct error *err)
{
	const yaml_parser_t *parser = &reader->parser;
	const char *problem = parser->problem ? parser->problem : "out of memory";
	AUTO(strbuf) context = {};

	if (parser->error == YAML_READER_ERROR) {
		reader->line = 1;
		for (size_t at = 0; at < parser->problem_offset; at++)
			reader->line += reader->data[at] == '\n';
		return error_usage(err, "%s; save the file as UTF-8 text", problem);
	}
	reader->line = parser->problem_mark.line + 1;
	if (parser->context && parser->context_mark.line != parser->problem_mark.line)
		strbuf_addf(&context, " %s from line %zu", parser->context,
			    parser->context_mark.line + 1);
	return error_usage(err, "invalid YAML: %s%s%s", problem, strbuf_str(&context),
			   likely_cause(reader));
}

static int next(yaml_event_t *event, struct reader *reader, struct error *err)
{
	yaml_event_delete(event);
	if (!yaml_parser_parse(&reader->parser, event))
		return syntax_error(reader, err);
	reader->line = event->start_mark.line + 1;
	return 0;
}

/* Counts one more value against the limits. */
static int admit(struct reader *reader, size_t bytes, int depth, struct error *err)
{
	reader->bytes += bytes;
	if (depth > YAML_DEPTH_MAX)
		return error_usage(err, "it is nested more than %d deep", YAML_DEPTH_MAX);
	if (++reader->values > YAML_VALUES_MAX || reader->bytes > YAML_SIZE_MAX)
		return error_usage(err,
				   "with aliases expanded it holds more than %d values or %zu MiB",
				   YAML_VALUES_MAX, YAML_SIZE_MAX / MIB);
	return 0;
}

static int admit_again(struct reader *reader, json_object *value, int depth, struct error *err)
{
	if (admit(reader, (size_t)json_object_get_string_len(value), depth, err) < 0)
		return -1;
	json_for_each(item, value)
		if (admit_again(reader, item, depth + 1, err) < 0)
			return -1;
	if (!json_is_object(value))
		return 0;
	json_object_object_foreach(value, key, member)
		if (admit(reader, strlen(key), depth, err) < 0 ||
		    admit_again(reader, member, depth + 1, err) < 0)
			return -1;
	return 0;
}

static int copy_with_mark(json_object *from, json_object *parent, const char *key, size_t index,
			  json_object **to)
{
	enum {
		COPIED_WITH_USERDATA = 2
	};

	if (json_c_shallow_copy_default(from, parent, key, index, to) < 0)
		abort();
	marked(*to, mark_of(from));
	return COPIED_WITH_USERDATA;
}

static int read_alias(json_object **out, struct reader *reader, const char *name, int depth,
		      struct error *err)
{
	json_object *value = json_object_object_get(reader->anchors, name);

	if (!value)
		return error_usage(err,
				   "there is no anchor '&%s'; a value that starts with '*' "
				   "needs quotes",
				   name);
	if (admit_again(reader, value, depth, err) < 0)
		return -1;
	if (json_object_deep_copy(value, out, copy_with_mark) < 0)
		abort();
	return 0;
}

static int read_value(json_object **out, struct reader *reader, const yaml_event_t *event,
		      int depth, struct error *err);

static int read_list(json_object *list, struct reader *reader, int depth, struct error *err)
{
	AUTO_EVENT event = {};

	while (next(&event, reader, err) == 0) {
		json_object *item = NULL;

		if (event.type == YAML_SEQUENCE_END_EVENT)
			return 0;
		if (read_value(&item, reader, &event, depth + 1, err) < 0)
			return -1;
		json_append(list, item);
	}
	return -1;
}

static int merge_one(json_object *map, json_object *from, struct error *err)
{
	if (!json_is_object(from))
		return error_usage(err, "'" MERGE_KEY "' takes a mapping or a list of them");
	json_object_object_foreach(from, key, value)
		if (!json_object_object_get(map, key))
			json_share(map, key, value);
	return 0;
}

static int expand_merge_key(json_object *map, struct error *err)
{
	AUTO_PTR(json) from = json_object_get(json_object_object_get(map, MERGE_KEY));

	if (!from)
		return 0;
	json_object_object_del(map, MERGE_KEY);
	if (!json_is_array(from))
		return merge_one(map, from, err);
	json_for_each(item, from)
		if (merge_one(map, item, err) < 0)
			return -1;
	return 0;
}

static int read_member(json_object *map, struct reader *reader, yaml_event_t *event, int depth,
		       struct error *err)
{
	AUTO_PTR(json) key = NULL;
	json_object *value = NULL, *earlier;
	struct mark mark;
	const char *name;

	if (read_value(&key, reader, event, depth, err) < 0)
		return -1;
	if (!(name = json_get_string(key, "")))
		return error_usage(err,
				   "a key must be text; a value that starts with '{' needs quotes");
	if ((earlier = json_object_object_get(map, name)))
		return error_usage(err, "the key '%s' is repeated; it is on line %zu too", name,
				   yaml_line(earlier));
	if (next(event, reader, err) < 0 || read_value(&value, reader, event, depth, err) < 0)
		return -1;
	mark = mark_of(value);
	mark.line = yaml_line(key);
	json_set(map, name, marked(value, mark));
	return 0;
}

static int read_map(json_object *map, struct reader *reader, int depth, struct error *err)
{
	AUTO_EVENT event = {};

	while (next(&event, reader, err) == 0) {
		if (event.type == YAML_MAPPING_END_EVENT)
			return expand_merge_key(map, err);
		if (read_member(map, reader, &event, depth + 1, err) < 0)
			return -1;
	}
	return -1;
}

/* libyaml drops comments and counts columns in characters. Its marks only move forwards. */
static enum yaml_comment find_comment(struct reader *reader, const yaml_mark_t *end)
{
	const char *at = reader->data + reader->offset, *stop = reader->data + reader->len;
	yaml_mark_t *passed = &reader->passed;

	if (!reader->offset && reader->len >= 3 && !memcmp(at, "\xef\xbb\xbf", 3))
		at += 3;
	while (at < stop && (passed->line < end->line || passed->column < end->column)) {
		passed->line += *at == '\n';
		passed->column = *at == '\n' ? 0 : passed->column + 1;
		while (++at < stop && (*at & 0xc0) == 0x80)
			continue;
	}
	reader->offset = at - reader->data;
	while (at < stop && (*at == ' ' || *at == '\t'))
		at++;
	if (stop - at < 2 || *at != '#')
		return YAML_NO_COMMENT;
	return strchr("# \t\r\n", at[1]) ? YAML_SPACED_COMMENT : YAML_TIGHT_COMMENT;
}

static int read_scalar(json_object **out, struct reader *reader, const yaml_event_t *event,
		       struct error *err)
{
	const char *text = (const char *)event->data.scalar.value;
	const char *tag = (const char *)event->data.scalar.tag;
	bool unquoted = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
	struct mark mark = { reader->line, unquoted && !text_equal(tag, YAML_STR_TAG) };

	if (strlen(text) != event->data.scalar.length)
		return error_usage(err, "a value holds a NUL character");
	/* To YAML the "!" of `! grep x file` is a tag; dropping it would turn a check around. */
	if (tag && !starts_with(tag, "tag:yaml.org,2002:"))
		return error_usage(err, "a value that starts with '!' needs quotes");
	if (unquoted)
		mark.comment = find_comment(reader, &event->end_mark);
	*out = marked(json_new_string(text), mark);
	return 0;
}

static int read_value(json_object **out, struct reader *reader, const yaml_event_t *event,
		      int depth, struct error *err)
{
	bool scalar = event->type == YAML_SCALAR_EVENT;
	AUTO_PTR(json) value = NULL;
	const yaml_char_t *anchor;
	int result;

	if (event->type == YAML_ALIAS_EVENT)
		return read_alias(out, reader, (const char *)event->data.alias.anchor, depth, err);
	if (admit(reader, scalar ? event->data.scalar.length : 0, depth, err) < 0)
		return -1;
	if (scalar) {
		anchor = event->data.scalar.anchor;
		result = read_scalar(&value, reader, event, err);
	} else if (event->type == YAML_SEQUENCE_START_EVENT) {
		anchor = event->data.sequence_start.anchor;
		value = marked(json_object_new_array(), (struct mark){ reader->line });
		result = read_list(value, reader, depth, err);
	} else {
		anchor = event->data.mapping_start.anchor;
		value = marked(json_object_new_object(), (struct mark){ reader->line });
		result = read_map(value, reader, depth, err);
	}
	if (result < 0)
		return -1;
	if (anchor)
		json_share(reader->anchors, (const char *)anchor, value);
	*out = steal(value);
	return 0;
}

static int read_stream(json_object **out, struct reader *reader, struct error *err)
{
	AUTO_PTR(json) document = NULL;
	AUTO_EVENT event = {};

	while (next(&event, reader, err) == 0) {
		AUTO_PTR(json) value = NULL;

		if (event.type == YAML_STREAM_END_EVENT) {
			*out = steal(document);
			return 0;
		}
		if (event.type != YAML_DOCUMENT_START_EVENT)
			continue;
		if (next(&event, reader, err) < 0 || read_value(&value, reader, &event, 1, err) < 0)
			return -1;
		if (yaml_is_null(value))
			continue;
		reader->line = yaml_line(value);
		if (document)
			return error_usage(err, "a second document starts here; remove the '---'");
		document = steal(value);
	}
	return -1;
}

int yaml_read(json_object **out, const char *name, const char *data, size_t len, struct error *err)
{
	AUTO_PTR(json) anchors = json_object_new_object();
	struct reader reader = { .data = data, .len = len, .anchors = anchors };
	int result;

	if (len > YAML_SIZE_MAX)
		return error_usage(err, "%s: it is larger than %zu MiB", name, YAML_SIZE_MAX / MIB);
	if (!yaml_parser_initialize(&reader.parser))
		abort();
	yaml_parser_set_input_string(&reader.parser, (const unsigned char *)data, len);
	result = read_stream(out, &reader, err);
	yaml_parser_delete(&reader.parser);
	return result < 0 ? error_prefix(err, "%s:%zu", name, reader.line) : 0;
}

size_t yaml_line(json_object *value)
{
	return mark_of(value).line;
}

enum yaml_comment yaml_comment_after(json_object *value)
{
	return mark_of(value).comment;
}

bool yaml_is_null(json_object *value)
{
	const char *text = json_get_text(value, "");

	return !value || (mark_of(value).plain &&
			  (!*text || !strcmp(text, "~") || !strcasecmp(text, "null")));
}

bool yaml_parse_bool(bool *out, const char *text)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcasecmp(text, words[i])) {
			*out = i % 2;
			return true;
		}
	}
	return false;
}

static json_object *scalar_to_json(json_object *value)
{
	const char *text = json_get_text(value, "");
	double number;
	bool truth;

	if (yaml_is_null(value))
		return NULL;
	if (mark_of(value).plain && yaml_parse_bool(&truth, text))
		return json_object_new_boolean(truth);
	if (mark_of(value).plain && units_parse_number(&number, text))
		return json_new_number(number);
	return json_new_string(text);
}

json_object *yaml_to_json(json_object *value)
{
	json_object *copy;

	if (json_is_array(value)) {
		copy = json_object_new_array();
		json_for_each(item, value)
			json_append(copy, yaml_to_json(item));
		return copy;
	}
	if (!json_is_object(value))
		return scalar_to_json(value);
	copy = json_object_new_object();
	json_object_object_foreach(value, key, member)
		json_set(copy, key, yaml_to_json(member));
	return copy;
}

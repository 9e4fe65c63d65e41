#include "lib/toml.h"

#include <ctype.h>

#include "lib/strbuf.h"

#define BARE_KEY "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

/* The functions below move `at` over what they read, and give false or NULL at a fault. */
struct cursor {
	const char *at;
	int depth;
};

static bool take(struct cursor *in, const char *token)
{
	const char *rest = after_prefix(in->at + strspn(in->at, " \t"), token);

	in->at = rest ?: in->at;
	return rest;
}

static void skip_blank_lines(struct cursor *in)
{
	while (*(in->at += strspn(in->at, " \t\r\n")) == '#')
		in->at = strchrnul(in->at, '\n');
}

/* No caller needs the characters that are given by number, so those stay as they are written. */
static void read_escape(struct strbuf *out, struct cursor *in)
{
	static const char letters[] = "btnfr\"\\", meanings[] = "\b\t\n\f\r\"\\";
	const char *letter = *in->at ? strchr(letters, *in->at) : NULL;

	if (isspace((unsigned char)*in->at))
		in->at += strspn(in->at, " \t\r\n");
	else
		strbuf_addch(out, letter ? meanings[letter - letters] : '\\');
	in->at += !!letter;
}

static bool read_string(struct strbuf *out, struct cursor *in)
{
	const char mark = *in->at, three[] = { mark, mark, mark, '\0' };
	bool is_long = starts_with(in->at, three);
	const char *end = is_long ? three : three + 2;

	in->at += strlen(end);
	if (is_long)
		in->at = after_prefix(in->at, "\r\n") ?: after_prefix(in->at, "\n") ?: in->at;
	while (!starts_with(in->at, end) || (is_long && in->at[3] == mark)) {
		char next = *in->at;

		if (!next || (next == '\n' && !is_long))
			return false;
		in->at++;
		if (next == '\\' && mark == '"')
			read_escape(out, in);
		else
			strbuf_addch(out, next);
	}
	in->at += strlen(end);
	return true;
}

static bool read_word(struct strbuf *out, struct cursor *in, bool is_key)
{
	size_t len;

	in->at += strspn(in->at, " \t");
	if (*in->at == '"' || *in->at == '\'')
		return read_string(out, in);
	len = is_key ? strspn(in->at, BARE_KEY) : strcspn(in->at, ",]}#\r\n");
	strbuf_add(out, in->at, len);
	strbuf_rtrim(out);
	in->at += len;
	return len;
}

/* The table of that name, which is made if need be; of an array of tables, the last. */
static json_object *enter(json_object *table, const char *name)
{
	json_object *member = json_object_object_get(table, name);

	if (json_length(member))
		member = json_object_array_get_idx(member, json_length(member) - 1);
	return json_is_object(member) ? member : json_set(table, name, json_object_new_object());
}

/* Reads a dotted key, and gives the table that its last part, `name`, is in. */
static json_object *read_key(struct strbuf *name, struct cursor *in, json_object *table)
{
	while (read_word(name, in, true) && ++in->depth < JSON_DEPTH_MAX) {
		if (!take(in, "."))
			return table;
		table = enter(table, strbuf_str(name));
		strbuf_release(name);
	}
	return NULL;
}

static bool read_pair(struct cursor *in, json_object *table);

static json_object *read_value(struct cursor *in);

static json_object *read_group(struct cursor *in, const char *end)
{
	AUTO_PTR(json) group = *end == ']' ? json_object_new_array() : json_object_new_object();

	if (++in->depth >= JSON_DEPTH_MAX)
		return NULL;
	for (skip_blank_lines(in); !take(in, end); skip_blank_lines(in)) {
		if (*end == ']' ? !json_append(group, read_value(in)) : !read_pair(in, group))
			return NULL;
		skip_blank_lines(in);
		if (!take(in, ",") && *in->at != *end)
			return NULL;
	}
	in->depth--;
	return steal(group);
}

static json_object *read_value(struct cursor *in)
{
	AUTO(strbuf) text = {};

	if (take(in, "["))
		return read_group(in, "]");
	if (take(in, "{"))
		return read_group(in, "}");
	return read_word(&text, in, false) ? json_new_string(strbuf_str(&text)) : NULL;
}

static bool read_pair(struct cursor *in, json_object *table)
{
	AUTO(strbuf) name = {};
	int depth = in->depth;
	json_object *parent = read_key(&name, in, table);
	bool read = parent && take(in, "=") && json_set(parent, strbuf_str(&name), read_value(in));

	in->depth = depth;
	return read;
}

/* After the first "[" of a header. */
static json_object *read_header(struct cursor *in, json_object *root)
{
	AUTO(strbuf) name = {};
	bool is_array = take(in, "[");
	json_object *parent, *array;

	in->depth = 0;
	if (!(parent = read_key(&name, in, root)) || !take(in, is_array ? "]]" : "]"))
		return NULL;
	if (!is_array)
		return enter(parent, strbuf_str(&name));
	if (!json_is_array(array = json_object_object_get(parent, strbuf_str(&name))))
		array = json_set(parent, strbuf_str(&name), json_object_new_array());
	return json_append(array, json_object_new_object());
}

int toml_read(json_object **out, const char *text, struct error *err)
{
	struct cursor in = { after_prefix(text, "\xef\xbb\xbf") ?: text };
	AUTO_PTR(json) root = json_object_new_object();
	json_object *table = root;
	size_t line = 1;

	for (skip_blank_lines(&in); *in.at; skip_blank_lines(&in)) {
		if (take(&in, "[") ? !!(table = read_header(&in, root)) : read_pair(&in, table))
			continue;
		for (; text < in.at; text++)
			line += *text == '\n';
		return error_set(err, "line %zu is not valid TOML", line);
	}
	*out = steal(root);
	return 0;
}

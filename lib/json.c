#include "lib/json.h"

#include <json_visit.h>

#include "lib/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define FORMAT JSON_C_TO_STRING_NOSLASHESCAPE
/* Indenting makes deep JSON up to 65 times as long. */
#define READABLE_MAX (MIB / 2)

DEFINE_AUTO_PTR(tokener, json_tokener, json_tokener_free)

static int syntax_error(const char *data, size_t offset, const char *cause, struct error *err)
{
	size_t line = 1, column = 1;

	for (size_t at = 0; at < offset; at++) {
		line += data[at] == '\n';
		column = data[at] == '\n' ? 1 : column + 1;
	}
	return error_set(err, "invalid JSON at line %zu, column %zu: %s", line, column, cause);
}

/* Even when strict, json-c takes NaN, Infinity and "1.", and would write them out again. */
static int check_number(json_object *value, UNUSED int flags, UNUSED json_object *parent,
			UNUSED const char *key, UNUSED size_t *index, UNUSED void *data)
{
	if (!json_object_is_type(value, json_type_double))
		return JSON_C_VISIT_RETURN_CONTINUE;
	if (!isfinite(json_object_get_double(value)))
		return JSON_C_VISIT_RETURN_ERROR;
	if (json_object_get_userdata(value)) {
		AUTO_PTR(json) clean = json_new_number(json_object_get_double(value));

		json_object_set_serializer(value, json_object_userdata_to_json_string,
					   xstrdup(json_compact(clean)), json_object_free_userdata);
	}
	return JSON_C_VISIT_RETURN_CONTINUE;
}

/*
 * Parses from `*at` and moves it on. When strict, json-c 0.18 takes every byte
 * above ASCII for a control character, so it gets runs of those leniently.
 */
static json_object *feed(json_tokener *tokener, const char *data, size_t len, size_t *at)
{
	json_object *value;

	do {
		bool ascii = *at == len || isascii(data[*at]);
		size_t end = *at;

		while (end < len && !isascii(data[end]) == !ascii)
			end++;
		json_tokener_set_flags(tokener, ascii ? JSON_TOKENER_STRICT : 0);
		value = json_tokener_parse_ex(tokener, data + *at, (int)(end - *at));
		*at += json_tokener_get_parse_end(tokener);
	} while (*at < len && json_tokener_get_error(tokener) == json_tokener_continue);
	return value;
}

int json_parse(json_object **out, const char *data, size_t len, struct error *err)
{
	AUTO_PTR(tokener) tokener = json_tokener_new_ex(JSON_DEPTH_MAX);
	AUTO_PTR(json) value = NULL;
	size_t end = len >= 3 && !memcmp(data, BYTE_ORDER_MARK, 3) ? 3 : 0;
	enum json_tokener_error result;

	if (!len || len > INT_MAX)
		return error_set(err, "invalid JSON: it is %s", len ? "too long" : "empty");
	if (!text_is_utf8(data, len))
		return error_set(err, "invalid JSON: it is not UTF-8 text");
	value = feed(tokener, data, len, &end);
	if (json_tokener_get_error(tokener) == json_tokener_continue)
		value = json_tokener_parse_ex(tokener, "", 1);
	result = json_tokener_get_error(tokener);
	if (result == json_tokener_success && end < len)
		result = json_tokener_error_parse_unexpected;
	if (result != json_tokener_success)
		return syntax_error(data, end, json_tokener_error_desc(result), err);
	if (json_c_visit(value, 0, check_number, NULL) < 0)
		return error_set(err, "invalid JSON: it holds a number that is not finite");
	*out = steal(value);
	return 0;
}

const char *json_compact(json_object *value)
{
	return json_object_to_json_string_ext(value, FORMAT);
}

const char *json_pretty(json_object *value)
{
	return json_object_to_json_string_ext(value, FORMAT | JSON_C_TO_STRING_PRETTY |
							     JSON_C_TO_STRING_SPACED);
}

const char *json_readable(json_object *value)
{
	const char *compact = json_compact(value);

	return strnlen(compact, READABLE_MAX) < READABLE_MAX ? json_pretty(value) : compact;
}

void json_print(FILE *out, json_object *value)
{
	const unsigned char *start = (const unsigned char *)json_readable(value);

	for (const unsigned char *at = start; *at; at++) {
		bool high_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;

		at += high_control;
		if (high_control ||
		    (*at == '#' && (at[1] == '[' || starts_with((const char *)at, "#vso["))))
			fprintf(out, "\\u%04x", *at);
		else
			putc_unlocked(*at, out);
	}
	putc('\n', out);
}

json_object *json_get(json_object *object, const char *path)
{
	const char *dot;

	for (; (dot = strchr(path, '.')); path = dot + 1) {
		AUTO_FREE char *key = xstrndup(path, dot - path);

		object = json_object_object_get(object, key);
	}
	return *path ? json_object_object_get(object, path) : object;
}

static json_object *get_typed(json_object *object, const char *path, enum json_type type)
{
	json_object *value = json_get(object, path);

	return json_object_is_type(value, type) ? value : NULL;
}

json_object *json_get_object(json_object *object, const char *path)
{
	return get_typed(object, path, json_type_object);
}

json_object *json_get_array(json_object *object, const char *path)
{
	return get_typed(object, path, json_type_array);
}

const char *json_get_string(json_object *object, const char *path)
{
	return json_object_get_string(get_typed(object, path, json_type_string));
}

const char *json_get_text(json_object *object, const char *path)
{
	const char *text = json_get_string(object, path);

	return text ? text : "";
}

bool json_get_bool(json_object *object, const char *path, bool fallback)
{
	json_object *value = get_typed(object, path, json_type_boolean);

	return value ? json_object_get_boolean(value) : fallback;
}

int64_t json_get_int(json_object *object, const char *path, int64_t fallback)
{
	json_object *value = get_typed(object, path, json_type_int);

	return value ? json_object_get_int64(value) : fallback;
}

double json_get_number(json_object *object, const char *path, double fallback)
{
	json_object *value = json_get(object, path);

	if (!json_object_is_type(value, json_type_int) &&
	    !json_object_is_type(value, json_type_double))
		return fallback;
	return isfinite(json_object_get_double(value)) ? json_object_get_double(value) : fallback;
}

void json_get_strings(struct strvec *out, json_object *object, const char *path)
{
	json_for_each(item, json_get(object, path))
		if (json_object_is_type(item, json_type_string))
			strvec_push(out, json_object_get_string(item));
}

bool json_is_array(json_object *value)
{
	return json_object_is_type(value, json_type_array);
}

bool json_is_object(json_object *value)
{
	return json_object_is_type(value, json_type_object);
}

size_t json_length(json_object *array)
{
	return json_is_array(array) ? json_object_array_length(array) : 0;
}

json_object *json_new_bytes(const char *data, size_t len)
{
	AUTO(strbuf) text = {};

	text_add_utf8(&text, data ? data : "", len);
	return json_object_new_string(strbuf_str(&text));
}

json_object *json_new_string(const char *text)
{
	return text ? json_new_bytes(text, strlen(text)) : NULL;
}

json_object *json_new_path(const char *path)
{
	AUTO_FREE char *quoted = text_quote_path(path);

	return json_object_new_string(quoted);
}

json_object *json_new_number(double number)
{
	char text[32];

	if (!isfinite(number))
		return NULL;
	/* The fewest digits that read back as the same number. */
	for (int digits = 15; digits <= 17; digits++) {
		snprintf(text, sizeof(text), "%.*g", digits, number);
		if (strtod(text, NULL) == number)
			break;
	}
	return json_object_new_double_s(number, text);
}

json_object *json_new_strings(const struct strvec *strings)
{
	json_object *array = json_object_new_array();

	strvec_for_each(text, strings)
		json_append(array, json_new_string(text));
	return array;
}

json_object *json_copy(json_object *value)
{
	json_object *copy = NULL;

	if (value && json_object_deep_copy(value, &copy, NULL) < 0)
		abort();
	return copy;
}

json_object *json_set(json_object *object, const char *key, json_object *value)
{
	if (json_object_object_add(object, key, value) < 0)
		abort();
	return value;
}

json_object *json_append(json_object *array, json_object *value)
{
	if (json_object_array_add(array, value) < 0)
		abort();
	return value;
}

void json_set_string(json_object *object, const char *key, const char *text)
{
	json_set(object, key, json_new_string(text));
}

void json_set_stringf(json_object *object, const char *key, const char *format, ...)
{
	AUTO_FREE char *text = FORMATTED(format);

	json_set_string(object, key, text);
}

void json_set_bool(json_object *object, const char *key, bool value)
{
	json_set(object, key, json_object_new_boolean(value));
}

void json_set_int(json_object *object, const char *key, int64_t value)
{
	json_set(object, key, json_object_new_int64(value));
}

void json_set_number(json_object *object, const char *key, double value)
{
	json_set(object, key, json_new_number(value));
}

void json_replace(json_object **slot, json_object *value)
{
	json_object *old = *slot;

	*slot = json_object_get(value);
	json_object_put(old);
}

void json_share(json_object *object, const char *key, json_object *value)
{
	json_set(object, key, json_object_get(value));
}

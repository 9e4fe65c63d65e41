/*
 * json-c, made short to use and safe on input of any shape.
 *
 * Getters take a path such as "usage.input_tokens" ("" is the value itself),
 * accept NULL, and give NULL or the fallback where the value is missing or of
 * another type. They lend. Setters take one key and own the value they get.
 */
#pragma once

#include <json.h>

#include "lib/error.h"
#include "lib/strbuf.h"
#include "lib/strvec.h"

#define JSON_DEPTH_MAX 64

DEFINE_AUTO_PTR(json, json_object, json_object_put)

/* Declares `item` and gives it each element; anything but an array has none. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declarator */
#define json_for_each(item, array)                                                                \
	for (json_object *item##_all = (array), *item = NULL, *item##_go = item##_all; item##_go; \
	     item##_go = NULL)                                                                    \
		for (size_t item##_at = 0;                                                        \
		     item##_at < json_length(item##_all) &&                                       \
		     ((item) = json_object_array_get_idx(item##_all, item##_at), true);           \
		     item##_at++)
/* The same for each member of an object, whose key is `name`. */
#define json_for_each_member(name, item, object)                                  \
	for (struct lh_entry *item##_at = json_first_member(object); item##_at;   \
	     item##_at = item##_at->next)                                         \
		for (const char *name = lh_entry_k(item##_at); name; name = NULL) \
			for (json_object *item = lh_entry_v(item##_at); name; name = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline struct lh_entry *json_first_member(json_object *object)
{
	return json_object_is_type(object, json_type_object) ? json_object_get_object(object)->head
							     : NULL;
}

/*
 * Strict JSON in UTF-8, after an optional byte order mark. The error gives
 * line and column. The text "null" gives success and NULL.
 */
MUST_USE int json_parse(json_object **out, const char *data, size_t len, struct error *err);

/* The value as text, which it owns until its next use: on one line, or indented. */
const char *json_compact(json_object *value);
const char *json_pretty(json_object *value);
/* Indented, unless it is so large that nobody reads it and indenting could make it huge. */
const char *json_readable(json_object *value);

/* Prints indented JSON and a newline, escaping what could act on a terminal or in a CI log. */
void json_print(FILE *out, json_object *value);

json_object *json_get(json_object *object, const char *path);
json_object *json_get_object(json_object *object, const char *path);
json_object *json_get_array(json_object *object, const char *path);
const char *json_get_string(json_object *object, const char *path);
const char *json_get_text(json_object *object, const char *path); /* "" where there is none */
bool json_get_bool(json_object *object, const char *path, bool fallback);
int64_t json_get_int(json_object *object, const char *path, int64_t fallback);
double json_get_number(json_object *object, const char *path, double fallback); /* finite */
void json_get_strings(struct strvec *out, json_object *object, const char *path);
size_t json_length(json_object *array);

bool json_is_array(json_object *value);
bool json_is_object(json_object *value);

/* Strings are made valid UTF-8. A NULL string and a number that is not finite give null. */
json_object *json_new_string(const char *text);
json_object *json_new_bytes(const char *data, size_t len);
json_object *json_new_path(const char *path); /* quoted as by text_add_path() */
json_object *json_new_number(double number);
json_object *json_new_strings(const struct strvec *strings);
json_object *json_copy(json_object *value);

/* Both lend `value` back, so that it can be filled. */
json_object *json_set(json_object *object, const char *key, json_object *value);
json_object *json_append(json_object *array, json_object *value);

void json_set_string(json_object *object, const char *key, const char *text);
void json_set_stringf(json_object *object, const char *key, const char *format, ...) PRINTF(3, 4);
void json_set_bool(json_object *object, const char *key, bool value);
void json_set_int(json_object *object, const char *key, int64_t value);
void json_set_number(json_object *object, const char *key, double value);

/* Lets go of the value at `slot`, and keeps a reference to `value` there. */
void json_replace(json_object **slot, json_object *value);

/* Sets a key to a value that someone else goes on owning too. */
void json_share(json_object *object, const char *key, json_object *value);

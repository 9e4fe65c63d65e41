/*
 * YAML read into json-c's values, each of which remembers its line.
 *
 * Every scalar stays a string, because only the reader knows whether `true` is
 * a boolean or a command, and `1.10` a number or a version. The functions that
 * look at a value take plain JSON too.
 */
#pragma once

#include "lib/json.h"

#define YAML_SIZE_MAX MIB /* of the text, and of its scalars with aliases expanded */
#define YAML_VALUES_MAX 20000
#define YAML_DEPTH_MAX 32

#define NO_BREAK_SPACE "\xc2\xa0"

/*
 * Reads one document; an empty one gives NULL. Aliases and merge keys are
 * expanded, and a repeated key is an error. Errors start with "NAME:LINE".
 */
MUST_USE int yaml_read(json_object **out, const char *name, const char *data, size_t len,
		       struct error *err);

/* Where a value, or the key that it belongs to, was written; 0 if it is not from YAML. */
size_t yaml_line(json_object *value);

bool yaml_is_null(json_object *value);

enum yaml_comment {
	YAML_NO_COMMENT,
	YAML_SPACED_COMMENT, /* "# like this" */
	YAML_TIGHT_COMMENT,  /* "#123", which the writer may have meant as more of the text */
};

/* What follows an unquoted scalar on its last line. */
enum yaml_comment yaml_comment_after(json_object *value);

/* Whether `text` spells a boolean: true, yes, on, or their opposites, in any case. */
bool yaml_parse_bool(bool *out, const char *text);

/* A copy in which unquoted scalars are the nulls, booleans and numbers that they spell. */
json_object *yaml_to_json(json_object *value);

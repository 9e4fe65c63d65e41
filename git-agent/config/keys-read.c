/* Reading a document strictly against a table of keys. */
#include "git-agent/config/keys.h"

#include "lib/text.h"
#include "lib/units.h"
#include "lib/yaml.h"

#define QUOTE_MAX 60
#define WHOLE_MAX 0x1p53 /* above it a double skips whole numbers */

/* A value being read, with all that an error about it needs. */
struct place {
	const struct key *key;
	json_object *value;
	const char *path;
	const struct key_source *source;
};

/* Says where the error in `err` lies. */
static int locate(const struct place *at, struct error *err)
{
	size_t line = yaml_line(at->value);

	if (*at->path)
		error_prepend(err, "%s", at->path);
	if (at->source->name && line)
		error_prepend(err, "%s:%zu", at->source->name, line);
	else if (at->source->name)
		error_prepend(err, "%s", at->source->name);
	err->usage = true;
	return -1;
}

#define fail(at, err, ...) (error_store((err), 0, true, __VA_ARGS__), locate((at), (err)))

static int wrong_type(const struct place *at, const char *expected, struct error *err)
{
	const char *found = json_is_array(at->value) ? "a list" : "a single value";

	if (json_is_object(at->value))
		return fail(at, err,
			    "expected %s, found a mapping; text with ': ' in it needs quotes",
			    expected);
	return fail(at, err, "expected %s, found %s", expected, found);
}

static int read_choice(json_object **out, const struct key *key, const char *text,
		       struct error *err)
{
	AUTO(strvec) choices = {};
	AUTO_FREE char *all = NULL;

	strvec_pushv(&choices, key->choices);
	strvec_for_each(choice, &choices) {
		if (!strcasecmp(choice, text)) {
			*out = json_new_string(choice);
			return 0;
		}
	}
	all = strvec_join(&choices, ", ");
	return error_set(err, "is not one of: %s", all);
}

static int read_bool(json_object **out, const char *text, struct error *err)
{
	bool truth;

	if (!yaml_parse_bool(&truth, text))
		return error_set(err, "is neither true nor false");
	*out = json_object_new_boolean(truth);
	return 0;
}

static int read_gain(json_object **out, const char *text, struct error *err)
{
	AUTO_FREE char *digits = xstrndup(text, strcspn(text, " %"));
	const char *unit = text + strlen(digits) + strspn(text + strlen(digits), " ");
	AUTO_FREE char *percentage = xasprintf("%s%%", digits);
	double number;

	if (!units_parse_number(&number, digits) || number < 0 || (*unit && !text_equal(unit, "%")))
		return error_set(err, "is not a gain such as 0.5 or 2%%");
	*out = *unit ? json_new_string(percentage) : json_new_number(number);
	return 0;
}

static int read_quantity(json_object **out, const struct key *key, const char *text,
			 struct error *err)
{
	bool whole = key->type == KEY_INTEGER || key->type == KEY_SIZE;
	double max = key->max > 0 ? key->max : whole ? WHOLE_MAX : INFINITY, number = 0;
	const char *unit = key->type == KEY_DURATION ? " seconds"
			   : key->type == KEY_SIZE   ? " bytes"
						     : "";

	if (key->liftable && !strcasecmp(text, "none")) {
		*out = json_new_string("none");
		return 0;
	}
	if (key->type == KEY_DURATION && !units_parse_duration(&number, text))
		return error_set(err, "is not a duration such as 90s, 30m or 1h30m");
	if (key->type == KEY_SIZE && !units_parse_size(&number, text))
		return error_set(err, "is not a size such as 512M or 4G");
	if (key->type == KEY_NUMBER && !units_parse_number(&number, text))
		return error_set(err, "is not a number such as 5 or 0.25");
	if (key->type == KEY_INTEGER &&
	    (!units_parse_number(&number, text) || number != floor(number)))
		return error_set(err, "is not a whole number");
	if (number < key->min)
		return error_set(err, "is too small; the least is %.15g%s", key->min, unit);
	if (number > max)
		return error_set(err, "is too large; the most is %.16g%s", max, unit);
	whole |= number == floor(number) && fabs(number) <= WHOLE_MAX;
	*out = whole ? json_object_new_int64((int64_t)number) : json_new_number(number);
	return 0;
}

/* The error goes on from the quoted text. */
static int convert(json_object **out, const struct key *key, const char *text, struct error *err)
{
	switch (key->type) {
	case KEY_TEXT:
	case KEY_COMMAND:
		*out = json_new_string(text);
		return 0;
	case KEY_CHOICE:
		return read_choice(out, key, text, err);
	case KEY_BOOL:
		return read_bool(out, text, err);
	case KEY_GAIN:
		return read_gain(out, text, err);
	default:
		return read_quantity(out, key, text, err);
	}
}

static bool has_open_quote(const char *line)
{
	char open = 0;

	for (const char *c = line; *c; c++) {
		if (*c == '\\' && open != '\'' && c[1])
			c++;
		else if (open ? *c == open : *c == '"' || *c == '\'')
			open = (char)(open ? '\0' : *c);
	}
	return open;
}

/* To YAML, `task: Fix issue #123` ends before the "#". So does `run: echo "a # b"`. */
static int check_uncut(const struct place *at, struct error *err)
{
	enum yaml_comment comment = yaml_comment_after(at->value);

	if (at->key->prose ? comment != YAML_TIGHT_COMMENT
			   : !comment || at->key->type != KEY_COMMAND ||
				     !has_open_quote(json_get_text(at->value, "")))
		return 0;
	return fail(at, err,
		    "YAML takes the '#' for the start of a comment, and would drop the rest; "
		    "put the value in quotes%s",
		    at->key->prose ? ", or write a comment as '# ...'" : "");
}

static int read_scalar(json_object **out, const struct place *at, struct error *err)
{
	const struct key *key = at->key;
	const char *written = at->value ? json_object_get_string(at->value) : "";
	AUTO_FREE char *text = text_trim(written, strlen(written), key->verbatim ? "" : TEXT_SPACE);
	AUTO_FREE char *quoted = NULL;

	if (json_is_array(at->value) || json_is_object(at->value))
		return wrong_type(at, "a single value", err);
	if (!*text && !key->verbatim)
		return key->prose && !key->required ? 0 : fail(at, err, "the value is empty");
	/* After a list's "-" it would quietly become part of a pattern. */
	if (key->check && strstr(text, NO_BREAK_SPACE))
		return fail(at, err, "the value has a no-break space in it");
	if (key->check && key->check(text, err) < 0)
		return locate(at, err);
	if (convert(out, key, text, err) == 0)
		return 0;
	quoted = text_one_line(text, QUOTE_MAX);
	return fail(at, err, "'%s' %s", quoted, err->message);
}

static int read_arguments(json_object **out, const struct place *at, struct error *err)
{
	static const struct key arguments = { .list = true, .verbatim = true };

	if (!*json_get_text(json_object_array_get_idx(at->value, 0), ""))
		return fail(at, err, "the list must start with a program");
	return keys_read(out, &arguments, at->value, at->path, at->source, err);
}

static int unknown_key(const struct place *at, const char *name, json_object *value,
		       struct error *err)
{
	struct place there = { at->key, value, at->path, at->source };
	AUTO_FREE char *quoted = text_one_line(name, QUOTE_MAX);
	AUTO(strvec) names = {};
	AUTO_FREE char *all = NULL;
	const char *nearest;

	for (const struct key *key = at->key->members; key->name; key++)
		if (!key->internal)
			strvec_push(&names, key->name);
	if ((nearest = text_nearest(quoted, (const char *const *)names.v)))
		return fail(&there, err, "unknown key '%s'; did you mean '%s'?", quoted, nearest);
	all = strvec_join(&names, ", ");
	return fail(&there, err, "unknown key '%s'; the keys here are: %s", quoted, all);
}

static int check_names(const struct place *at, struct error *err)
{
	json_object_object_foreach(at->value, name, value) {
		const struct key *key = keys_find(at->key->members, name);

		if (!key || (key->internal && !at->source->stored))
			return unknown_key(at, name, value, err);
	}
	return 0;
}

static int read_member(json_object *map, const struct place *at, const struct key *key,
		       struct error *err)
{
	AUTO_PTR(json) fallback = NULL;
	AUTO_PTR(json) result = NULL;
	AUTO_FREE char *path = NULL;
	json_object *value = NULL;
	bool present = json_object_object_get_ex(at->value, key->name, &value);

	if (!present && at->source->stored)
		value = fallback = key_is_section(key) ? json_object_new_object()
						       : json_new_string(key->fallback);
	if (present || fallback) {
		path = keys_path(at->path, key->name);
		if (keys_read(&result, key, value, path, at->source, err) < 0)
			return -1;
	}
	if (!result && key->required)
		return fail(at, err, "the key '%s' is missing", key->name);
	if (result && !(key_is_section(key) && !json_object_object_length(result)))
		json_set(map, key->name, steal(result));
	return 0;
}

static int read_members(json_object *map, const struct place *at, struct error *err)
{
	if (check_names(at, err) < 0)
		return -1;
	for (const struct key *key = at->key->members; key->name; key++)
		if (read_member(map, at, key, err) < 0)
			return -1;
	return 0;
}

static int read_named(json_object *map, const struct place *at, struct error *err)
{
	json_object_object_foreach(at->value, name, value) {
		AUTO_FREE char *path = keys_path(at->path, name);
		struct place there = { at->key, value, path, at->source };
		json_object *result = NULL;

		if (at->key->check && at->key->check(name, err) < 0)
			return locate(&there, err);
		if (keys_read(&result, at->key->members, value, path, at->source, err) < 0)
			return -1;
		if (!result)
			return fail(&there, err, "the value is empty");
		json_set(map, name, result);
	}
	return 0;
}

static int read_shorthand(json_object *map, const struct place *at, struct error *err)
{
	const struct key *key = at->key->members;
	json_object *result = NULL;

	if (json_is_array(at->value) && key->shorthand && key->type == KEY_COMMAND)
		return fail(at, err, "expected one command; write its arguments as {run: [...]}");
	if (json_is_array(at->value) || !key->shorthand)
		return wrong_type(at, "a mapping of keys", err);
	if (keys_read(&result, key, at->value, at->path, at->source, err) < 0)
		return -1;
	if (!result)
		return fail(at, err, "the value is empty");
	json_set(map, key->name, result);
	return 0;
}

static int read_map(json_object **out, const struct place *at, struct error *err)
{
	AUTO_PTR(json) map = json_object_new_object();
	const char *dot = strchr(at->path, '.');
	int result;

	if (!json_is_object(at->value))
		result = read_shorthand(map, at, err);
	else if (at->key->type == KEY_NAMED)
		result = read_named(map, at, err);
	else
		result = read_members(map, at, err);
	if (result < 0)
		return -1;
	if (at->key->check_map && at->key->check_map(dot ? dot + 1 : at->path, map, err) < 0)
		return locate(at, err);
	*out = steal(map);
	return 0;
}

static int read_one(json_object **out, const struct place *at, struct error *err)
{
	if (at->key->members && (at->key->type != KEY_TEXT || json_is_object(at->value)))
		return read_map(out, at, err);
	if (at->key->type == KEY_COMMAND && json_is_array(at->value))
		return read_arguments(out, at, err);
	if (at->key->type != KEY_JSON)
		return read_scalar(out, at, err);
	if (!json_is_object(at->value))
		return wrong_type(at, "a mapping of keys", err);
	*out = json_copy(at->value);
	return 0;
}

static int read_item(json_object *list, const struct place *at, json_object *item,
		     struct error *err)
{
	struct place there = { at->key, item, at->path, at->source };
	json_object *result = NULL;

	if (read_one(&result, &there, err) < 0)
		return -1;
	json_append(list, result);
	return 0;
}

static int read_list(json_object **out, const struct place *at, struct error *err)
{
	AUTO_PTR(json) list = json_object_new_array();

	if (!json_is_array(at->value) && !yaml_is_null(at->value) &&
	    read_item(list, at, at->value, err) < 0)
		return -1;
	json_for_each(item, at->value)
		if (read_item(list, at, item, err) < 0)
			return -1;
	*out = steal(list);
	return 0;
}

int keys_read(json_object **out, const struct key *key, json_object *value, const char *path,
	      const struct key_source *source, struct error *err)
{
	struct place at = { key, value, path, source };

	*out = NULL;
	/* A list with every entry commented out is empty; it does not widen to its default. */
	if (key->list)
		return read_list(out, &at, err);
	if (check_uncut(&at, err) < 0)
		return -1;
	return yaml_is_null(value) ? 0 : read_one(out, &at, err);
}

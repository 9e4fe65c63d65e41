/* A table of keys as a JSON Schema, for editors. */
#include <float.h>

#include "git-agent/config/keys.h"

static json_object *typed(const char *names)
{
	json_object *schema = json_object_new_object();
	AUTO(strvec) types = {};

	strvec_split(&types, names, " ");
	json_set(schema, "type", types.nr > 1 ? json_new_strings(&types) : json_new_string(names));
	return schema;
}

static json_object *either(json_object *one, json_object *other)
{
	json_object *schema = json_object_new_object();
	json_object *forms = json_set(schema, "anyOf", json_object_new_array());

	json_append(forms, one);
	json_append(forms, other);
	return schema;
}

static json_object *array_of(json_object *item)
{
	json_object *schema = typed("array null");

	json_set(schema, "items", item);
	return schema;
}

static json_object *text(void)
{
	return typed("string number boolean");
}

static json_object *choice(const struct key *key)
{
	json_object *schema = json_object_new_object();
	AUTO(strvec) choices = {};

	strvec_pushv(&choices, key->choices);
	json_set(schema, "enum", json_new_strings(&choices));
	return schema;
}

static json_object *number(const struct key *key, const char *types)
{
	json_object *schema = typed(types);

	if (key->min > -DBL_MAX)
		json_set_number(schema, "minimum", key->min);
	if (key->max > 0)
		json_set_number(schema, "maximum", key->max);
	return schema;
}

static json_object *described(const struct key *key);
static json_object *one_value(const struct key *key);

static json_object *mapping(const struct key *table)
{
	json_object *schema = typed("object null");
	json_object *properties = json_set(schema, "properties", json_object_new_object());
	AUTO(strvec) required = {};

	json_set_bool(schema, "additionalProperties", false);
	for (const struct key *key = table; key->name; key++) {
		if (!key->internal)
			json_set(properties, key->name, described(key));
		if (key->required)
			strvec_push(&required, key->name);
	}
	if (required.nr)
		json_set(schema, "required", json_new_strings(&required));
	if (!table->shorthand)
		return schema;
	return either(table->type == KEY_COMMAND ? text() : one_value(table), schema);
}

static json_object *named(const struct key *value)
{
	json_object *schema = typed("object null");

	json_set(schema, "additionalProperties", described(value));
	return schema;
}

static json_object *one_value(const struct key *key)
{
	const struct key none = { .choices = (const char *const[]){ "none", NULL } };

	switch (key->type) {
	case KEY_COMMAND:
		return either(text(), array_of(text()));
	case KEY_CHOICE:
		return choice(key);
	case KEY_BOOL:
		return typed("boolean");
	case KEY_INTEGER:
		return key->liftable ? either(number(key, "integer"), choice(&none))
				     : number(key, "integer");
	case KEY_NUMBER:
		return number(key, "number");
	case KEY_GAIN:
	case KEY_DURATION:
	case KEY_SIZE:
		return number(key, "string number");
	case KEY_MAP:
		return mapping(key->members);
	case KEY_NAMED:
		return named(key->members);
	default:
		return key->members ? either(text(), mapping(key->members)) : text();
	}
}

static json_object *described(const struct key *key)
{
	json_object *schema = one_value(key);

	if (key->list)
		schema = either(schema, array_of(one_value(key)));
	if (key->help)
		json_set_string(schema, "description", key->help);
	return schema;
}

json_object *keys_schema(const struct key *key)
{
	json_object *schema = described(key);

	json_set_string(schema, "$schema", "http://json-schema.org/draft-07/schema#");
	return schema;
}

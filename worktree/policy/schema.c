#include "worktree/policy/rules.h"

#include "lib/text.h"
#include "worktree/policy/pattern.h"

/* These checks' messages continue a sentence that the caller starts with the key's name. */
struct key {
	const char *name;
	bool required;
	int (*check)(json_object *value, struct error *err);
};

static int at_place(struct error *err, const char *format, ...) PRINTF(2, 3);
static int at_place(struct error *err, const char *format, ...)
{
	AUTO_FREE char *place = FORMATTED(format);
	AUTO_FREE char *rest = steal(err->message);

	return error_usage(err, "%s%s", place, rest);
}

static int check_string(json_object *value, struct error *err)
{
	if (!json_object_is_type(value, json_type_string))
		return error_usage(err, " must be a string");
	if (strlen(json_object_get_string(value)) != (size_t)json_object_get_string_len(value))
		return error_usage(err, " must not hold a NUL character");
	return 0;
}

static int check_name(json_object *value, struct error *err)
{
	const char *text = json_get_text(value, "");

	if (check_string(value, err) < 0)
		return -1;
	return text[strspn(text, " \t\n\v\f\r")] ? 0 : error_usage(err, " must not be blank");
}

static int check_effect(json_object *value, struct error *err)
{
	enum effect effect;

	if (effect_parse(&effect, json_get_text(value, "")))
		return check_string(value, err);
	return error_usage(err, " must be \"allow\", \"warn\" or \"deny\", not %.80s",
			   json_compact(value));
}

static int check_version(json_object *value, struct error *err)
{
	return json_get_number(value, "", 0) == 1 ? 0 : error_usage(err, " must be the number 1");
}

static int check_each(json_object *array, int (*check)(json_object *, struct error *),
		      struct error *err)
{
	if (!json_is_array(array))
		return error_usage(err, " must be an array");
	for (size_t i = 0; i < json_length(array); i++)
		if (check(json_object_array_get_idx(array, i), err) < 0)
			return at_place(err, "[%zu]", i);
	return 0;
}

static int check_object(json_object *object, const struct key *keys, struct error *err)
{
	if (!json_is_object(object))
		return error_usage(err, " must be an object");
	for (const struct key *key = keys; key->name; key++) {
		json_object *value;
		bool present = json_object_object_get_ex(object, key->name, &value);

		if (!present && key->required)
			return error_usage(err, ".%s is missing", key->name);
		if (present && key->check(value, err) < 0)
			return at_place(err, ".%s", key->name);
	}
	return 0;
}

static int check_pattern(json_object *value, struct error *err)
{
	if (json_object_get_string_len(value) > PATTERN_MAX)
		return error_usage(err, " is longer than %d bytes", PATTERN_MAX);
	return check_string(value, err);
}

static int check_patterns(json_object *value, struct error *err)
{
	return check_each(value, check_pattern, err);
}

static const struct key rule_keys[] = {
	{ "id", true, check_name },
	{ "effect", true, check_effect },
	{ "reason", true, check_name },
	{ "tools", false, check_patterns },
	{ "kinds", false, check_patterns },
	{ "paths", false, check_patterns },
	{ "commands", false, check_patterns },
	{ "urls", false, check_patterns },
	{ "targets", false, check_patterns },
	{},
};

/* A misspelt matcher, passed over, would make its rule match everything. */
static int check_rule_key(const char *name, struct error *err)
{
	const char *names[ARRAY_SIZE(rule_keys)], *nearest;

	for (size_t i = 0; i < ARRAY_SIZE(rule_keys); i++) {
		names[i] = rule_keys[i].name;
		if (text_equal(names[i], name))
			return 0;
	}
	nearest = text_nearest(name, names);
	if (nearest)
		return error_usage(err, " has the unknown key '%s'; did you mean '%s'?", name,
				   nearest);
	return error_usage(err, " has the unknown key '%.80s'", name);
}

static int check_rule(json_object *rule, struct error *err)
{
	if (json_is_object(rule)) {
		json_object_iter entry;

		json_object_object_foreachC(rule, entry)
			if (check_rule_key(entry.key, err) < 0)
				return -1;
	}
	return check_object(rule, rule_keys, err);
}

static int check_rules(json_object *value, struct error *err)
{
	return check_each(value, check_rule, err);
}

int schema_check_policy(json_object *policy, struct error *err)
{
	static const struct key keys[] = {
		{ "version", true, check_version },
		{ "name", true, check_name },
		{ "defaultEffect", true, check_effect },
		{ "rules", true, check_rules },
		{},
	};

	return check_object(policy, keys, err) < 0 ? at_place(err, "policy") : 0;
}

static int check_action(json_object *action, struct error *err)
{
	static const struct key keys[] = {
		{ "id", true, check_name },
		{ "tool", true, check_name },
		{ "kind", false, check_string },
		{ "description", false, check_string },
		{ "path", false, check_string },
		{ "command", false, check_string },
		{ "url", false, check_string },
		{ "target", false, check_string },
		{},
	};

	return check_object(action, keys, err);
}

static int check_actions(json_object *value, struct error *err)
{
	return check_each(value, check_action, err);
}

static int check_trace(json_object *trace, struct error *err)
{
	static const struct key keys[] = { { "actions", true, check_actions }, {} };

	return check_object(trace, keys, err) < 0 ? at_place(err, "trace") : 0;
}

static int parse(json_object **out, const char *data, size_t len,
		 int (*check)(json_object *, struct error *), struct error *err)
{
	AUTO_PTR(json) json = NULL;

	if (json_parse(&json, data, len, err) < 0 || check(json, err) < 0) {
		err->usage = true;
		return -1;
	}
	*out = steal(json);
	return 0;
}

int policy_parse_rules(json_object **out, const char *data, size_t len, struct error *err)
{
	return parse(out, data, len, schema_check_policy, err);
}

int schema_parse_trace(json_object **out, const char *data, size_t len, struct error *err)
{
	return parse(out, data, len, check_trace, err);
}

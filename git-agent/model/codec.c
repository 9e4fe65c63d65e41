#include "git-agent/model/codec.h"

/* Any LIST(). It is copied in and out, because C does not let one struct type alias another. */
struct any_list {
	void **v;
	size_t nr;
};

static struct any_list list_at(const void *member)
{
	struct any_list list;

	memcpy(&list, member, sizeof(list));
	return list;
}

static void read_list(void *member, json_object *array, const struct shape *shape)
{
	struct any_list list = {};

	json_for_each(item, array)
		codec_read(list_append(&list, xcalloc(1, shape->size)), item, shape);
	memcpy(member, &list, sizeof(list));
}

static void read_member(void *member, json_object *json, const struct field *field)
{
	switch (field->type) {
	case FIELD_TEXT:
		*(char **)member = xstrdup_or_null(json_get_string(json, ""));
		break;
	case FIELD_OID:
		if (!oid_parse(member, json_get_string(json, "")))
			*(struct oid *)member = (struct oid){};
		break;
	case FIELD_BOOL:
		*(bool *)member = json_get_bool(json, "", false);
		break;
	case FIELD_INT:
		/* With room to count on from it. */
		*(int *)member = (int)MAX(INT_MIN / 2, MIN(json_get_int(json, "", 0), INT_MAX / 2));
		break;
	case FIELD_NUMBER:
		*(double *)member = json_get_number(json, "", 0);
		break;
	case FIELD_COUNT:
		*(struct count *)member =
			(struct count){ json != NULL, MAX(json_get_int(json, "", 0), 0) };
		break;
	case FIELD_SCORE:
		*(struct score *)member = score_of(json_get_number(json, "", NAN));
		break;
	case FIELD_SAMPLES:
		samples_from_json(member, json);
		break;
	case FIELD_STRINGS:
		json_get_strings(member, json, "");
		break;
	case FIELD_USAGE:
		*(struct usage *)member = usage_from_json(json);
		break;
	case FIELD_JSON:
		json_replace(member, json);
		break;
	case FIELD_ARRAY:
		/* A copy, so that appending to it does not change what was stored. */
		*(json_object **)member = json_object_new_array();
		json_for_each(item, json)
			json_append(*(json_object **)member, json_object_get(item));
		break;
	case FIELD_YES_NO:
		*(enum yes_no *)member = !json				  ? NOT_ASKED
					 : json_get_bool(json, "", false) ? SAID_YES
									  : SAID_NO;
		break;
	case FIELD_WORD:
		*(unsigned *)member =
			word_find(field->words, field->words_nr, json_get_string(json, ""));
		break;
	case FIELD_OBJECT:
		codec_read(member, json, field->shape);
		break;
	case FIELD_LIST:
		read_list(member, json, field->shape);
		break;
	}
}

void codec_read(void *object, json_object *json, const struct shape *shape)
{
	for (const struct field *field = shape->fields; field->key; field++)
		read_member((char *)object + field->offset, json_get(json, field->key), field);
	if (shape->stored)
		json_replace((json_object **)((char *)object + shape->stored),
			     json_get_object(json, ""));
}

static json_object *write_list(struct any_list list, const struct shape *shape)
{
	json_object *array = json_object_new_array();

	for (size_t i = 0; i < list.nr; i++)
		json_append(array, codec_write(list.v[i], shape));
	return array;
}

static json_object *write_member(const void *member, const struct field *field)
{
	const struct count *count = member;
	const enum yes_no *reply = member;

	switch (field->type) {
	case FIELD_TEXT:
		return json_new_string(*(char *const *)member);
	case FIELD_OID:
		return oid_is_zero(member) ? NULL : json_new_string(OID_HEX(member));
	case FIELD_BOOL:
		return json_object_new_boolean(*(const bool *)member);
	case FIELD_INT:
		return json_object_new_int(*(const int *)member);
	case FIELD_NUMBER:
		return json_new_number(*(const double *)member);
	case FIELD_COUNT:
		return count->known ? json_object_new_int64(count->value) : NULL;
	case FIELD_SCORE:
		return score_to_json(*(const struct score *)member);
	case FIELD_SAMPLES:
		return samples_to_json(member);
	case FIELD_STRINGS:
		return field->optional && !((const struct strvec *)member)->nr
			       ? NULL
			       : json_new_strings(member);
	case FIELD_USAGE:
		return usage_to_json(member);
	case FIELD_JSON:
	case FIELD_ARRAY:
		return json_object_get(*(json_object *const *)member);
	case FIELD_YES_NO:
		return *reply == NOT_ASKED ? NULL : json_object_new_boolean(*reply == SAID_YES);
	case FIELD_WORD:
		assert(*(const unsigned *)member < field->words_nr);
		return json_new_string(field->words[*(const unsigned *)member].name);
	case FIELD_OBJECT:
		return codec_write(member, field->shape);
	case FIELD_LIST:
		return write_list(list_at(member), field->shape);
	}
	abort();
}

static void release_member(void *member, const struct field *field)
{
	switch (field->type) {
	case FIELD_TEXT:
		free(*(char **)member);
		break;
	case FIELD_SAMPLES:
		samples_release(member);
		break;
	case FIELD_STRINGS:
		strvec_release(member);
		break;
	case FIELD_JSON:
	case FIELD_ARRAY:
		json_object_put(*(json_object **)member);
		break;
	case FIELD_OBJECT:
		codec_release(member, field->shape);
		break;
	case FIELD_LIST:
		for (size_t i = 0; i < list_at(member).nr; i++) {
			codec_release(list_at(member).v[i], field->shape);
			free(list_at(member).v[i]);
		}
		free(list_at(member).v);
		break;
	default:
		break;
	}
}

void codec_release(void *object, const struct shape *shape)
{
	for (const struct field *field = shape->fields; field->key; field++)
		release_member((char *)object + field->offset, field);
	if (shape->stored)
		json_object_put(*(json_object **)((char *)object + shape->stored));
	memset(object, 0, shape->size);
}

/* What is left of `json` after reading and writing it: the part that this version understands. */
static json_object *understood_part(json_object *json, const struct field *field)
{
	AUTO_FREE void *member = xcalloc(1, field->size);
	json_object *part;

	read_member(member, json, field);
	part = write_member(member, field);
	release_member(member, field);
	return part;
}

/* Whether `value` differs from what was stored. If so, it gets the stored one's unknown keys. */
static bool supersedes(json_object *value, json_object *stored, const struct field *field)
{
	AUTO_PTR(json) understood = NULL;

	/* The items of a list look after their own keys. */
	if (field->type == FIELD_LIST)
		return json_length(value) || json_length(stored);
	if (json_object_equal(value, stored))
		return false;
	understood = understood_part(stored, field);
	if (json_object_equal(value, understood))
		return false;
	if (json_get_object(value, "") && json_get_object(stored, "")) {
		json_object_object_foreach(stored, key, unknown) {
			if (!json_object_object_get_ex(understood, key, NULL) &&
			    !json_object_object_get_ex(value, key, NULL))
				json_share(value, key, unknown);
		}
	}
	return true;
}

json_object *codec_write(const void *object, const struct shape *shape)
{
	json_object *stored =
		shape->stored ? *(json_object *const *)((const char *)object + shape->stored)
			      : NULL;
	json_object *json = json_object_new_object();

	if (stored) {
		json_object_object_foreach(stored, key, value)
			json_share(json, key, value);
	}
	for (const struct field *field = shape->fields; field->key; field++) {
		AUTO_PTR(json) value = write_member((const char *)object + field->offset, field);

		if (stored && !supersedes(value, json_get(stored, field->key), field))
			continue;
		if (value || !field->optional)
			json_set(json, field->key, steal(value));
		else
			json_object_object_del(json, field->key);
	}
	return json;
}

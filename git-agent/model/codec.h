/*
 * The one reader and writer of the model's JSON. A shape lists a struct's keys:
 *
 *	static const struct shape pet_shape = SHAPE(struct pet,
 *		FIELD(struct pet, "name", name),
 *		FIELD(struct pet, "score", score, .optional = true));
 *
 * A member's C type decides how it is converted. Reading never fails: a key that is
 * missing or has another type leaves its member zero.
 *
 * A struct with a member `stored` keeps the object that it was read from. When it is
 * written again, every key keeps its stored value unless the member has changed. So
 * unknown keys, unknown words and the order of keys all survive.
 */
#pragma once

#include "git-agent/model/score.h"
#include "git-agent/model/verdict.h"
#include "roles/network/usage.h"
#include "worktree/repo/oid.h"

/* A number that may not have been taken. */
struct count {
	bool known;
	int64_t value;
};

/* A yes or no that may not have been asked for. */
enum yes_no {
	NOT_ASKED,
	SAID_NO,
	SAID_YES,
};

enum field_type {
	FIELD_TEXT, /* NULL is null */
	FIELD_OID,  /* zero is null */
	FIELD_BOOL,
	FIELD_INT,
	FIELD_NUMBER,
	FIELD_COUNT,
	FIELD_SCORE,
	FIELD_SAMPLES, /* null while there are none */
	FIELD_STRINGS,
	FIELD_USAGE,
	FIELD_JSON,  /* data that is only passed along */
	FIELD_ARRAY, /* the same, but it is always an array */
	FIELD_YES_NO,
	FIELD_WORD,   /* an enum */
	FIELD_OBJECT, /* a struct */
	FIELD_LIST,   /* a LIST() of structs */
};

struct field {
	const char *key;
	size_t offset, size;
	enum field_type type;
	bool optional; /* left out where it would be null, or an empty list of strings */
	const struct word *words;
	size_t words_nr;
	const struct shape *shape;
};

struct shape {
	size_t size;
	const struct field *fields; /* ends with a row that has no key */
	size_t stored;		    /* the offset of that member, or 0 if there is none */
};

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): types and members */
#define FIELD_TYPE_OF(member) _Generic((member), \
	char *: FIELD_TEXT, struct oid: FIELD_OID, bool: FIELD_BOOL, int: FIELD_INT, \
	double: FIELD_NUMBER, struct count: FIELD_COUNT, struct score: FIELD_SCORE, \
	struct samples: FIELD_SAMPLES, struct strvec: FIELD_STRINGS, struct usage: FIELD_USAGE, \
	json_object *: FIELD_JSON, enum yes_no: FIELD_YES_NO)
#define FIELD_AS(type, key, member, ...) \
	{ key, offsetof(type, member), sizeof(((type *)0)->member), __VA_ARGS__ }

#define FIELD(type, key, member, ...) \
	FIELD_AS(type, key, member, FIELD_TYPE_OF(((type *)0)->member), __VA_ARGS__)
#define ARRAY_FIELD(type, key, member) FIELD_AS(type, key, member, FIELD_ARRAY)
#define WORD_FIELD(type, key, member, table, ...) \
	FIELD_AS(type, key, member, FIELD_WORD, .words = table, .words_nr = ARRAY_SIZE(table), \
		 __VA_ARGS__)
#define OBJECT_FIELD(type, key, member, of) FIELD_AS(type, key, member, FIELD_OBJECT, .shape = &of)
#define LIST_FIELD(type, key, member, of) FIELD_AS(type, key, member, FIELD_LIST, .shape = &of)

#define SHAPE(type, ...) { sizeof(type), (const struct field[]){ __VA_ARGS__, {} } }
#define STORED_SHAPE(type, ...) \
	{ sizeof(type), (const struct field[]){ __VA_ARGS__, {} }, offsetof(type, stored) }
/* NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression) */
/* clang-format on */

/* `object` must be zero. */
void codec_read(void *object, json_object *json, const struct shape *shape);
json_object *codec_write(const void *object, const struct shape *shape);

/* Frees what the listed members own, and makes the struct zero. */
void codec_release(void *object, const struct shape *shape);

/*
 * Tables of keys, and reading a document strictly against one.
 *
 * What is read comes out in one form: members in the table's order, lists as
 * arrays, shorthands spelt out, durations in seconds and sizes in bytes.
 * Reading that form again changes nothing.
 */
#pragma once

#include "lib/json.h"

enum key_type {
	KEY_TEXT,    /* with `members`, a mapping of those may stand in its place */
	KEY_COMMAND, /* a line for the shell, or a list of arguments */
	KEY_CHOICE,
	KEY_BOOL,
	KEY_INTEGER,
	KEY_NUMBER,
	KEY_GAIN, /* a number, or a percentage, which stays text */
	KEY_DURATION,
	KEY_SIZE,
	KEY_MAP,   /* with the keys in `members` */
	KEY_NAMED, /* with any keys, whose values are as `members[0]` says */
	KEY_JSON,  /* a mapping that is passed on as it is */
};

/* A table ends with a row that has no name. */
struct key {
	const char *name;
	enum key_type type;
	const struct key *members;
	const char *help;
	const char *fallback; /* the default, as a file would spell it */

	bool list;	/* any number of values; a lone one may stand for the list */
	bool required;	/* in its mapping */
	bool shorthand; /* a first member, for which a scalar in place of the mapping stands */
	bool verbatim;	/* text keeps the space around it, and may be empty */
	bool prose;	/* words for a model: "#123" is no comment, and blank is as good as none */
	bool internal;	/* records have it, but no file may */
	bool liftable;	/* a limit, for which "none" may stand */
	bool adds;	/* its flag adds to the file's list instead of replacing it */

	double min, max; /* a `max` of 0 is no bound */
	const char *const *choices;
	int (*check)(const char *text, struct error *err);
	int (*check_map)(const char *name, json_object *map, struct error *err);

	const char *flag; /* the option that sets it */

	/* If the key reaches past the repository: what approving it allows. */
	const char *grant;
	const char *grant_value;	      /* the only value that does so, if not all do */
	bool (*is_grant)(json_object *value); /* or which values do */
};

struct key_source {
	const char *name; /* what errors start with; may be NULL */
	bool stored;	  /* it is no file: internal keys are allowed, and defaults filled in */
};

/*
 * `value` is from yaml_read() or plain JSON; `path` names it in errors, and is
 * "" for a whole document. *out is NULL for a null that is no list.
 */
MUST_USE int keys_read(json_object **out, const struct key *key, json_object *value,
		       const char *path, const struct key_source *source, struct error *err);

const struct key *keys_find(const struct key *table, const char *name);

/* "parent.name", or the name alone at the top. The caller frees it. */
ALLOCATES char *keys_path(const char *parent, const char *name);

/* Whether the key only groups others, so that they can be set one by one. */
bool key_is_section(const struct key *key);

/* Sets a value, which it owns, at a path such as "search.goal". NULL changes nothing. */
void keys_put(json_object *document, const char *path, json_object *value);

/* Lays what was read as `over` on `document`, in place. */
void keys_merge(json_object *document, json_object *over, const struct key *table);

/* The JSON Schema of the files that `key` describes. */
json_object *keys_schema(const struct key *key);

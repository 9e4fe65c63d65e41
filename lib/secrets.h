/* Known secret values, and striking them out of text. */
#pragma once

#include "lib/json.h"

#define SECRET_MARK "[secret]"

/* A shorter value, such as "1" or "true", would match all over innocent text. */
#define SECRET_MIN 6

struct secrets {
	struct strvec values;
	size_t longest;
};

/* Whether a variable's name has KEY, TOKEN, SECRET, PASSWORD or the like in it, in any case. */
bool secrets_is_secret_name(const char *name);

/* The credential in an HTTP header, less a scheme such as Bearer; NULL if its name suggests none.
 */
const char *secrets_in_header(const char *name, const char *value);

/* Adds a value; NULL and values that are too short are passed over. */
void secrets_add(struct secrets *secrets, const char *value);

/* Adds the values, in our environment, of those `names` that are secret; and passwords in URLs. */
void secrets_add_variables(struct secrets *secrets, const struct strvec *names);

/* Replaces each secret in `text` with SECRET_MARK; true if there was one. */
bool secrets_strike(const struct secrets *secrets, struct strbuf *text);

/*
 * For a stream: how many bytes at the end of `text` could be the start of a
 * secret, and so must wait for what follows.
 */
size_t secrets_undecided(const struct secrets *secrets, const struct strbuf *text);

/* Strikes every string and key in an object or array, in place. */
void secrets_strike_json(const struct secrets *secrets, json_object *value);

void secrets_release(struct secrets *secrets);

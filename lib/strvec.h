/*
 * A list that owns its strings. `{}` is empty; once anything is pushed,
 * `v` ends in NULL and can serve as an argv or an environment.
 */
#pragma once

#include "lib/common.h"

struct strvec {
	char **v;
	size_t nr, alloc;
};

/* Declares `item` and gives it each string in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declarator */
#define strvec_for_each(item, vec)                                    \
	for (const char *item, **item##_at = (const char **)(vec)->v; \
	     item##_at && ((item) = *item##_at); item##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

void strvec_push_owned(struct strvec *vec, char *text);
void strvec_push(struct strvec *vec, const char *text);
void strvec_pushf(struct strvec *vec, const char *format, ...) PRINTF(2, 3);
void strvec_pushl(struct strvec *vec, ...) SENTINEL;
void strvec_pushv(struct strvec *vec, const char *const *list);
void strvec_extend(struct strvec *vec, const struct strvec *more);

/* Pushes each piece of `text` between `separators`, leaving out empty ones. */
void strvec_split(struct strvec *vec, const char *text, const char *separators);
ALLOCATES char *strvec_join(const struct strvec *vec, const char *separator);
bool strvec_has(const struct strvec *vec, const char *text);
void strvec_sort(struct strvec *vec);

/* For a list of NAME=VALUE: sets a name, replacing an earlier value; looks one up. */
void strvec_setenv(struct strvec *env, const char *name, const char *value);
const char *strvec_getenv(const struct strvec *env, const char *name);

void strvec_release(struct strvec *vec);

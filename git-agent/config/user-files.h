/* Paths in the user's checkout, whose links are whatever the last commit made them. */
#pragma once

#include "lib/error.h"
#include "lib/strbuf.h"
#include "lib/strvec.h"

/*
 * By spelling alone, `path` as seen from `folder`, as a path from `top`; NULL if
 * it lies outside. `top` is absolute; `folder` is absolute or from `top`. The
 * caller frees it.
 */
MUST_USE char *user_files_relative(const char *top, const char *folder, const char *path);

/* Appends a regular file. Links may lead neither out of the checkout nor into .git. */
MUST_USE int user_files_read(struct strbuf *out, const char *top, const char *path, size_t max,
			     struct error *err);

/* Adds each link that `path` leads through and the file at its end, as far as they are inside. */
void user_files_follow(struct strvec *paths, const char *top, const char *path);

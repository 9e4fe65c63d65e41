/* File names, and where this program's parts and the user's folders are. Callers free results. */
#pragma once

#include "lib/error.h"

ALLOCATES char *path_join(const char *folder, const char *name);
ALLOCATES char *path_parent(const char *path);

/* Whether `path` is `folder` or lies below it, by their spelling alone. */
bool path_is_within(const char *path, const char *folder);

/* $HOME, or the account's home folder where that is unset. Not to be freed. */
const char *path_home(void);

/* `path` with a leading "~" or "~/" expanded. */
ALLOCATES char *path_expand_home(const char *path);

/* Our folder under an XDG base, as in path_xdg("XDG_CACHE_HOME", ".cache"). It may not exist. */
ALLOCATES char *path_xdg(const char *variable, const char *fallback);

/* The program that a shell would start for `name` with this PATH (NULL: ours), or NULL. */
MUST_USE char *path_find_program(const char *name, const char *search);

/* The user's own shell if it is the system's, and so is in any sandbox; else bash or sh. */
ALLOCATES char *path_find_shell(void);

/* One of our helper programs, found from the running one, in a build tree or an install. */
MUST_USE int path_find_helper(char **out, const char *name, struct error *err);

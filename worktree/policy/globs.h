/* What the policy asks of a set of globs, beyond policy.h. */
#pragma once

#include "worktree/policy/policy.h"

/*
 * For `hide` and `protect`, which are as in .gitignore: a glob with no slash but at its
 * end matches at any depth, and one that matches a folder matches all below it.
 */
MUST_USE int globs_compile_guards(struct globs **out, const struct strvec *patterns,
				  struct error *err);

/* From now on, `src` matches that path and nothing below it. */
void globs_make_exact(struct globs *globs);

/* As globs_match(), but as if every glob started at the root. */
const char *globs_match_from_root(const struct globs *globs, const char *path);

bool globs_match_all(const struct globs *globs);

/* Whether a pattern without wildcards spells exactly this path. */
bool globs_name(const struct globs *globs, const char *path);

/* A pattern that is about `folder` and all below it, or NULL. */
const char *globs_cover(const struct globs *globs, const char *folder);

/* A pattern whose way leads through `folder` by name, or NULL. */
const char *globs_lead_through(const struct globs *globs, const char *folder);

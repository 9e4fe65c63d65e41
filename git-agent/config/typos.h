/* Globs as people type them. One in `hide` or `protect` that matches nothing guards nothing. */
#ifndef CONFIG_TYPOS_H
#define CONFIG_TYPOS_H

#include "lib/json.h"
#include "worktree/repo/repo.h"

/*
 * In `values`, which has the manifest's shape, spells each absolute path into the checkout
 * from its root. Then fails, with a usage error, for a glob of `hide` or `protect` that
 * is evidently mistyped and matches no file of the checkout or of the revision `base`.
 */
MUST_USE int typos_check_globs(json_object *values, struct repo *repo, const char *base,
			       struct error *err);

#endif

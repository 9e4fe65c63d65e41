/*
 * The command that recovers a run may lack the secrets that its roles were given,
 * and they are never written down. The journal has their fingerprints instead,
 * which are enough to recognise them in what a role left behind.
 */
#pragma once

#include "worktree/repo/change.h"

/* Gives the caller an array with a fingerprint of each secret. */
json_object *fingerprints_take(const struct secrets *secrets, const char *salt);

/* Adds those of the secrets that occur in `data`. */
void fingerprints_find(struct secrets *found, json_object *fingerprints, const char *data,
		       size_t len);

/* The same for the names and the content of what `tree` changes against `parent`. */
MUST_USE int fingerprints_search(struct secrets *found, json_object *fingerprints,
				 struct repo *repo, const struct oid *parent,
				 const struct oid *tree, struct error *err);

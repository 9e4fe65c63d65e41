/* The short history that a role gets in place of the real one when paths are hidden from it. */
#pragma once

#include "worktree/repo/change.h"

struct history {
	struct repo *repo;
	const struct oid *commit; /* the real commit that it stands for */
	const struct oid *from;	  /* a commit or tree, which `changes` turn into the visible tree */
	struct changes *changes;
	const char *store;     /* the object folder to write to */
	const char *alternate; /* another object folder that `from` may be in, or NULL */
};

/* Writes the visible tree, and on it the subjects of the last few commits. */
MUST_USE int history_write(struct oid *head, struct oid *tree, const struct history *history,
			   struct error *err);

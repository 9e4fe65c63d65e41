/*
 * The refs that roles are shown: tags, remote-tracking branches, and the name of the current
 * branch. Review branches are left out, so that no run sees another's work.
 *
 * A ref is a line, "ID NAME" as in packed-refs, or "ref: TARGET NAME" if it is symbolic.
 */
#pragma once

#include "worktree/repo/repo.h"

#define SYMBOLIC_REF "ref: "

MUST_USE int shown_list(struct strvec *refs, struct repo *repo, struct error *err);

static inline const char *shown_name(const char *ref)
{
	return strrchr(ref, ' ') + 1;
}

/* Lends "main" for the ref of a local branch of that name, or of any remote's; else NULL. */
const char *ref_branch(const char *ref);

/* False for a symbolic one. */
MUST_USE bool shown_id(struct oid *out, const char *ref);

/* Appends the ids of `refs`, in hex. */
void shown_list_ids(struct strvec *ids, const struct strvec *refs);

/* Whether a commit is in the history of any of `refs`. */
bool shown_reach(struct repo *repo, const struct strvec *refs, const struct oid *commit);

/*
 * The history that a role gets where paths are hidden from it. Each commit has a twin with the
 * same message, people and dates, whose tree lacks those paths and their earlier names.
 *
 *	history_list()		the commits that have no twin yet
 *	history_find_names()	if this finds a new name, all earlier twins are void
 *	history_extend()
 *	history_translate()
 */
#pragma once

#include "worktree/policy/policy.h"
#include "worktree/repo/change.h"

/* Behind the base, and again behind the refs. Older commits get no twin. */
#define HISTORY_COMMITS_MAX "50000"

struct twin {
	struct oid real, shown;
};

struct history {
	struct repo *repo;	     /* lent */
	const struct policy *policy; /* lent */
	struct oid base;
	struct strvec names; /* a set: the earlier names of hidden files */
	struct twin *twins;  /* sorted by `real` */
	size_t nr;
	void *store;
};

/* New objects go to the folder `store`. It may need those in `alternate`, which may be NULL. */
MUST_USE int history_open(struct history *history, const char *store, const char *alternate,
			  struct error *err);
void history_release(struct history *history);

/* Appends "COMMIT PARENT..." for what `tips` reach and `known` do not, parents first. */
MUST_USE int history_list(struct strvec *commits, const struct history *history,
			  const struct strvec *tips, const struct strvec *known, struct error *err);

MUST_USE int history_find_names(struct history *history, const struct strvec *commits,
				struct error *err);

/* Appends text that changes whenever `names` would hide something else. */
MUST_USE int history_describe_names(struct strbuf *out, const struct history *history,
				    struct error *err);

MUST_USE int history_extend(struct history *history, const struct strvec *commits,
			    struct error *err);

/* The same for a run's own commits: those from the base to `commit`. */
MUST_USE int history_extend_to(struct history *history, const struct oid *commit,
			       struct error *err);

/* The twin of a commit, or of a tag of one. It is zero if there is none. */
MUST_USE int history_translate(struct oid *out, struct history *history, const struct oid *id,
			       struct error *err);

/* The commit of which `shown` is the twin, or NULL. */
const struct oid *history_find_real(const struct history *history, const struct oid *shown);

/*
 * The scan for keys and tokens in what is about to leave this machine. A find is a usage error
 * that gives its kind, its place and its fingerprint, and never its value.
 */
#pragma once

#include "worktree/repo/repo.h"

struct leak_search {
	struct repo *repo;
	const struct strvec *allowed; /* fingerprints of harmless values, or NULL */
};

/*
 * Every commit reachable from `tips` and from none of `known` (both hex ids): messages, and the
 * lines that each adds, binary files too. A value in the files of a known commit is no leak, and
 * nor is what a merge brings from a ref that roles are shown.
 */
MUST_USE int leaks_check_commits(const struct leak_search *search, const struct strvec *tips,
				 const struct strvec *known, struct error *err);

/* `place` names the text, as in "the request's body". A value in the files of HEAD is no leak. */
MUST_USE int leaks_check_text(const struct leak_search *search, const char *place, const char *text,
			      struct error *err);

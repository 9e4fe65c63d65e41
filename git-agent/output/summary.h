/* A record as a person reads it on a terminal. */
#pragma once

#include "git-agent/model/run.h"
#include "worktree/repo/repo.h"

/*
 * What `run` ends with: the verdict and its reason, hints, the ranking where
 * there were several candidates, a diffstat, the branch and the command to
 * type next. It starts no process.
 */
void summary_print(FILE *out, struct repo *repo, const struct run *run, bool color);

/* The same for `show`, with the task and every candidate. */
void summary_print_all(FILE *out, struct repo *repo, const struct run *run, bool color);

/* One candidate in full. */
void summary_print_candidate(FILE *out, struct repo *repo, const struct run *run,
			     const struct candidate *candidate, bool color);

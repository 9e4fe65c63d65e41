/* What is known of common kinds of project: how they are tested, and what decides the outcome. */
#pragma once

#include "worktree/repo/repo.h"

struct test_runner {
	const char *const *programs; /* lists end in NULL */
	/* Whoever can change or add one of these decides what it reports. */
	const char *const *files;
};

/* The runner that a program or Python module of this name is, or NULL. */
const struct test_runner *test_runner_find(const char *program);

/* Whether any runner has this among its `files`. */
bool test_runner_reads(const char *path);

/* The sorted paths of the checkout's files, less the ignored ones. */
MUST_USE int project_list_files(struct strvec *files, struct repo *repo, struct error *err);

/* Adds those of the usual globs for tests that match any of `files`. */
MUST_USE int project_find_tests(struct strvec *globs, const struct strvec *files,
				struct error *err);

/* How to test a project in a sandbox, where only the worktree outlasts the set-up. */
struct recipe {
	const struct test_runner *runner; /* NULL if no way was found */
	char *test;
	char *setup; /* it downloads dependencies; NULL if there are none */
};

void project_find_recipe(struct recipe *out, const char *top, const struct strvec *files);
void recipe_release(struct recipe *recipe);

/* What is known of common kinds of project: how they are set up and tested. */
#pragma once

#include "worktree/repo/repo.h"

/* The sorted paths of the checkout's files, less the ignored ones. */
MUST_USE int project_list_files(struct strvec *files, struct repo *repo, struct error *err);

/* How to test a project in a sandbox. It owns its strings. */
struct recipe {
	char *test;	      /* NULL if no way was found */
	char *setup;	      /* it installs or builds; may be NULL */
	struct strvec inputs; /* of the set-up, where `test` rebuilds whatever else has changed */
	bool downloads;
	struct strvec outside; /* folders beyond the checkout that it depends on */
	/* Where the runner needs no plug-in for it: what has `test` write JUnit XML, and where. */
	char *report_options, *report;
};

void project_find_recipe(struct recipe *out, const char *top, const struct strvec *files);
void recipe_release(struct recipe *recipe);

/* What the recipes for each kind of project share. Each gives false if the project is not its kind.
 */
#pragma once

#include "git-agent/config/project.h"
#include "lib/json.h"
#include "lib/text.h"

#define REPORT "test-results.xml"

/* Has a set-up warm a build that may fail, since mending it can be the task. */
#define OR_GO_ON(command) "(" command " || true)"

struct project {
	const char *top;
	const char *folder;	    /* of the project within the checkout: "" or "NAME/" */
	const struct strvec *files; /* a set, from the top */
	struct strvec ci; /* the commands of its CI jobs, in order, with "" after each job */
};

bool recipe_for_javascript(struct recipe *out, const struct project *project);
bool recipe_for_python_package(struct recipe *out, const struct project *project);
bool recipe_for_pytest(struct recipe *out, const struct project *project);
bool recipe_for_cargo(struct recipe *out, const struct project *project);
bool recipe_for_go(struct recipe *out, const struct project *project);
bool recipe_for_java(struct recipe *out, const struct project *project);
bool recipe_for_make(struct recipe *out, const struct project *project);
bool recipe_for_build_system(struct recipe *out, const struct project *project);

/* ci.c: fills `ci` from GitHub's, Gitea's and GitLab's files. */
void project_read_ci(struct project *project);

/* Paths are from the project's folder. A file that cannot be read or parsed counts as absent. */
bool project_has(const struct project *project, const char *path);
bool project_read(struct strbuf *text, const struct project *project, const char *path);
json_object *project_read_toml(const struct project *project, const char *path);
bool project_mentions(const struct project *project, const char *path, const char *pattern);

/* The first command of its CI that matches, or NULL. */
const char *project_ci_command(const struct project *project, const char *pattern);

bool program_is_installed(const char *name);

/* Takes over both, of which `setup` may be NULL, and gives true. */
bool recipe_set(struct recipe *out, char *setup, char *test);
void recipe_report(struct recipe *out, const char *options, const char *report);

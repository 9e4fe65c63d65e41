/* The files that a run relies on, and that its executor therefore may not change. */
#pragma once

#include "lib/json.h"

/*
 * What a role's command starts, as far as its text tells: through lists, pipes,
 * substitutions, `cd`, `sh -c`, interpreters, and wrappers such as env and timeout.
 * The lists are in the command's order. A relative path is from the folder that it starts in.
 */
struct starts {
	struct strvec programs; /* names to look up, shell built-ins, and paths */
	struct strvec scripts;	/* files that are run, directly or by an interpreter */
	struct strvec modules;	/* of `python -m` */
};

/* Adds to `starts` for a role's `run`: a line for the shell, or an array of arguments. */
void starts_find(struct starts *starts, json_object *run);
void starts_release(struct starts *starts);

/* Appends the files that the set-up's command starts. */
void guard_setup_scripts(struct strvec *scripts, json_object *values);

/*
 * Adds to paths.guarded the manifest, the policy file, and the scripts that
 * start to plan, observe or judge. `top`, the checkout's root, may be NULL.
 */
void guard_add_paths(json_object *values, const char *top);

/* The files that a run relies on, and that its executor therefore may not change. */
#pragma once

#include "git-agent/config/starts.h"

/* What the roles of one name, such as "evaluator", start. `values` has the manifest's shape. */
void guard_role_starts(struct starts *starts, json_object *values, const char *role);

/*
 * Adds to paths.guarded the manifest, the policy file, and the scripts that
 * start to plan, observe or judge. `top`, the checkout's root, may be NULL.
 */
void guard_add_paths(json_object *values, const char *top);

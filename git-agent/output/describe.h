/* Phrases that the terminal and the reports share. */
#pragma once

#include "git-agent/model/run.h"
#include "worktree/policy/policy.h"

/* A change as "+3 -1", or "900 files" if lines were not counted. The caller frees it. */
ALLOCATES char *describe_size(const struct candidate *candidate);

/* The path, command or address that a recorded action was about. */
const char *describe_subject(json_object *action);

bool action_has_effect(json_object *action, enum effect effect);

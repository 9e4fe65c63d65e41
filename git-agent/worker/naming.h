/* What a run's commits and its branch are called. Callers free the results. */
#pragma once

#include "git-agent/config/settings.h"

/* The task, or for a script that was given none, its command. */
ALLOCATES char *naming_task(const struct settings *settings);

/* `summary` is the executor's own, or NULL. */
ALLOCATES char *naming_commit_message(const char *task, const char *summary, const char *run_id);

ALLOCATES char *naming_branch(const char *task, const char *run_id);

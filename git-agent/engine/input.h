/* What a job and its roles are told of the run; docs/roles.md describes the roles' input. */
#ifndef ENGINE_INPUT_H
#define ENGINE_INPUT_H

#include "git-agent/config/settings.h"
#include "git-agent/model/job.h"
#include "git-agent/model/run.h"

/* Sets `run`, `base`, `scorer` and `input` of a job that has its kind, its numbers and its parent.
 */
void input_complete_job(struct job *job, const struct settings *settings, const struct run *run);

#endif

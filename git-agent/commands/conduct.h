/* What `run` and `resume` share: from settings to an exit status. */
#ifndef COMMANDS_CONDUCT_H
#define COMMANDS_CONDUCT_H

#include "git-agent/engine/engine.h"

/* Has the settings trusted, runs, and writes what the options ask for. Returns like a command. */
int conduct(struct engine_request *request, const struct options *options, struct error *err);

/* Gives the caller a run that starts where --base or --dirty says, or else at HEAD. */
MUST_USE int conduct_new_run(struct run **out, struct repo *repo, const struct options *options,
			     struct error *err);

#endif

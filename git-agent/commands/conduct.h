/* What `run` and `resume` share: from settings to an exit status. */
#ifndef COMMANDS_CONDUCT_H
#define COMMANDS_CONDUCT_H

#include "git-agent/engine/engine.h"

/* Has the settings trusted, runs, and writes what the options ask for. Returns like a command. */
int conduct(struct engine_request *request, const struct options *options, struct error *err);

/* Sets `base`, and with --dirty perhaps `head`, which must outlive the request. */
MUST_USE int conduct_find_base(struct engine_request *request, struct oid *head,
			       const struct options *options, struct error *err);

#endif

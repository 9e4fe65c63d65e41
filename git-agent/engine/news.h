/* What workers report on their way, as it goes into the run, its journal and the display. */
#pragma once

#include "git-agent/engine/pool.h"
#include "git-agent/ledger/live.h"
#include "git-agent/output/progress.h"

/* Everything is lent. */
struct audience {
	struct run *run;
	struct live *live;
	struct progress *progress;
};

/* Any message of worker/link.h but the result. */
MUST_USE int news_take_message(const struct audience *to, struct ticket *ticket,
			       json_object *message, struct error *err);

/* Closes the job's row, and its last role if that was cut off. */
MUST_USE int news_take_result(const struct audience *to, struct ticket *ticket,
			      const struct result *result, struct error *err);

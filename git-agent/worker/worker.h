/* Working on one job. A worker writes objects, but never a ref or the ledger. */
#ifndef WORKER_WORKER_H
#define WORKER_WORKER_H

#include "git-agent/model/job.h"
#include "git-agent/worker/link.h"
#include "git-agent/worker/workplace.h"

/* Works on a job, reports over `link` and cleans up. Gives an exit status. */
int worker_serve(const struct workplace *place, struct job *job, struct link *link);

/* Works on a job in this process, with no coordinator, and gives the caller the result. */
MUST_USE int worker_do(struct result *out, const struct workplace *place, const struct job *job,
		       struct error *err);

#endif

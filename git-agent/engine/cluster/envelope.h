/* A job with all that a node needs to know in order to work on it: see cluster.h. */
#ifndef CLUSTER_ENVELOPE_H
#define CLUSTER_ENVELOPE_H

#include "git-agent/worker/worker.h"

/* It holds keys, so it must never be stored. */
json_object *envelope_seal(const struct workplace *place, const struct job *job);

/* On the node: makes the envelope's environment ours, and reads its job and settings. */
MUST_USE int envelope_open(struct job *job, struct settings *settings, json_object *envelope,
			   struct error *err);

#endif

/* The probes of a Slurm cluster: one short job, in which a node runs `doctor` itself. */
#ifndef CHECKS_DOCTOR_CLUSTER_H
#define CHECKS_DOCTOR_CLUSTER_H

#include "worktree/repo/repo.h"

/* Each may be NULL. */
struct cluster_request {
	struct repo *repo;
	json_object *launcher; /* the manifest's, if it is trusted */
	const char *sandbox;
};

/* Adds to the checklist; the node's own checks get "node/" before their ids. NULL skips them. */
void doctor_examine_cluster(json_object *checklist, const struct cluster_request *request);

#endif

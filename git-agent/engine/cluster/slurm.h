/* All that is particular to Slurm. */
#ifndef CLUSTER_SLURM_H
#define CLUSTER_SLURM_H

#include "worktree/repo/repo.h"

MUST_USE int slurm_check(struct error *err);

/*
 * Sets `srun` up to run `git agent` in an allocation of its own, as the manifest's
 * `launcher` asks; push the subcommand. Ending it with SIGTERM gives the allocation up.
 * `repo` may be NULL.
 */
MUST_USE int slurm_command(struct process *srun, struct repo *repo, json_object *launcher,
			   const char *name, struct error *err);

/* On a node: sets `node` and `job`. */
void slurm_describe_place(json_object *place);

#endif

/*
 * Jobs on other machines. The process that submits one looks to the pool like any worker.
 * It has Slurm start `git agent worker` on a node, and passes the messages of
 * worker/link.h both ways. Before those, on the node's stdin and stdout:
 *
 *	node	{"hello": {"version", "node", "job"}}
 *	here	{"job", "settings", "sandbox", "environment", "repository", ...}
 *	node	{"want": [COMMIT], "have": [COMMIT], "like": COMMIT}, if it lacks any
 *	here	the pack
 *	node	{"module": COMMIT}, for each submodule that it lacks
 *	here	the pack
 *	node	{"included": true}, if it lacks the files that .worktreeinclude names
 *	here	the list of their paths, and a tar archive
 *	node	{"placed": {"node", "job", "backend", "worktree"}}
 *
 * and a result with a commit follows {"objects": true} and its pack. filter.c has the
 * messages for clean and smudge filters. Keys and secrets are in `environment`: they reach
 * neither Slurm's spool nor a process's arguments or initial environment.
 */
#pragma once

#include "git-agent/worker/worker.h"
#include "lib/channel.h"
#include "worktree/repo/repo.h"

/* Before a run: checks for Slurm, and lists the submodules and filters that nodes will need. */
MUST_USE int cluster_prepare(struct workplace *place, const struct oid *base, struct error *err);

/* Has a node work on the job; see launcher.h. */
int cluster_submit(const struct workplace *place, struct job *job, struct link *link);

/* The node's side, on stdin and stdout. Gives an exit status. */
int cluster_node(void);

/* It holds keys, so it must never be stored. */
json_object *envelope_seal(const struct workplace *place, const struct job *job);

/* On the node: makes the envelope's environment ours, and reads its job and settings. */
MUST_USE int envelope_open(struct job *job, struct settings *settings, json_object *envelope,
			   struct error *err);

/* On a node, as git's filter: `way` is "clean" or "smudge". */
MUST_USE int filter_ask(const char *way, const char *name, const char *path, struct error *err);

/* Answers such a request with the filter of `repo`. It fails only if the line does. */
MUST_USE int filter_answer(struct link *node, struct repo *repo, json_object *request,
			   struct error *err);

/* All that is particular to Slurm. */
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

/*
 * Bytes over a worker's line, in flat memory. A stream travels as pieces,
 * each a {"bytes": N} message, N raw bytes and a newline; an empty one ends it.
 */

/* From the start of a file, and to one. A stream that cannot be written is still read to its end.
 */
MUST_USE int stream_send(int fd, int from, struct error *err);
MUST_USE int stream_receive(struct channel *channel, int to, struct error *err);

/* From a program's stdout, and to one's stdin. These run it. */
MUST_USE int stream_send_output(int fd, struct process *program, const struct strbuf *input,
				struct error *err);
MUST_USE int stream_receive_input(struct channel *channel, struct process *program,
				  struct error *err);

/* `revisions` is input for `git pack-objects --revs`. */
MUST_USE int pack_send(int fd, const struct repo *repo, const struct strbuf *revisions,
		       struct error *err);

enum pack_kind {
	PACK_LARGE, /* kept as a pack */
	PACK_SMALL,
	PACK_UNTRUSTED, /* git checks each object, and that nothing it names is missing */
};

MUST_USE int pack_receive(struct channel *channel, const struct repo *repo, enum pack_kind kind,
			  struct error *err);

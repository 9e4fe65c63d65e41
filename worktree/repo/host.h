/*
 * Running git on the host over a folder of the cache, which may hold what a
 * role wrote. It has the user's filters and none of the user's hooks, monitors
 * or checkout shapes, and the filters never start in that folder.
 */
#pragma once

#include "worktree/repo/repo.h"

/* `folder` must outlive `git`. Push the subcommand and run it. */
void host_git_command(struct process *git, struct repo *repo, const char *folder,
		      const char *index);

/*
 * Where this key is set, as on a cluster's node, the machine's own filters are ignored. Those that
 * the environment defines get our stdin and stdout as the descriptors below, and the repository's
 * `module` as GIT_AGENT_MODULE.
 */
#define RELAYED_FILTERS "filter.relayed"
#define RELAY_IN 3
#define RELAY_OUT 4

/* Files above this size are never held in memory whole, by git or by us. */
#define LARGE_FILE (8 * MIB)

/* Before the subcommand of any git command: has it stream large files, and map little at once. */
void host_git_stream(struct process *git);

/* Runs such a command. It also fails where git reports an error and carries on. */
MUST_USE int host_git_run(struct process *git, const struct strbuf *input, struct strbuf *out,
			  struct error *err);

/* git does not always say why it cannot write. If this file's disk is why, errno says so. */
bool host_disk_is_full(int fd);

enum rule_kind {
	RULES_IGNORE,
	RULES_ATTRIBUTES,
};

/* Appends the rules that lie outside the tree, the weakest first. */
void host_read_rules(struct strbuf *out, struct repo *repo, enum rule_kind kind);

/* Appends one of the repository's small files, if it is there. */
void host_read_file(struct strbuf *out, const char *folder, const char *name);

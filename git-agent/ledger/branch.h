/* Whether a review branch is ours to create, move or delete. */
#pragma once

#include "git-agent/ledger/refs.h"

/* How our entries in a reflog start; and what stands before the id where a run moved its branch. */
#define OUR_REFLOG "agent: "
#define RUN_REFLOG OUR_REFLOG "run "

/* Whether any worktree has it checked out, or is rebasing or bisecting it. */
MUST_USE int branch_is_in_use(bool *in_use, struct repo *repo, const char *branch,
			      struct error *err);

/* Gives the caller a branch whose name rules this one out, as "a" does "a/b"; or NULL. */
MUST_USE int branch_find_obstacle(char **obstacle, struct repo *repo, const char *branch,
				  struct error *err);

/* Checks before a run that a branch of this name could be created. Errors are usage errors. */
MUST_USE int branch_check_new(struct repo *repo, const char *branch, struct error *err);

/*
 * The branch that a revision names, such as "main" for HEAD or for origin/main; or NULL. The
 * caller frees it.
 */
MUST_USE char *branch_named_by(struct repo *repo, const char *revision);

/* The run that a commit's last Agent-Run trailer names, or NULL. The caller frees it. */
MUST_USE char *commit_run_id(struct repo *repo, const struct oid *commit);

/*
 * Whether a branch at `tip` holds what won one of the run's rounds, and nothing on top.
 * The repository must say so too, or a fetched record could claim any branch.
 */
bool branch_is_untouched(struct repo *repo, const struct run *run, const struct oid *tip);

/* Whether the run has made or moved this branch here, or one like it that was fetched. */
bool branch_is_of_run(struct repo *repo, const struct run *run, const char *branch,
		      const struct oid *tip);

/* Who moved it last, as far as its reflog tells. */
enum mover {
	MOVER_UNKNOWN,
	MOVER_RUN,
	MOVER_FETCH,
	MOVER_PERSON,
};

enum mover branch_last_mover(struct repo *repo, const char *branch);

/* Whether a name is one that runs give their branches when left to themselves. */
bool branch_has_agent_name(const char *branch);

/*
 * Whether it has another name, and its reflog shows that no run moved it last. The
 * tip cannot tell: "main" is at a run's result too, once that has been applied.
 */
bool branch_is_the_users(struct repo *repo, const char *branch);

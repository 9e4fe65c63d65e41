/* Bringing a change into the user's checkout: trial merges, replayed commits, working files. */
#pragma once

#include "lib/process.h"
#include "worktree/repo/change.h"
#include "worktree/repo/repo.h"

struct merge {
	struct oid tree; /* with conflicts: one that has every path which git would write */
	bool conflicts;
	bool estimated; /* git is older than 2.38; see merge_git_command() */
};

/* The newest commit that `tip` shares with `one`, or with `other` unless that is NULL. */
MUST_USE int merge_find_base(struct oid *out, struct repo *repo, const struct oid *tip,
			     const struct oid *one, const struct oid *other, struct error *err);

/* Of `theirs` into HEAD, as `git merge` does it. Both descend from `base`. */
MUST_USE int merge_commits(struct merge *out, struct repo *repo, const struct oid *base,
			   const struct oid *theirs, struct error *err);

/*
 * Of the change from `base` to `theirs` into `ours`, as `git cherry-pick` does it. Paths that
 * conflict are appended to `conflicts`, unless that is NULL or the merge is estimated.
 */
MUST_USE int merge_change(struct merge *out, struct strvec *conflicts, struct repo *repo,
			  const struct oid *base, const struct oid *ours, const struct oid *theirs,
			  struct error *err);

/*
 * The ground of a merge is what git alone makes of it, conflict markers included. What differs
 * from the ground is the executor's own change. The commits in `parents` are merged in turn into
 * the first. Paths that conflict are appended to `conflicts`, unless that is NULL.
 */
MUST_USE int merge_ground(struct oid *out, struct strvec *conflicts, struct repo *repo,
			  const struct oid *parents, size_t nr, struct error *err);

/*
 * The ground of a run's commits after `from` and up to `to`, which is `from` if none is a merge.
 * The ids of what they merge are appended to `merged`, unless that is NULL.
 */
MUST_USE int merge_find_ground(struct oid *out, struct strvec *merged, struct repo *repo,
			       const struct oid *from, const struct oid *to, struct error *err);

/* As changes_list(), but from that ground. */
MUST_USE int merge_list_own_changes(struct changes *out, struct repo *repo, const struct oid *from,
				    const struct oid *to, struct error *err);

/* Starts the arguments of the git command that is to make this merge, and no other. */
void merge_git_command(struct process *git, struct repo *repo, const struct merge *merge);

/* Making a line of commits anew on another commit, as a rebase does, but in no checkout. */
struct replayed {
	struct merge merge;
	/*
	 * The new tip, which is `onto` itself if that has the change already. With
	 * conflicts: one commit of the rest of the change, to be cherry-picked.
	 */
	struct oid commit;
};

/*
 * Replays what lies between `base` and `tip`, keeping authors and messages. The commits
 * become one if only that is free of conflicts. They are signed if `to_keep` and the
 * user's git signs.
 */
MUST_USE int replay_commits(struct replayed *out, struct repo *repo, const struct oid *base,
			    const struct oid *tip, const struct oid *onto, bool to_keep,
			    struct error *err);

/*
 * Changing the files of the user's own checkout. git overwrites ignored files without a
 * word, and when a merge fails it resets the checkout, so we look before it starts.
 */
struct obstacle {
	enum {
		OBSTACLE_NONE,
		OBSTACLE_EDITED,
		OBSTACLE_UNTRACKED,
		OBSTACLE_IGNORED,
		OBSTACLE_READ_ONLY, /* a folder */
	} kind;
	char *path;
};

void obstacle_release(struct obstacle *obstacle);

/* Finds what `changes` would destroy, or fail at, in a checkout that is taken to hold `from`. */
MUST_USE int working_find_obstacle(struct obstacle *out, struct repo *repo, const struct oid *from,
				   const struct changes *changes, struct error *err);

/* The sets of tracked paths that differ from HEAD at all, and in the index. */
MUST_USE int working_list_edits(struct strvec *edited, struct strvec *staged, struct repo *repo,
				struct error *err);

/* Makes `changes`, which lead to the tree `to` and meet no obstacle: all of them or none. */
MUST_USE int working_update(struct repo *repo, const struct oid *to, const struct changes *changes,
			    struct error *err);

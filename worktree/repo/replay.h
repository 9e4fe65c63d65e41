/* Making a line of commits anew on another commit, as a rebase does, but in no checkout. */
#ifndef WORKTREE_REPO_REPLAY_H
#define WORKTREE_REPO_REPLAY_H

#include "worktree/repo/merge.h"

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

#endif

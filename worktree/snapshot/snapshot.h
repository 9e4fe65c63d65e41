/*
 * A snapshot's insides. Its cache entry holds:
 *
 *	tree/		the files, with no .git
 *	index		their index
 *	home/		what the set-up left in its HOME, if anything
 *	outputs		the topmost untracked paths: set-up output and included files
 *	included	the files that .worktreeinclude brought
 *	submodules	where the gitlinks are; modules/ has an index for each that is filled
 *	relocated-*	the files of tree/ and home/ that spell out the entry's own path
 *	inputs		the set-up's footprint among the tracked paths
 *	views/		see view.h; and notes, see snapshot_note_path()
 *
 * It changes only while one process holds it alone.
 */
#pragma once

#include "worktree/repo/change.h"
#include "worktree/snapshot/cache.h"
#include "worktree/snapshot/gitdir.h"
#include "worktree/snapshot/worktree.h"

struct snapshot {
	struct repo *repo;
	struct snapshot_spec spec;
	char *cache;
	uint64_t cache_limit;
	struct gitdir gitdir;

	/* What an entry must have been built with, to be this snapshot. */
	struct cache_key family, setup, includes;
	struct strvec included;

	struct cache_entry entry;
	char *tree, *index, *home;
	struct oid commit; /* the base, unless a busy snapshot close to it was borrowed */
	struct strvec outputs, submodules;

	/* What was learnt from the set-up. `lessons` is part of the entry's state. */
	json_object *lessons;
	struct footprint inputs;
	bool inputs_loaded;
	bool without_hidden; /* the set-up is not to see hidden paths */
};

/* How much of the set-up a change calls for. */
enum redo {
	REDO_NOTHING,
	REDO_ON_TOP, /* of its last output */
	REDO_ALL,
};

/* snapshot.c */

/* One that has no entry yet. */
MUST_USE int snapshot_new(struct snapshot **out, struct repo *repo,
			  const struct snapshot_spec *spec, struct error *err);

/* Takes an entry if it is of our family; makes an empty one. */
bool snapshot_take(struct snapshot *snapshot, const char *path, enum cache_access access);
MUST_USE int snapshot_create(struct snapshot *snapshot, struct error *err);

/* After filling the entry gave `result`: lets others use it, or removes it. Gives `result`. */
MUST_USE int snapshot_conclude(struct snapshot *snapshot, int result);

bool snapshot_can_move_by(const struct changes *changes);

/* build.c */

/* Fills a new entry, or brings one from `commit` to the base by way of `changes`. */
MUST_USE int snapshot_build(struct snapshot *snapshot, struct error *err);
MUST_USE int snapshot_move(struct snapshot *snapshot, const struct changes *changes, enum redo redo,
			   struct error *err);

/* Whether it still has every file that it was built with; see cache_is_due_for_check(). */
bool snapshot_is_whole(const struct snapshot *snapshot);

/*
 * setup.c: runs the set-up in the snapshot's own tree. `on_top` is NULL, or the changes since
 * its last run; then it is not `trusted` unless it passed, and was seen to notice them.
 */
MUST_USE int setup_run(bool *trusted, struct snapshot *snapshot, const struct changes *on_top,
		       struct error *err);

/* home.c */

#define HOME_FOLDER "home"

/* Copies the download caches of one HOME to a new one; leaves only those in the snapshot's. */
MUST_USE int home_copy_downloads(const char *from, const char *to, struct error *err);
MUST_USE int home_reset(struct snapshot *snapshot, struct error *err);

/* After the set-up. An empty HOME is removed, so that it costs no run anything. */
MUST_USE int home_settle(struct snapshot *snapshot, struct error *err);

/* inputs.c */

MUST_USE int inputs_load(struct snapshot *snapshot, struct error *err);
MUST_USE int inputs_save(struct snapshot *snapshot, struct error *err);

/* `changes` lead from the snapshot's commit to `to`. */
MUST_USE int inputs_judge(enum redo *out, struct snapshot *snapshot, const struct changes *changes,
			  const struct oid *to, struct error *err);

/*
 * Whether a run on top read each changed file as often as it was read `before`. A Makefile
 * that leaves out a header's users does not, and keeps their old object files.
 */
bool inputs_were_tracked(const struct footprint *before, const struct footprint *now,
			 const struct changes *changes);

/* include.c, submodule.c and relocate.c */

/* Lists the user's ignored files that .worktreeinclude names, and sums up their state. */
MUST_USE int includes_find(struct snapshot *snapshot, struct error *err);

/* Replaces those in the tree with them. */
MUST_USE int includes_copy(struct snapshot *snapshot, struct error *err);

/*
 * Checks out the submodules that the user has initialised, at any depth, or puts
 * their files back. Lists all gitlinks anew, and appends what is untracked inside
 * to `untracked` unless that is NULL.
 */
MUST_USE int submodules_check_out(struct snapshot *snapshot, struct strvec *untracked,
				  struct error *err);

/* A name for which of them are initialised. */
const char *submodules_key(struct cache_key *key, const struct snapshot *snapshot);

/* Lists the outputs that hold the entry's path. */
MUST_USE int relocate_find(struct snapshot *snapshot, struct error *err);

/* Points those of them that `copied` covers, or all for NULL, at their copy in `folder`, which is
 * the tree/ or home/ of another entry. */
MUST_USE int relocate_copies(const struct snapshot *snapshot, const char *folder,
			     const struct strvec *copied, struct error *err);

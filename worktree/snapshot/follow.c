/* The snapshots of a run's candidates, for those whose changes the set-up would notice. */
#include "lib/file.h"
#include "lib/path.h"
#include "worktree/repo/checkout.h"
#include "worktree/repo/paths.h"
#include "worktree/snapshot/copy.h"
#include "worktree/snapshot/evict.h"
#include "worktree/snapshot/snapshot.h"

/* A snapshot like `base`, but of a family that no other run has. */
static int prepare_own(struct snapshot **out, const struct snapshot *base,
		       const struct following *following, const struct oid *commit,
		       struct error *err)
{
	struct snapshot_spec spec = base->spec;

	spec.base = *commit;
	spec.run = following->run;
	if (snapshot_new(out, base->repo, &spec, err) < 0)
		return -1;
	(*out)->without_hidden = following->without_hidden;
	cache_key_init(&(*out)->family);
	cache_key_add(&(*out)->family, following->run);
	cache_key_add(&(*out)->family, json_compact(base->entry.state));
	cache_key_end(&(*out)->family);
	return 0;
}

static bool has_tree(const struct snapshot *snapshot, const struct oid *tree)
{
	AUTO(error) err = {};
	struct oid own;

	return !repo_tree_of(&own, snapshot->repo, &snapshot->commit, &err) &&
	       oid_equal(&own, tree);
}

/* Takes one that was made for the same tree, if there is one. */
static int take_made(bool *found, struct snapshot *snapshot, struct error *err)
{
	AUTO(strvec) paths = {};
	struct oid tree;

	if (repo_tree_of(&tree, snapshot->repo, &snapshot->spec.base, err) < 0 ||
	    cache_list(&paths, snapshot->cache, CACHE_SNAPSHOT, snapshot->repo, err) < 0)
		return -1;
	*found = false;
	for (size_t i = 0; i < paths.nr && !*found; i++)
		*found = snapshot_take(snapshot, paths.v[i], CACHE_PEEK) &&
			 has_tree(snapshot, &tree) &&
			 snapshot_take(snapshot, paths.v[i], CACHE_SHARED);
	if (!*found)
		return 0;
	snapshot->spec.base = snapshot->commit;
	futimens(snapshot->entry.lock, NULL);
	return 0;
}

static int copy_lists(int from, int to, struct error *err)
{
	AUTO(strvec) names = {};

	if (dir_list(&names, from, ".", err) < 0)
		return -1;
	strvec_for_each(name, &names)
		if (strcmp(name, "tree") != 0 && strcmp(name, "views") != 0 &&
		    copy_entry(from, to, name, err) < 0)
			return -1;
	return 0;
}

static int copy_snapshot(struct snapshot *snapshot, const struct snapshot *from, struct error *err)
{
	AUTO_CLOSE int data = -1, own_data = -1, tree = -1, own_tree = -1;

	snapshot->commit = from->commit;
	snapshot->entry.state = json_copy(from->entry.state);
	json_replace(&snapshot->lessons, from->lessons);
	strvec_extend(&snapshot->outputs, &from->outputs);
	strvec_extend(&snapshot->submodules, &from->submodules);
	if (dir_make(AT_FDCWD, snapshot->tree, 0777, err) < 0 ||
	    folder_open_root(&data, from->entry.data, err) < 0 ||
	    folder_open_root(&own_data, snapshot->entry.data, err) < 0 ||
	    folder_open_root(&tree, from->tree, err) < 0 ||
	    folder_open_root(&own_tree, snapshot->tree, err) < 0 ||
	    copy_lists(data, own_data, err) < 0 || copy_in_parallel(tree, own_tree, err) < 0 ||
	    relocate_copies(from, snapshot->tree, NULL, err) < 0 ||
	    (file_exists(AT_FDCWD, snapshot->home) &&
	     relocate_copies(from, snapshot->home, NULL, err) < 0))
		return -1;
	return checkout_refresh(snapshot->repo, snapshot->tree, snapshot->index, err);
}

/* `changes` lead from `from`. For NULL, only its downloads are used. */
static int make(struct snapshot *snapshot, const struct snapshot *from,
		const struct changes *changes, struct error *err)
{
	AUTO_CLOSE int turn = -1;
	struct cache_key key;
	bool found;

	cache_key_init(&key);
	cache_key_add(&key, snapshot->family.hex);
	cache_key_add(&key, OID_HEX(&snapshot->spec.base));
	if (cache_take_turn(&turn, snapshot->cache, cache_key_end(&key), err) < 0 ||
	    take_made(&found, snapshot, err) < 0)
		return -1;
	if (found)
		return 0;
	if (snapshot_create(snapshot, err) < 0)
		return -1;
	if (!changes)
		return snapshot_conclude(snapshot,
					 home_copy_downloads(from->home, snapshot->home, err) < 0
						 ? -1
						 : snapshot_build(snapshot, err));
	return snapshot_conclude(snapshot,
				 copy_snapshot(snapshot, from, err) < 0
					 ? -1
					 : snapshot_move(snapshot, changes, REDO_ON_TOP, err));
}

static int compare(enum redo *redo, struct changes *changes, struct snapshot *from,
		   const struct oid *to, struct error *err)
{
	changes_release(changes);
	if (changes_list(changes, from->repo, &from->commit, to, err) < 0 ||
	    inputs_judge(redo, from, changes, to, err) < 0)
		return -1;
	if (*redo == REDO_ON_TOP && !snapshot_can_move_by(changes))
		*redo = REDO_ALL;
	return 0;
}

int snapshot_follow(struct snapshot **out, struct snapshot *base, const struct following *following,
		    struct error *err)
{
	AUTO_PTR(snapshot) own = NULL, parents = NULL;
	AUTO(changes) changes = {};
	bool found, of_parent;
	enum redo redo = REDO_NOTHING;

	*out = NULL;
	if (base->spec.setup && compare(&redo, &changes, base, &following->commit, err) < 0)
		return -1;
	if (redo == REDO_NOTHING)
		return 0;
	if (prepare_own(&own, base, following, &following->commit, err) < 0 ||
	    take_made(&found, own, err) < 0)
		return -1;
	if (!found) {
		if (prepare_own(&parents, base, following, &following->parent, err) < 0 ||
		    take_made(&of_parent, parents, err) < 0 ||
		    (of_parent && compare(&redo, &changes, parents, &following->commit, err) < 0))
			return -1;
		if (redo != REDO_NOTHING && make(own, of_parent ? parents : base,
						 redo == REDO_ALL ? NULL : &changes, err) < 0)
			return -1;
	}
	*out = redo == REDO_NOTHING ? steal(parents) : steal(own);
	return 0;
}

void snapshot_forget_run(struct repo *repo, const char *run)
{
	AUTO_FREE char *cache = NULL;
	AUTO(strvec) paths = {};
	AUTO(error) err = {};

	if (cache_folder(&cache, &err) < 0 ||
	    cache_list(&paths, cache, CACHE_SNAPSHOT, repo, &err) < 0)
		return;
	strvec_for_each(path, &paths) {
		AUTO(cache_entry) entry = {};

		if (cache_take(&entry, path, CACHE_PEEK) &&
		    text_equal(json_get_string(entry.state, "run"), run))
			evict_unless_used(path);
	}
	evict_debris(cache, repo);
}

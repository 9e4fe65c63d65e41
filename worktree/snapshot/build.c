/* Filling a snapshot that we hold alone. */
#include "lib/path.h"
#include "worktree/repo/checkout.h"
#include "worktree/repo/index.h"
#include "worktree/repo/paths.h"
#include "worktree/snapshot/snapshot.h"

#define BLOCK_SIZE (4 * KIB)

/* git would look through a link in a tracked folder's place, and find its files unchanged. */
static int take_outputs(struct snapshot *snapshot, const struct strvec *untracked,
			struct error *err)
{
	AUTO_CLOSE int root = folder_open(AT_FDCWD, snapshot->tree);
	unsigned mode;
	struct oid id;

	strvec_release(&snapshot->outputs);
	strvec_for_each(path, untracked) {
		if (repo_find_path(&mode, &id, snapshot->repo, &snapshot->commit, path, err) < 0 ||
		    (mode && path_remove(root, path, err) < 0))
			return -1;
		if (!mode)
			strvec_push(&snapshot->outputs, path);
	}
	return 0;
}

/* Lists the set-up's untracked output, and undoes its changes to tracked files. */
static int settle(struct snapshot *snapshot, bool after_setup, struct error *err)
{
	struct strvec *outputs = &snapshot->outputs;
	AUTO(strvec) untracked = {};

	if (after_setup)
		path_make_accessible(AT_FDCWD, snapshot->tree);
	if ((after_setup && home_settle(snapshot, err) < 0) ||
	    checkout_list_untracked(&untracked, snapshot->repo, snapshot->tree, snapshot->index, "",
				    err) < 0 ||
	    take_outputs(snapshot, &untracked, err) < 0)
		return -1;
	if ((after_setup && checkout_all(snapshot->repo, &snapshot->commit, snapshot->tree,
					 snapshot->index, err) < 0) ||
	    submodules_check_out(snapshot, outputs, err) < 0)
		return -1;
	strvec_sort(outputs);
	if (paths_save(outputs, snapshot->entry.data, "outputs", err) < 0)
		return -1;
	return after_setup ? relocate_find(snapshot, err) : 0;
}

static void add_extents(struct extent *sum, int root, const struct strvec *paths)
{
	strvec_for_each(path, paths) {
		struct extent one = path_measure(root, path);

		sum->bytes += one.bytes;
		sum->files += one.files;
	}
}

/* What the index does not list: outputs, the files of submodules, and our lists of such. */
static struct extent measure_untracked(const struct snapshot *snapshot, int root)
{
	static const char *const lists[] = { "outputs", "included",	  "submodules",
					     "inputs",	"relocated-tree", "relocated-home" };
	AUTO_CLOSE int data = folder_open(AT_FDCWD, snapshot->entry.data);
	struct extent sum = path_measure(data, HOME_FOLDER);

	add_extents(&sum, root, &snapshot->outputs);
	add_extents(&sum, root, &snapshot->submodules);
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		sum.files += file_exists(data, lists[i]);
	return sum;
}

bool snapshot_is_whole(const struct snapshot *snapshot)
{
	AUTO_CLOSE int root = -1;
	AUTO(index) index = {};
	AUTO(error) err = {};
	struct index_cursor entry = {};

	if (!cache_is_due_for_check(snapshot->entry.data))
		return true;
	if (folder_open_root(&root, snapshot->tree, &err) < 0 ||
	    index_open(&index, snapshot->index, &err) < 0)
		return false;
	while (index_next(&entry, &index))
		if (!file_exists(root, entry.path))
			return false;
	if ((int64_t)measure_untracked(snapshot, root).files !=
	    json_get_int(snapshot->entry.state, "untracked", -1))
		return false;
	cache_mark_checked(snapshot->entry.data);
	return true;
}

/* The index knows the size of tracked files, so only the rest is walked. */
static int weigh(json_object *state, const struct snapshot *snapshot, struct error *err)
{
	AUTO(index) index = {};
	AUTO_CLOSE int root = -1;
	struct index_cursor entry = {};
	struct extent sum;

	if (index_open(&index, snapshot->index, err) < 0 ||
	    folder_open_root(&root, snapshot->tree, err) < 0)
		return -1;
	sum = measure_untracked(snapshot, root);
	while (index_next(&entry, &index))
		sum.bytes += roundup(entry.size, BLOCK_SIZE);
	json_set_int(state, "bytes", (int64_t)(sum.bytes + index.size));
	json_set_int(state, "untracked", (int64_t)sum.files);
	return 0;
}

/* `generation` counts the times that untracked files were written. */
static int seal(struct snapshot *snapshot, int64_t generation, struct error *err)
{
	AUTO_FREE char *boot = cache_boot_id();
	json_object *state = cache_new_state(&snapshot->entry, snapshot->repo);
	struct cache_key modules;

	if (paths_save(&snapshot->submodules, snapshot->entry.data, "submodules", err) < 0 ||
	    weigh(state, snapshot, err) < 0)
		return -1;
	json_set_string(state, "boot", boot);
	json_set_string(state, "family", snapshot->family.hex);
	json_set_string(state, "setup", snapshot->setup.hex);
	json_set_string(state, "includes", snapshot->includes.hex);
	json_set_string(state, "submodules", submodules_key(&modules, snapshot));
	json_set_string(state, "commit", OID_HEX(&snapshot->commit));
	json_set_int(state, "sealed", time(NULL));
	json_set_int(state, "generation", generation);
	json_set_string(state, "run", snapshot->spec.run);
	json_share(state, "lessons", snapshot->lessons);
	return cache_save(&snapshot->entry, err);
}

static int remove_outputs(struct snapshot *snapshot, struct error *err)
{
	AUTO_CLOSE int root = folder_open(AT_FDCWD, snapshot->tree);

	strvec_for_each(output, &snapshot->outputs)
		if (path_remove(root, output, err) < 0)
			return -1;
	strvec_release(&snapshot->outputs);
	return 0;
}

/* `on_top` is as for setup_run(). Where that is not to be trusted, it starts again from nothing. */
static int set_up(struct snapshot *snapshot, const struct changes *on_top, struct error *err)
{
	bool trusted = false;

	if (on_top &&
	    (inputs_load(snapshot, err) < 0 || setup_run(&trusted, snapshot, on_top, err) < 0 ||
	     settle(snapshot, true, err) < 0))
		return -1;
	if (!trusted &&
	    (remove_outputs(snapshot, err) < 0 || home_reset(snapshot, err) < 0 ||
	     includes_copy(snapshot, err) < 0 ||
	     (snapshot->included.nr && settle(snapshot, false, err) < 0) ||
	     setup_run(&trusted, snapshot, NULL, err) < 0 || settle(snapshot, true, err) < 0))
		return -1;
	return inputs_save(snapshot, err);
}

static int finish(struct snapshot *snapshot, bool copy_includes, enum redo redo,
		  const struct changes *changes, struct error *err)
{
	int64_t generation = json_get_int(snapshot->entry.state, "generation", 0);

	if (redo != REDO_NOTHING)
		return set_up(snapshot, redo == REDO_ON_TOP ? changes : NULL, err) < 0
			       ? -1
			       : seal(snapshot, generation + 1, err);
	if ((copy_includes && includes_copy(snapshot, err) < 0) ||
	    ((copy_includes || snapshot->outputs.nr) && settle(snapshot, false, err) < 0))
		return -1;
	return seal(snapshot, generation + copy_includes, err);
}

int snapshot_build(struct snapshot *snapshot, struct error *err)
{
	snapshot->commit = snapshot->spec.base;
	cache_mark_checked(snapshot->entry.data);
	if (dir_make(AT_FDCWD, snapshot->tree, 0777, err) < 0 ||
	    checkout_all(snapshot->repo, &snapshot->commit, snapshot->tree, snapshot->index, err) <
		    0 ||
	    checkout_backdate_all(snapshot->tree, snapshot->index, err) < 0 ||
	    submodules_check_out(snapshot, NULL, err) < 0)
		return -1;
	return finish(snapshot, snapshot->included.nr,
		      snapshot->spec.setup ? REDO_ALL : REDO_NOTHING, NULL, err);
}

/* Output in a folder that the base drops is removed too, or the folder would count as output. */
static int apply_changes(struct snapshot *snapshot, const struct changes *changes, bool backdate,
			 struct error *err)
{
	const struct checkout checkout = {
		.repo = snapshot->repo,
		.commit = &snapshot->commit,
		.changes = changes,
		.folder = snapshot->tree,
		.scratch = snapshot->entry.data,
		.outputs = &(struct strvec){},
		.backdate = backdate,
	};
	AUTO(index) index = {};
	AUTO_CLOSE int root = -1;

	if (checkout_changes(&checkout, err) < 0 || index_open(&index, snapshot->index, err) < 0 ||
	    folder_open_root(&root, snapshot->tree, err) < 0)
		return -1;
	return index_write(snapshot->index, &index, changes, root, err);
}

static bool lacks_an_output(const struct snapshot *snapshot)
{
	AUTO_CLOSE int root = folder_open(AT_FDCWD, snapshot->tree);
	struct stat st;

	strvec_for_each(output, &snapshot->outputs)
		if (!path_stat(&st, root, output))
			return true;
	return false;
}

/*
 * Python and others know a source by its size and the second of its writing, so
 * no later version may share that second. The files are dated back where they
 * stay newer than the last output; else the second is waited out.
 */
static bool can_backdate(const struct snapshot *snapshot)
{
	return !snapshot->spec.setup ||
	       json_get_int(snapshot->entry.state, "sealed", INT64_MAX) < time(NULL) - 1;
}

int snapshot_move(struct snapshot *snapshot, const struct changes *changes, enum redo redo,
		  struct error *err)
{
	AUTO_FREE char *views = path_join(snapshot->entry.data, "views");
	bool copy_includes = !text_equal(json_get_string(snapshot->entry.state, "includes"),
					 snapshot->includes.hex);
	bool backdate = redo == REDO_ALL || can_backdate(snapshot);
	time_t written;

	snapshot->commit = snapshot->spec.base;
	if (cache_invalidate(&snapshot->entry, err) < 0 || tree_remove(AT_FDCWD, views, err) < 0 ||
	    (redo == REDO_ALL && remove_outputs(snapshot, err) < 0) ||
	    (changes->nr && apply_changes(snapshot, changes, backdate, err) < 0))
		return -1;
	written = time(NULL);
	copy_includes = copy_includes || lacks_an_output(snapshot);
	if (finish(snapshot, copy_includes, copy_includes && snapshot->spec.setup ? REDO_ALL : redo,
		   changes, err) < 0)
		return -1;
	while (changes->nr && !backdate && time(NULL) == written)
		poll(NULL, 0, 10);
	return 0;
}

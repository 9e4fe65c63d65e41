/*
 * The checkout driver: a real folder, copied from the snapshot once and then
 * kept as a spare. A spare lacks all that its last user touched; "pending" lists
 * those paths, and the next user copies just them again.
 */

#include "lib/clock.h"
#include "lib/path.h"
#include "worktree/snapshot/copy.h"
#include "worktree/snapshot/driver.h"
#include "worktree/snapshot/evict.h"

#define BYTES_COPIED_A_SECOND 200e6

struct trees {
	int original, root;
};

static void trees_release(struct trees *trees)
{
	close_fd(&trees->original);
	close_fd(&trees->root);
}

static int trees_open(struct trees *trees, const struct worktree *worktree, struct error *err)
{
	if (folder_open_root(&trees->original, worktree->original, err) < 0)
		return -1;
	return folder_open_root(&trees->root, worktree->root, err);
}

static char *inventory_path(const struct worktree *worktree)
{
	return path_join(worktree->entry.data, "inventory");
}

/* A spare serves one snapshot, and one choice of hidden paths. */
static const char *spare_key(struct cache_key *key, const struct worktree *worktree)
{
	cache_key_init(key);
	cache_key_add(key, worktree->snapshot->entry.path);
	if (worktree->view.restricted)
		cache_key_add(key, policy_visibility_key(worktree->snapshot->spec.policy));
	return cache_key_end(key);
}

static bool is_spare(const struct cache_entry *entry, const char *key)
{
	return text_equal(json_get_string(entry->state, "spare"), key);
}

static bool take_free_spare(bool *promised, struct worktree *worktree, const char *key)
{
	struct cache_entry *entry = &worktree->entry;
	AUTO(strvec) paths = {};
	AUTO(error) err = {};

	*promised = false;
	if (cache_list(&paths, worktree->snapshot->cache, CACHE_WORKTREE, worktree->repo, &err) < 0)
		return false;
	strvec_for_each(path, &paths) {
		if (!cache_take(entry, path, CACHE_PEEK))
			continue;
		*promised = *promised || cache_release_promised(entry);
		if (is_spare(entry, key) && cache_take(entry, path, CACHE_ALONE) &&
		    is_spare(entry, key))
			return true;
	}
	cache_entry_release(entry);
	return false;
}

/* An evaluator often starts just before its executor's folder is free. Waiting beats copying. */
static bool take_spare(struct worktree *worktree)
{
	double bytes = json_get_number(worktree->snapshot->entry.state, "bytes", 0);
	double deadline = clock_now() + bytes / BYTES_COPIED_A_SECOND;
	struct cache_key key;
	bool promised;

	spare_key(&key, worktree);
	/* Look once more, in case it was released between our two checks. */
	for (int looks = 2; looks; looks -= !promised || clock_now() > deadline) {
		if (take_free_spare(&promised, worktree, key.hex))
			return true;
		poll(NULL, 0, promised);
	}
	return false;
}

/* Adds what changed in the snapshot while the spare lay idle. */
static int list_pending(struct strvec *pending, struct worktree *worktree, struct error *err)
{
	const struct snapshot *snapshot = worktree->snapshot;
	json_object *state = worktree->entry.state;
	AUTO(changes) changes = {};
	struct oid then;

	if (!oid_parse(&then, json_get_string(state, "commit")))
		return error_set(err, "'%s' names no commit", worktree->entry.lock_path);
	if (paths_load(pending, worktree->entry.data, "pending", err) < 0 ||
	    changes_list(&changes, worktree->repo, &then, &snapshot->commit, err) < 0)
		return -1;
	for (size_t i = 0; i < changes.nr; i++)
		strvec_push(pending, changes.v[i].path);
	if (json_get_int(state, "generation", -1) ==
	    json_get_int(snapshot->entry.state, "generation", 0))
		return 0;
	strvec_extend(pending, &snapshot->outputs);
	return paths_load(pending, worktree->entry.data, "outputs", err);
}

/* Adds what a cleaner of old files took while the spare lay idle. */
static int list_lost(struct strvec *pending, struct worktree *worktree, int root, struct error *err)
{
	AUTO(strvec) stirred = {};

	if (!cache_is_due_for_check(worktree->entry.data))
		return 0;
	cache_mark_checked(worktree->entry.data);
	return inventory_compare(pending, &stirred, &worktree->inventory, root, -1, err);
}

static int refill_spare(struct strvec *copied, struct worktree *worktree, struct error *err)
{
	AUTO_FREE char *inventory = inventory_path(worktree);
	AUTO(trees) trees = { -1, -1 };

	if (cache_invalidate(&worktree->entry, err) < 0 || worktree_enter(worktree, err) < 0 ||
	    inventory_load(&worktree->inventory, inventory, err) < 0 ||
	    list_pending(copied, worktree, err) < 0 || trees_open(&trees, worktree, err) < 0 ||
	    list_lost(copied, worktree, trees.root, err) < 0)
		return -1;
	for (size_t i = 0; i < copied->nr; i++)
		if (copy_again(trees.original, trees.root, copied->v[i], err) < 0)
			return -1;
	strvec_sort(copied);
	return relocate_copies(worktree->snapshot, worktree->root, copied, err);
}

static int fill_new(struct strvec *copied, struct worktree *worktree, struct error *err)
{
	AUTO(trees) trees = { -1, -1 };

	worktree->fresh = true;
	strvec_release(copied);
	strvec_push(copied, "");
	inventory_release(&worktree->inventory);
	if (cache_remove(&worktree->entry, err) < 0 || worktree_create_entry(worktree, err) < 0 ||
	    dir_make(AT_FDCWD, worktree->root, 0777, err) < 0 ||
	    trees_open(&trees, worktree, err) < 0 ||
	    copy_in_parallel(trees.original, trees.root, err) < 0)
		return -1;
	cache_mark_checked(worktree->entry.data);
	evict_to_limit(worktree->snapshot);
	return relocate_copies(worktree->snapshot, worktree->root, NULL, err);
}

static int apply_view(struct strvec *altered, struct worktree *worktree, int root,
		      struct error *err)
{
	AUTO(strvec) masked = {};
	AUTO_CLOSE int layer = -1;
	struct stat st;

	if (paths_load(&masked, worktree->view.folder, "masked", err) < 0 ||
	    folder_open_root(&layer, worktree->view.layer, err) < 0)
		return -1;
	strvec_for_each(path, &masked) {
		if (!path_stat(&st, root, path))
			continue;
		strvec_push(altered, path);
		if (path_remove(root, path, err) < 0)
			return -1;
	}
	if (copy_path(layer, root, ".git", err) < 0)
		return -1;
	return worktree->snapshot->gitdir.relocated
		       ? 0
		       : gitdir_write_alternates(root, worktree->lender.store, err);
}

static int save_inventory(const struct worktree *worktree, struct error *err)
{
	AUTO_FREE char *path = inventory_path(worktree);

	return inventory_save(&worktree->inventory, path, err);
}

static int checkout_open(struct worktree *worktree, struct changes *changes, struct error *err)
{
	AUTO(strvec) altered = {};
	AUTO_CLOSE int root = -1;

	if ((!take_spare(worktree) || !error_ignore(refill_spare(&altered, worktree, err), err)) &&
	    fill_new(&altered, worktree, err) < 0)
		return -1;
	if (lender_open(&worktree->lender, worktree->entry.data, err) < 0 ||
	    folder_open_root(&root, worktree->root, err) < 0 ||
	    apply_view(&altered, worktree, root, err) < 0)
		return -1;
	if (!oid_equal(&worktree->commit, &worktree->snapshot->commit) &&
	    worktree_advance(worktree, changes, &worktree->foreign, err) < 0)
		return -1;
	strvec_extend(&altered, &worktree->foreign);
	if (inventory_update(&worktree->inventory, root, &altered, err) < 0 ||
	    (altered.nr && save_inventory(worktree, err) < 0))
		return -1;
	inventory_outwait(&worktree->inventory, worktree->entry.lock);
	return 0;
}

static void checkout_mount(const struct worktree *worktree, struct sandbox_spec *spec)
{
	sandbox_spec_mount(spec, MOUNT_WRITE, worktree->root, worktree->path);
}

static int checkout_scan(struct worktree *worktree, int root, struct error *err)
{
	AUTO_CLOSE int original = folder_open(AT_FDCWD, worktree->original);
	AUTO_FREE char *path = inventory_path(worktree);

	cache_promise_release(&worktree->entry);
	if (!worktree->inventory.nr && inventory_load(&worktree->inventory, path, err) < 0)
		return -1;
	return inventory_compare(&worktree->touched, &worktree->stirred, &worktree->inventory, root,
				 original, err);
}

static int save_spare(struct worktree *worktree, struct error *err)
{
	const struct snapshot *snapshot = worktree->snapshot;
	json_object *state = cache_new_state(&worktree->entry, worktree->repo);
	struct cache_key key;

	if (paths_save(&worktree->touched, worktree->entry.data, "pending", err) < 0 ||
	    paths_save(&snapshot->outputs, worktree->entry.data, "outputs", err) < 0)
		return -1;
	cache_depend_on(state, "snapshot", snapshot->entry.path);
	json_set_string(state, "spare", spare_key(&key, worktree));
	json_set_string(state, "commit", OID_HEX(&snapshot->commit));
	json_share(state, "generation", json_get(snapshot->entry.state, "generation"));
	json_share(state, "bytes", json_get(snapshot->entry.state, "bytes"));
	if (cache_save(&worktree->entry, err) < 0)
		return -1;
	/* While it was in use, it had no weight. */
	if (worktree->fresh)
		evict_to_limit(snapshot);
	return 0;
}

static int checkout_keep(struct worktree *worktree, struct error *err)
{
	AUTO_FREE char *intake = path_join(worktree->entry.data, INTAKE_FOLDER);
	AUTO(trees) trees = { -1, -1 };

	if (cache_invalidate(&worktree->entry, err) < 0 || trees_open(&trees, worktree, err) < 0 ||
	    worktree_scan(worktree, trees.root, err) < 0 ||
	    tree_remove(trees.root, ".git", err) < 0 ||
	    tree_remove(AT_FDCWD, worktree->scratch, err) < 0 ||
	    tree_remove(AT_FDCWD, worktree->lender.store, err) < 0 ||
	    tree_remove(AT_FDCWD, intake, err) < 0)
		return -1;
	/* The next user mends it. Until then, `rm -r` on the cache must work. */
	if (worktree->home)
		path_make_accessible(AT_FDCWD, worktree->home);
	strvec_extend(&worktree->touched, &worktree->foreign);
	strvec_for_each(path, &worktree->touched)
		if (path_remove(trees.root, path, err) < 0)
			return -1;
	strvec_for_each(path, &worktree->stirred)
		if (copy_reset_folder(trees.original, trees.root, path, err) < 0)
			return -1;
	return save_spare(worktree, err);
}

static const struct driver_methods methods = {
	.root = "tree",
	.open = checkout_open,
	.mount = checkout_mount,
	.scan = checkout_scan,
	.keep = checkout_keep,
};

const struct worktree_driver checkout_driver = {
	.name = "checkout",
	.methods = &methods,
};

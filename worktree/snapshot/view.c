#include "worktree/snapshot/view.h"

#include "lib/path.h"
#include "worktree/repo/change.h"
#include "worktree/repo/checkout.h"
#include "worktree/repo/index.h"
#include "worktree/snapshot/copy.h"

static int write_id(const struct view *view, const char *name, const struct oid *id,
		    struct error *err)
{
	AUTO_FREE char *file = path_join(view->folder, name);

	return file_write(AT_FDCWD, file, OID_HEX(id), OID_DIGITS, 0600, err);
}

int view_read_id(struct oid *out, const struct view *view, const char *name, struct error *err)
{
	AUTO_FREE char *file = path_join(view->folder, name);
	AUTO(strbuf) hex = {};

	if (file_read(&hex, AT_FDCWD, file, KIB, err) < 0)
		return -1;
	return oid_parse(out, hex.buf) ? 0 : error_set(err, "'%s' names no object", file);
}

static int write_visible_objects(struct oid *head, const struct view *view,
				 const struct snapshot *snapshot, struct changes *removals,
				 struct error *err)
{
	const struct history history = { .repo = snapshot->repo,
					 .commit = &snapshot->commit,
					 .from = &snapshot->commit,
					 .changes = removals,
					 .store = view->store };
	struct oid tree;

	if (dir_make(AT_FDCWD, view->store, 0777, err) < 0 ||
	    history_write(head, &tree, &history, err) < 0 ||
	    write_id(view, VIEW_TREE, &tree, err) < 0)
		return -1;
	return write_id(view, VIEW_HEAD, head, err);
}

static int write_masks(const struct view *view, const struct snapshot *snapshot,
		       const struct hiding *hiding, struct error *err)
{
	AUTO_CLOSE int layer = -1;

	if (paths_save(&hiding->masked, view->folder, "masked", err) < 0 ||
	    paths_save(&hiding->hidden, view->folder, "hidden", err) < 0 ||
	    folder_open_root(&layer, view->layer, err) < 0)
		return -1;
	for (size_t i = 0; snapshot->spec.driver->layered && i < hiding->masked.nr; i++)
		if (checkout_whiteout(layer, hiding->masked.v[i], err) < 0)
			return -1;
	return 0;
}

static int build_restricted(const struct view *view, const struct snapshot *snapshot,
			    struct error *err)
{
	AUTO(hiding) hiding = {};
	AUTO(changes) removals = {};
	AUTO(strvec) outputs = {};
	AUTO(index) whole = {};
	struct oid head;

	if (hiding_find(&hiding, snapshot, err) < 0 ||
	    write_masks(view, snapshot, &hiding, err) < 0)
		return -1;
	strvec_for_each(path, &hiding.hidden)
		changes_add(&removals, path, 0, NULL);
	strvec_for_each(output, &snapshot->outputs)
		if (!paths_cover(&hiding.masked, output))
			strvec_push(&outputs, output);
	if (write_visible_objects(&head, view, snapshot, &removals, err) < 0 ||
	    gitdir_write(view->layer, &snapshot->gitdir, &head, true, &outputs, err) < 0 ||
	    index_open(&whole, snapshot->index, err) < 0)
		return -1;
	/* Its cached tree would name the hidden folders. */
	whole.without_trees = true;
	return index_write(view->index, &whole, &removals, -1, err);
}

static int build_open(const struct view *view, const struct snapshot *snapshot, struct error *err)
{
	AUTO(index) whole = {};

	if (gitdir_write(view->layer, &snapshot->gitdir, &snapshot->commit, false,
			 &snapshot->outputs, err) < 0)
		return -1;
	if (!link(snapshot->index, view->index))
		return 0;
	if (index_open(&whole, snapshot->index, err) < 0)
		return -1;
	return index_write(view->index, &whole, &(struct changes){}, -1, err);
}

static char *count_files(const struct view *view)
{
	uint64_t files = path_measure(AT_FDCWD, view->folder).files;

	return xasprintf("%ju", (uintmax_t)files);
}

static int build(const struct view *view, const struct snapshot *snapshot, const char *done,
		 struct error *err)
{
	AUTO_FREE char *count = NULL;

	if (tree_remove(AT_FDCWD, view->folder, err) < 0 ||
	    cache_check(&snapshot->entry, err) < 0 ||
	    dir_make(AT_FDCWD, view->layer, 0777, err) < 0 ||
	    (view->store ? build_restricted : build_open)(view, snapshot, err) < 0)
		return -1;
	cache_mark_checked(view->folder);
	if (file_write(AT_FDCWD, done, "", 0, 0600, err) < 0)
		return -1;
	count = count_files(view);
	return file_replace(AT_FDCWD, done, count, strlen(count), 0600, err);
}

static bool is_whole(const struct view *view, const char *done)
{
	AUTO_FREE char *count = NULL;
	AUTO(strbuf) expected = {};
	AUTO(error) err = {};

	if (file_read(&expected, AT_FDCWD, done, KIB, &err) < 0 || !expected.len)
		return false;
	if (!cache_is_due_for_check(view->folder))
		return true;
	count = count_files(view);
	if (strcmp(count, expected.buf) != 0)
		return false;
	cache_mark_checked(view->folder);
	return true;
}

int view_open(struct view *view, const struct snapshot *snapshot, bool restricted,
	      struct error *err)
{
	AUTO_FREE char *done = NULL;
	AUTO_CLOSE int turn = -1;
	struct cache_key key;

	cache_key_init(&key);
	cache_key_add(&key, snapshot->entry.path);
	gitdir_add_to_key(&key, &snapshot->gitdir);
	if (restricted) {
		cache_key_add(&key, policy_visibility_key(snapshot->spec.policy));
		cache_key_add(&key, snapshot->spec.driver->name);
	}
	view->folder = xasprintf("%s/views/%.16s", snapshot->entry.data, cache_key_end(&key));
	view->layer = path_join(view->folder, "layer");
	view->index = path_join(view->layer, ".git/index");
	view->store = restricted ? path_join(view->folder, "objects") : NULL;
	done = path_join(view->folder, "done");
	if (is_whole(view, done))
		return 0;
	if (cache_take_turn(&turn, snapshot->cache, key.hex, err) < 0)
		return -1;
	return is_whole(view, done) ? 0 : build(view, snapshot, done, err);
}

int view_extend(struct oid *head, const struct view *view, struct repo *repo,
		const struct oid *commit, struct changes *changes, const char *folder,
		struct error *err)
{
	struct oid from, tree;
	const struct history history = { repo, commit, &from, changes, folder, view->store };

	if (view_read_id(&from, view, VIEW_TREE, err) < 0)
		return -1;
	return history_write(head, &tree, &history, err);
}

void view_release(struct view *view)
{
	free(view->folder);
	free(view->layer);
	free(view->index);
	free(view->store);
}

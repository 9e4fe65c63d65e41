#include "worktree/snapshot/view.h"

#include "lib/path.h"
#include "worktree/repo/change.h"
#include "worktree/repo/checkout.h"
#include "worktree/repo/index.h"
#include "worktree/snapshot/copy.h"

/* Gives a restricted view its history, and `refs` what a role is shown of that. */
static int write_history(struct strvec *refs, struct view *view, const struct snapshot *snapshot,
			 struct error *err)
{
	AUTO(strvec) history = {};

	if (twins_update(&view->twins, &view->head, refs, snapshot, err) < 0)
		return -1;
	strvec_pushl(&history, view->twins.path, OID_HEX(&view->head), NULL);
	if (paths_save(&history, view->folder, "history", err) < 0)
		return -1;
	return paths_save(refs, view->folder, "refs", err);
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

/* A build cache may hold anything that the set-up has read. */
static int write_home(const struct view *view, struct snapshot *snapshot,
		      const struct hiding *hiding, struct error *err)
{
	AUTO_FREE char *home = path_join(view->folder, HOME_FOLDER);
	const struct footprint *inputs = &snapshot->inputs;
	bool tainted;

	/* While the set-up is yet to run there are no lessons, and its HOME has only downloads. */
	if (!snapshot->lessons || !file_exists(AT_FDCWD, snapshot->home))
		return 0;
	if (inputs_load(snapshot, err) < 0)
		return -1;
	tainted = !inputs->whole || json_get_bool(snapshot->lessons, "used_history", false);
	footprint_for_each(step, inputs)
		tainted |= (step->uses & (USE_READ | USE_MOVED) &&
			    paths_cover(&hiding->masked, step->path)) ||
			   (step->uses & USE_MOVED && paths_any_below(&hiding->masked, step->path));
	return tainted && !snapshot->without_hidden ? home_copy_downloads(snapshot->home, home, err)
						    : 0;
}

static int build_restricted(struct view *view, struct snapshot *snapshot, struct error *err)
{
	AUTO(hiding) hiding = {};
	AUTO(changes) removals = {};
	AUTO(strvec) outputs = {}, refs = {};
	AUTO(index) whole = {};

	if (hiding_find(&hiding, snapshot, err) < 0 ||
	    write_masks(view, snapshot, &hiding, err) < 0 ||
	    write_home(view, snapshot, &hiding, err) < 0)
		return -1;
	strvec_for_each(path, &hiding.hidden)
		changes_add(&removals, path, 0, NULL);
	strvec_for_each(output, &snapshot->outputs)
		if (!paths_cover(&hiding.masked, output))
			strvec_push(&outputs, output);
	changes_sort(&removals);
	if (write_history(&refs, view, snapshot, err) < 0 ||
	    gitdir_write(view->layer, &snapshot->gitdir, &view->head, &refs, &outputs, err) < 0 ||
	    index_open(&whole, snapshot->index, err) < 0)
		return -1;
	/* Its cached tree would name the hidden folders. */
	whole.without_trees = true;
	return index_write(view->index, &whole, &removals, -1, err);
}

static int build_open(struct view *view, struct snapshot *snapshot, struct error *err)
{
	AUTO(index) whole = {};

	if (gitdir_write(view->layer, &snapshot->gitdir, &snapshot->commit, NULL,
			 &snapshot->outputs, err) < 0)
		return -1;
	if (!link(snapshot->index, view->index))
		return 0;
	if (index_open(&whole, snapshot->index, err) < 0)
		return -1;
	return index_write(view->index, &whole, &(struct changes){}, -1, err);
}

static int build(struct view *view, struct snapshot *snapshot, struct error *err)
{
	if (tree_remove(AT_FDCWD, view->folder, err) < 0 ||
	    cache_check(&snapshot->entry, err) < 0 ||
	    dir_make(AT_FDCWD, view->layer, 0777, err) < 0 ||
	    (view->restricted ? build_restricted : build_open)(view, snapshot, err) < 0)
		return -1;
	return cache_count_files(view->folder, err);
}

static bool take_built(struct view *view)
{
	AUTO(strvec) history = {};
	AUTO(error) err = {};

	if (!cache_has_all_files(view->folder))
		return false;
	return !view->restricted ||
	       (!paths_load(&history, view->folder, "history", &err) && history.nr == 2 &&
		twins_take(&view->twins, history.v[0]) && oid_parse(&view->head, history.v[1]));
}

int view_open(struct view *view, struct snapshot *snapshot, bool restricted, struct error *err)
{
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
	view->restricted = restricted;
	view->head = snapshot->commit;

	if (take_built(view))
		return 0;
	if (cache_take_turn(&turn, snapshot->cache, key.hex, err) < 0)
		return -1;
	return take_built(view) ? 0 : build(view, snapshot, err);
}

int view_list_refs(struct strvec *refs, const struct view *view, const struct snapshot *snapshot,
		   struct error *err)
{
	if (view->restricted)
		return paths_load(refs, view->folder, "refs", err);
	strvec_extend(refs, &snapshot->gitdir.refs);
	return 0;
}

int view_translate(struct oid *head, const struct view *view, const struct snapshot *snapshot,
		   const struct oid *commit, const char *store, struct error *err)
{
	AUTO(history) history = { snapshot->repo, snapshot->spec.policy, *commit };

	*head = *commit;
	if (!view->restricted)
		return 0;
	if (twins_load(&history, view->twins.data, err) < 0 ||
	    history_open(&history, store, view->twins.data, err) < 0 ||
	    history_extend_to(&history, commit, err) < 0)
		return -1;
	return history_translate(head, &history, commit, err);
}

void view_release(struct view *view)
{
	free(view->folder);
	free(view->layer);
	free(view->index);
	cache_entry_release(&view->twins);
}

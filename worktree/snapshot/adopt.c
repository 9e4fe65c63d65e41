/* Finding a dead process's worktree again, with all that capture needs to know. */
#include "lib/clock.h"
#include "worktree/snapshot/driver.h"

/* How long a dead run's worker gets to end its sandbox. */
#define SALVAGE_SECONDS 10

int worktree_sign(struct worktree *worktree, const char *owner, struct error *err)
{
	const char *data = worktree->entry.data;
	json_object *state = cache_new_state(&worktree->entry, worktree->repo);

	if (paths_save(&worktree->hidden, data, "hidden", err) < 0 ||
	    paths_save(&worktree->outputs, data, "outputs", err) < 0 ||
	    paths_save(&worktree->submodules, data, "submodules", err) < 0)
		return -1;
	json_set_string(state, "owner", owner);
	json_set_string(state, "driver", worktree->driver->name);
	json_set_string(state, "commit", OID_HEX(&worktree->commit));
	json_set_string(state, "original", worktree->original);
	json_set_string(state, "branch", worktree->branch);
	json_set_string(state, "twins", worktree->view.twins.data);
	return cache_save(&worktree->entry, err);
}

static bool is_owned_by(struct cache_entry *entry, const char *path, const char *owner)
{
	return cache_take(entry, path, CACHE_PEEK) &&
	       text_equal(json_get_string(entry->state, "owner"), owner);
}

/* Leaves `entry` empty if its user removes it while we wait. */
static int take_when_free(struct cache_entry *entry, const char *path, const char *owner,
			  struct error *err)
{
	double deadline = clock_now() + SALVAGE_SECONDS;

	while (is_owned_by(entry, path, owner)) {
		if (cache_take(entry, path, CACHE_ALONE) &&
		    text_equal(json_get_string(entry->state, "owner"), owner))
			return 0;
		if (clock_now() > deadline)
			return error_set(err, "the worktree of %s is still in use", owner);
		poll(NULL, 0, 10);
	}
	cache_entry_release(entry);
	return 0;
}

static int load_salvaged(struct worktree *worktree, struct error *err)
{
	json_object *state = worktree->entry.state;
	const char *data = worktree->entry.data;

	worktree->driver = worktree_find_driver(json_get_string(state, "driver"));
	if (!worktree->driver)
		return error_set(err, "'%s' names no driver", worktree->entry.lock_path);
	worktree->original = xstrdup(json_get_text(state, "original"));
	worktree->branch = xstrdup_or_null(json_get_string(state, "branch"));
	worktree->twins = xstrdup_or_null(json_get_string(state, "twins"));
	if (!oid_parse(&worktree->commit, json_get_string(state, "commit")))
		return error_set(err, "'%s' names no commit", worktree->entry.lock_path);
	if (paths_load(&worktree->hidden, data, "hidden", err) < 0 ||
	    paths_load(&worktree->outputs, data, "outputs", err) < 0 ||
	    paths_load(&worktree->submodules, data, "submodules", err) < 0)
		return -1;
	return worktree_enter(worktree, err);
}

int worktree_adopt(struct worktree **out, struct repo *repo, const char *owner, struct error *err)
{
	AUTO_PTR(worktree) worktree = xcalloc(1, sizeof(*worktree));
	AUTO_FREE char *cache = NULL;
	AUTO(strvec) paths = {};

	*out = NULL;
	worktree->repo = repo;
	worktree->owned = true;
	if (cache_folder(&cache, err) < 0 ||
	    cache_list(&paths, cache, CACHE_WORKTREE, repo, err) < 0)
		return -1;
	for (size_t i = 0; i < paths.nr && !worktree->entry.path; i++)
		if (take_when_free(&worktree->entry, paths.v[i], owner, err) < 0)
			return -1;
	if (!worktree->entry.path)
		return 0;
	if (load_salvaged(worktree, err) < 0)
		return -1;
	*out = steal(worktree);
	return 0;
}

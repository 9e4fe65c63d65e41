/* Submodules in a snapshot: plain files, from the user's clone of each or from a node's copy. */
#include "lib/path.h"
#include "worktree/repo/checkout.h"
#include "worktree/repo/index.h"
#include "worktree/repo/paths.h"
#include "worktree/snapshot/snapshot.h"

char *worktree_find_submodule(const struct repo *repo, const char *path)
{
	AUTO_FREE char *dotgit = repo->top ? xasprintf("%s/%s/.git", repo->top, path) : NULL;

	return dotgit && file_exists(AT_FDCWD, dotgit) ? path_parent(dotgit) : NULL;
}

/* The repository that has the submodule's files, or NULL. */
static char *find_source(const struct snapshot *snapshot, const char *path,
			 const struct oid *commit)
{
	if (snapshot->spec.modules && strvec_has(snapshot->spec.modules, OID_HEX(commit)))
		return xstrdup(snapshot->repo->git_dir);
	return worktree_find_submodule(snapshot->repo, path);
}

const char *submodules_key(struct cache_key *key, const struct snapshot *snapshot)
{
	cache_key_init(key);
	strvec_for_each(path, &snapshot->submodules) {
		AUTO_FREE char *clone = worktree_find_submodule(snapshot->repo, path);

		if (clone)
			cache_key_add(key, path);
	}
	if (snapshot->spec.modules)
		strvec_for_each(commit, snapshot->spec.modules)
			cache_key_add(key, commit);
	return cache_key_end(key);
}

static int check_out_below(struct snapshot *snapshot, const char *index_path, const char *prefix,
			   struct strvec *untracked, struct error *err);

static int check_out_one(struct snapshot *snapshot, const char *path, const char *source,
			 const struct oid *commit, struct strvec *untracked, struct error *err)
{
	AUTO_FREE char *folder = path_join(snapshot->tree, path);
	AUTO_FREE char *modules = path_join(snapshot->entry.data, "modules");
	AUTO_FREE char *index = xasprintf("%s/%zu", modules, snapshot->submodules.nr);
	AUTO_PTR(repo) repo = NULL;

	if (dir_make(AT_FDCWD, modules, 0700, err) < 0 || repo_open(&repo, source, err) < 0)
		return error_prefix(err, "submodule '%s' (try 'git submodule update')", path);
	repo->module = *commit;
	if (checkout_all(repo, commit, folder, index, err) < 0)
		return error_prefix(err, "submodule '%s' (try 'git submodule update')", path);
	if (untracked && checkout_list_untracked(untracked, repo, folder, index, path, err) < 0)
		return -1;
	return check_out_below(snapshot, index, path, untracked, err);
}

/* What a set-up put in place of a submodule that the user lacks is output like any other. */
static int list_strangers(struct strvec *untracked, const struct snapshot *snapshot,
			  const char *path, struct error *err)
{
	AUTO_FREE char *folder = path_join(snapshot->tree, path);
	AUTO(strvec) names = {};

	if (dir_list(&names, AT_FDCWD, folder, err) < 0)
		return -1;
	strvec_for_each(name, &names)
		strvec_push_owned(untracked, path_join(path, name));
	return 0;
}

static bool is_behind_link(const struct snapshot *snapshot, const char *path)
{
	AUTO_FREE char *folder = path_join(snapshot->tree, path), *real = realpath(folder, NULL);

	return !real || strcmp(real, folder) != 0;
}

static int check_out_below(struct snapshot *snapshot, const char *index_path, const char *prefix,
			   struct strvec *untracked, struct error *err)
{
	AUTO(index) index = {};
	struct index_cursor entry = {};

	if (index_open(&index, index_path, err) < 0)
		return -1;
	while (index_next(&entry, &index)) {
		AUTO_FREE char *path = NULL, *source = NULL;

		if (entry.mode != MODE_SUBMODULE)
			continue;
		path = path_join(prefix, entry.path);
		strvec_push(&snapshot->submodules, path);
		if (is_behind_link(snapshot, path))
			return error_set(err, "the set-up replaced the submodule '%s'", path);
		source = find_source(snapshot, path, &entry.id);
		if (source ? check_out_one(snapshot, path, source, &entry.id, untracked, err)
			   : untracked && list_strangers(untracked, snapshot, path, err))
			return -1;
	}
	return 0;
}

int submodules_check_out(struct snapshot *snapshot, struct strvec *untracked, struct error *err)
{
	strvec_release(&snapshot->submodules);
	if (check_out_below(snapshot, snapshot->index, "", untracked, err) < 0)
		return -1;
	strvec_sort(&snapshot->submodules);
	return 0;
}

/*
 * The HOME that a set-up leaves. It is part of the snapshot, and every role starts with it.
 * Its download caches outlast a set-up that runs from nothing.
 */
#include <fnmatch.h>

#include "lib/file.h"
#include "lib/path.h"
#include "worktree/repo/paths.h"
#include "worktree/snapshot/copy.h"
#include "worktree/snapshot/driver.h"

/* These hold what came from a registry, by name and version or by content. */
static const char *const downloads[] = {
	".npm/_cacache",
	".npm/_npx",
	".cache/node/corepack",
	".cache/yarn",
	".yarn/berry/cache",
	".local/share/pnpm/store",
	".cache/pnpm",
	".bun/install/cache",
	".cache/ms-playwright",
	".cache/puppeteer",
	".cache/Cypress",
	".cache/node-gyp",
	".cache/pip",
	".cache/uv",
	".local/share/uv/python",
	".cache/pypoetry/cache",
	".cache/pypoetry/artifacts",
	".cache/pre-commit",
	".cargo/registry",
	".cargo/git",
	"go/pkg/mod",
	"go/pkg/sumdb",
	".m2/repository",
	".m2/wrapper",
	".gradle/wrapper",
	".gradle/caches/modules-2",
};

/* Maven has this file beside what a project has installed itself. */
#define MAVEN_LOCAL "maven-metadata-local.xml"

static void note_own_build(const char *path, UNUSED const struct stat *st, void *folders)
{
	if (!strcmp(path_name(path), MAVEN_LOCAL) ||
	    !fnmatch(".cache/uv/sdists-v*/path/*", path, FNM_PATHNAME) ||
	    !fnmatch(".cache/uv/sdists-v*/editable/*", path, FNM_PATHNAME))
		strvec_push_owned(folders, path_parent(path));
}

static int remove_own_builds(int home, struct error *err)
{
	AUTO(strvec) folders = {};

	path_walk(home, ".m2", note_own_build, &folders);
	path_walk(home, ".cache/uv", note_own_build, &folders);
	strvec_for_each(folder, &folders)
		if (path_remove(home, folder, err) < 0)
			return -1;
	return 0;
}

static int move_path(int from_root, int to_root, const char *path, struct error *err)
{
	AUTO_CLOSE int from = folder_open_parent(from_root, path, false);
	AUTO_CLOSE int to = folder_open_parent(to_root, path, true);

	if (renameat(from, path_name(path), to, path_name(path)) < 0)
		return error_errno(err, "cannot keep '~/%s'", path);
	return 0;
}

static int pass_downloads(const char *from_folder, const char *to_folder,
			  int (*pass)(int, int, const char *, struct error *), struct error *err)
{
	AUTO_CLOSE int from = folder_open(AT_FDCWD, from_folder), to = -1;
	struct stat st;

	if (dir_make(AT_FDCWD, to_folder, 0700, err) < 0 ||
	    folder_open_root(&to, to_folder, err) < 0)
		return -1;
	for (size_t i = 0; from >= 0 && i < ARRAY_SIZE(downloads); i++)
		if (path_stat(&st, from, downloads[i]) && S_ISDIR(st.st_mode) &&
		    pass(from, to, downloads[i], err) < 0)
			return -1;
	return remove_own_builds(to, err);
}

int home_copy_downloads(const char *from, const char *to, struct error *err)
{
	return pass_downloads(from, to, copy_path, err);
}

int home_reset(struct snapshot *snapshot, struct error *err)
{
	AUTO_FREE char *old = xasprintf("%s.old", snapshot->home);

	if (rename(snapshot->home, old) < 0 && errno != ENOENT)
		return error_errno(err, "cannot rename '%s'", snapshot->home);
	return pass_downloads(old, snapshot->home, move_path, err) < 0
		       ? -1
		       : tree_remove(AT_FDCWD, old, err);
}

static void note_file(UNUSED const char *path, const struct stat *st, void *found)
{
	*(bool *)found |= !S_ISDIR(st->st_mode);
}

int home_settle(struct snapshot *snapshot, struct error *err)
{
	bool has_files = false;

	path_make_accessible(AT_FDCWD, snapshot->home);
	path_walk(AT_FDCWD, snapshot->home, note_file, &has_files);
	return has_files ? 0 : tree_remove(AT_FDCWD, snapshot->home, err);
}

/* A copy of the snapshot's HOME, in a worktree's cache entry. */
struct mirror {
	const struct snapshot *snapshot;
	const char *source, *folder;
	int from, to;
	struct inventory inventory;
	struct strvec copied;
};

static void mirror_release(struct mirror *mirror)
{
	close_fd(&mirror->from);
	close_fd(&mirror->to);
	inventory_release(&mirror->inventory);
	strvec_release(&mirror->copied);
}

/* Undoes what the last role did to it. */
static int mend(struct mirror *mirror, const char *inventory, struct error *err)
{
	AUTO(strvec) stirred = {};

	file_try_mode(AT_FDCWD, mirror->folder, S_IRWXU);
	if (inventory_load(&mirror->inventory, inventory, err) < 0 ||
	    folder_open_root(&mirror->to, mirror->folder, err) < 0 ||
	    tree_remove(mirror->to, ".git", err) < 0 ||
	    inventory_compare(&mirror->copied, &stirred, &mirror->inventory, mirror->to,
			      mirror->from, err) < 0)
		return -1;
	for (size_t i = 0; i < mirror->copied.nr; i++)
		if (copy_again(mirror->from, mirror->to, mirror->copied.v[i], err) < 0)
			return -1;
	strvec_for_each(path, &stirred)
		if (copy_reset_folder(mirror->from, mirror->to, path, err) < 0)
			return -1;
	strvec_sort(&mirror->copied);
	return relocate_copies(mirror->snapshot, mirror->folder, &mirror->copied, err);
}

static int fill(struct mirror *mirror, struct error *err)
{
	close_fd(&mirror->to);
	inventory_release(&mirror->inventory);
	strvec_release(&mirror->copied);
	strvec_push(&mirror->copied, "");
	if (tree_remove(AT_FDCWD, mirror->folder, err) < 0 ||
	    dir_make(AT_FDCWD, mirror->folder, 0700, err) < 0 ||
	    folder_open_root(&mirror->to, mirror->folder, err) < 0 ||
	    copy_in_parallel(mirror->from, mirror->to, err) < 0)
		return -1;
	return relocate_copies(mirror->snapshot, mirror->folder, NULL, err);
}

/* A spare worktree keeps its copy. The inventory's folder is named for what that is a copy of. */
static int lend_copy(struct worktree *worktree, const char *source, struct error *err)
{
	const struct snapshot *snapshot = worktree->snapshot;
	AUTO(mirror) mirror = { snapshot, source, worktree->home, -1, -1 };
	AUTO_FREE char *lists = path_join(worktree->entry.data, "home-inventory"),
		       *inventory = NULL;
	struct cache_key key;

	cache_key_init(&key);
	cache_key_add(&key, source);
	cache_key_add(&key, json_compact(json_get(snapshot->entry.state, "generation")));
	inventory = path_join(lists, cache_key_end(&key));
	if (folder_open_root(&mirror.from, source, err) < 0 ||
	    (!error_ignore(mend(&mirror, inventory, err), err) &&
	     (tree_remove(AT_FDCWD, lists, err) < 0 || dir_make(AT_FDCWD, lists, 0700, err) < 0 ||
	      fill(&mirror, err) < 0)) ||
	    inventory_update(&mirror.inventory, mirror.to, &mirror.copied, err) < 0 ||
	    (mirror.copied.nr && inventory_save(&mirror.inventory, inventory, err) < 0))
		return -1;
	inventory_outwait(&mirror.inventory, worktree->entry.lock);
	return 0;
}

int home_lend(struct worktree *worktree, struct error *err)
{
	const struct snapshot *snapshot = worktree->snapshot;
	AUTO_FREE char *source = NULL;

	if (!snapshot->spec.setup || !file_exists(AT_FDCWD, snapshot->home))
		return 0;
	source = path_join(worktree->view.folder, HOME_FOLDER);
	if (!file_exists(AT_FDCWD, source))
		text_replace(&source, snapshot->home);
	worktree->home = worktree->driver->layered ? xstrdup(source)
						   : path_join(worktree->entry.data, HOME_FOLDER);
	return worktree->driver->layered ? 0 : lend_copy(worktree, source, err);
}

void worktree_mount_home(const struct worktree *worktree, struct sandbox_spec *spec)
{
	if (worktree->home)
		sandbox_spec_use_home(spec, worktree->home, worktree->driver->layered);
}

/* The overlay driver: the snapshot is a lower layer, and the upper one lists the changes. */
#include <sys/xattr.h>

#include "lib/path.h"
#include "worktree/snapshot/driver.h"

static int overlay_open(struct worktree *worktree, struct changes *changes, struct error *err)
{
	AUTO_FREE char *work = NULL;

	if (worktree_create_entry(worktree, err) < 0 ||
	    lender_open(&worktree->lender, worktree->entry.data, err) < 0)
		return -1;
	work = path_join(worktree->entry.data, "work");
	if ((worktree->owned || worktree->inspected) &&
	    (dir_make(AT_FDCWD, worktree->root, 0777, err) < 0 ||
	     dir_make(AT_FDCWD, work, 0700, err) < 0))
		return -1;
	if (oid_equal(&worktree->commit, &worktree->snapshot->commit))
		return 0;
	worktree->layer = path_join(worktree->entry.data, "layer");
	if (dir_make(AT_FDCWD, worktree->layer, 0777, err) < 0)
		return -1;
	return worktree_advance(worktree, changes, NULL, err);
}

static void overlay_mount(const struct worktree *worktree, struct sandbox_spec *spec)
{
	struct sandbox_mount *mount = sandbox_spec_mount(spec, MOUNT_OVERLAY, NULL, worktree->path);

	strvec_pushl(&mount->lowers, worktree->snapshot->tree, worktree->view.layer,
		     worktree->layer, NULL);
	if (!worktree->owned && !worktree->inspected)
		return;
	mount->upper = xstrdup(worktree->root);
	mount->work = path_join(worktree->entry.data, "work");
}

/* An opaque folder was made anew, and shows nothing of the layers below. */
static bool is_opaque(int fd)
{
	char value;

	return fgetxattr(fd, "user.overlay.opaque", &value, 1) == 1 && value == 'y';
}

static bool is_submodules_folder(const struct worktree *worktree, const char *path)
{
	AUTO_CLOSE int original = -1;
	struct stat st;

	if (!paths_cover(&worktree->submodules, path) || paths_have(&worktree->outputs, path))
		return false;
	original = folder_open(AT_FDCWD, worktree->original);
	return paths_have(&worktree->submodules, path) ||
	       (path_stat(&st, original, path) && S_ISDIR(st.st_mode));
}

static int is_tracked_folder(bool *out, struct worktree *worktree, const char *path, int depth,
			     struct error *err)
{
	unsigned mode;
	struct oid id;

	if (repo_find_path(&mode, &id, worktree->repo, &worktree->commit, path, err) < 0)
		return -1;
	*out = depth < DEPTH_MAX && (S_ISDIR(mode) || is_submodules_folder(worktree, path));
	return 0;
}

static int scan_folder(struct worktree *worktree, int dir, const char *folder, int depth,
		       struct error *err)
{
	AUTO(strvec) names = {};

	if (dir_list(&names, dir, ".", err) < 0)
		return error_prefix(err, "'%s'", folder);
	strvec_for_each(name, &names) {
		AUTO_FREE char *path = path_join(folder, name);
		AUTO_CLOSE int fd = -1;
		bool tracked = false;
		struct stat st;

		if (!strcmp(path, ".git"))
			continue;
		if (!fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) && S_ISDIR(st.st_mode) &&
		    is_tracked_folder(&tracked, worktree, path, depth, err) < 0)
			return -1;
		if (!tracked || is_opaque(fd = folder_open_forcibly(dir, name, &st)))
			strvec_push(&worktree->touched, path);
		else if (scan_folder(worktree, fd, path, depth + 1, err) < 0)
			return -1;
	}
	return 0;
}

static int overlay_scan(struct worktree *worktree, int root, struct error *err)
{
	return scan_folder(worktree, root, "", 0, err);
}

static const struct driver_methods methods = {
	.root = "upper",
	.open = overlay_open,
	.mount = overlay_mount,
	.scan = overlay_scan,
};

const struct worktree_driver overlay_driver = {
	.name = "overlay",
	.layered = true,
	.methods = &methods,
};

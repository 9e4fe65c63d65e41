/*
 * Where a sandbox cannot mount a worktree at the path that the set-up saw, the
 * set-up's output must learn the new one, or a virtual environment would run the
 * snapshot's code and not the candidate's. The two paths have one length, so
 * binary files take no harm.
 */
#include "lib/path.h"
#include "worktree/repo/paths.h"
#include "worktree/snapshot/snapshot.h"

#define FILE_MAX (1024 * MIB)

static char *find_path(const struct strbuf *content, const char *from, const char *path)
{
	return content->len ? memmem(from, content->buf + content->len - from, path, strlen(path))
			    : NULL;
}

static int search(struct strvec *found, int dir, struct strbuf *path, const char *tree,
		  struct error *err)
{
	const char *name = path_name(path->buf);
	AUTO(strbuf) content = {};
	AUTO(strvec) names = {};
	AUTO_CLOSE int fd = -1;
	struct stat st;

	if (fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return error_errno(err, "cannot read '%s'", path->buf);
	if ((S_ISREG(st.st_mode) || S_ISLNK(st.st_mode)) && (size_t)st.st_size <= FILE_MAX &&
	    path_read(&content, dir, name, st.st_mode, FILE_MAX, err) < 0)
		return -1;
	if (find_path(&content, content.buf, tree))
		strvec_push(found, path->buf);
	if (S_ISDIR(st.st_mode) && dir_list(&names, fd = folder_open(dir, name), ".", err) < 0)
		return error_prefix(err, "'%s'", path->buf);
	strvec_for_each(child, &names) {
		size_t len = path_push(path, child);

		if (search(found, fd, path, tree, err) < 0)
			return -1;
		strbuf_setlen(path, len);
	}
	return 0;
}

static char *list_name(const char *folder)
{
	return xasprintf("relocated-%s", path_name(folder));
}

static int search_folder(const struct snapshot *snapshot, const char *folder,
			 const struct strvec *paths, struct error *err)
{
	AUTO_FREE char *list = list_name(folder);
	AUTO_CLOSE int root = folder_open(AT_FDCWD, folder);
	AUTO(strvec) found = {};

	strvec_for_each(top, paths) {
		AUTO_CLOSE int parent = folder_open_parent(root, top, false);
		AUTO(strbuf) path = {};

		strbuf_addstr(&path, top);
		if (search(&found, parent, &path, snapshot->entry.data, err) < 0)
			return -1;
	}
	return paths_save(&found, snapshot->entry.data, list, err);
}

int relocate_find(struct snapshot *snapshot, struct error *err)
{
	AUTO(strvec) in_home = {};

	if (snapshot->spec.backend->provides.relocation)
		return 0;
	if ((file_exists(AT_FDCWD, snapshot->home) &&
	     dir_list(&in_home, AT_FDCWD, snapshot->home, err) < 0) ||
	    search_folder(snapshot, snapshot->home, &in_home, err) < 0)
		return -1;
	return search_folder(snapshot, snapshot->tree, &snapshot->outputs, err);
}

/* The times of the file and its folder stay, so that no build tool takes them for new. */
static int rewrite(int dir, const char *name, const char *old, const char *new, struct error *err)
{
	AUTO(strbuf) content = {};
	struct stat st, folder;

	if (fstat(dir, &folder) < 0 || fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) < 0 ||
	    S_ISDIR(st.st_mode))
		return 0;
	if (path_read(&content, dir, name, st.st_mode, FILE_MAX, err) < 0 ||
	    tree_remove(dir, name, err) < 0)
		return -1;
	for (char *at = content.buf; (at = find_path(&content, at, old)); at += strlen(old))
		memmove(at, new, strlen(old));
	if (S_ISLNK(st.st_mode) && symlinkat(strbuf_str(&content), dir, name) < 0)
		return error_errno(err, "cannot make the link '%s'", name);
	if (S_ISREG(st.st_mode) &&
	    file_write(dir, name, content.buf, content.len, st.st_mode & ACCESSPERMS, err) < 0)
		return -1;
	utimensat(dir, name, (struct timespec[]){ st.st_atim, st.st_mtim }, AT_SYMLINK_NOFOLLOW);
	futimens(dir, (struct timespec[]){ folder.st_atim, folder.st_mtim });
	return 0;
}

int relocate_copies(const struct snapshot *snapshot, const char *folder,
		    const struct strvec *copied, struct error *err)
{
	AUTO_FREE char *list = list_name(folder), *entry = path_parent(folder);
	AUTO(strvec) paths = {};
	AUTO_CLOSE int root = -1;

	if (paths_load(&paths, snapshot->entry.data, list, err) < 0 ||
	    folder_open_root(&root, folder, err) < 0)
		return -1;
	strvec_for_each(path, &paths) {
		AUTO_CLOSE int parent = -1;

		if (copied && !paths_cover(copied, path))
			continue;
		parent = folder_open_parent(root, path, false);
		if (rewrite(parent, path_name(path), snapshot->entry.data, entry, err) < 0)
			return -1;
	}
	return 0;
}

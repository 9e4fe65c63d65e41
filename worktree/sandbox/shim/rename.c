/*
 * An unprivileged overlay refuses, with EXDEV, to rename a folder that comes
 * from a lower layer. So every rename waits here while such a folder is
 * rebuilt in the upper layer, and then goes on unchanged. The shim has no
 * access that the caller lacks, so nothing depends on the paths staying put.
 * A process that has such a folder open is left with the emptied original.
 */
#include <linux/magic.h>
#include <seccomp.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "lib/file.h"
#include "lib/path.h"
#include "worktree/sandbox/shim/shim.h"

#define SPARE_NAME ".git-agent-rename"
#define DEPTH_MAX 256

static int own_rename(int from_dir, const char *from, int to_dir, const char *to)
{
	return (int)syscall(SYS_renameat2, (long)from_dir, from, (long)to_dir, to,
			    (long)RENAME_NOREPLACE, (long)FILTER_OWN_RENAME);
}

static int open_folder(int dir, const char *name)
{
	return openat(dir, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static int move(int from_dir, const char *from, int to_dir, const char *to, int depth);

static int move_entries(int from, int to, int depth)
{
	AUTO(strvec) names = {};
	struct error err = {};

	if (!error_ignore(dir_list(&names, from, ".", &err), &err))
		return -1;
	strvec_for_each(name, &names)
		if (move(from, name, to, name, depth + 1) < 0)
			return -1;
	return 0;
}

/* Where it fails, what was moved is put back. */
static int rebuild(int from_dir, const char *from, int to_dir, const char *to, int depth)
{
	AUTO_CLOSE int old = open_folder(from_dir, from), new = -1;
	struct stat st;
	int result;

	if (old < 0 || fstat(old, &st) < 0 || mkdirat(to_dir, to, 0700) < 0)
		return -1;
	new = open_folder(to_dir, to);
	file_try_mode(from_dir, from, st.st_mode | S_IRWXU);
	result = move_entries(old, new, depth) < 0 ? -1 : unlinkat(from_dir, from, AT_REMOVEDIR);
	if (result < 0) {
		move_entries(new, old, depth);
		unlinkat(to_dir, to, AT_REMOVEDIR);
		file_try_mode(from_dir, from, st.st_mode);
		return -1;
	}
	file_try_mode(to_dir, to, st.st_mode);
	utimensat(to_dir, to, (struct timespec[]){ st.st_atim, st.st_mtim }, 0);
	return 0;
}

/* Moving a folder to another parent also takes the right to write it, hence EACCES. */
static int move(int from_dir, const char *from, int to_dir, const char *to, int depth)
{
	if (!own_rename(from_dir, from, to_dir, to))
		return 0;
	if ((errno != EXDEV && errno != EACCES) || depth > DEPTH_MAX)
		return -1;
	return rebuild(from_dir, from, to_dir, to, depth);
}

static void make_movable(const char *path)
{
	AUTO_FREE char *parent = path_parent(path);
	const char *name = strrchr(path, '/') + 1;
	AUTO_CLOSE int dir = -1;
	struct statfs fs;
	struct stat st;

	if (lstat(path, &st) < 0 || !S_ISDIR(st.st_mode))
		return;
	dir = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (dir >= 0 && !fstatfs(dir, &fs) && fs.f_type == OVERLAYFS_SUPER_MAGIC &&
	    !move(dir, name, dir, SPARE_NAME, 0))
		own_rename(dir, SPARE_NAME, dir, name);
}

static void prepare_argument(const struct seccomp_notif *call, int folder_at, int name_at)
{
	AUTO_FREE char *path = call_path(call, folder_at, name_at);

	if (path && !ends_with(path, "/"))
		make_movable(path);
}

void rename_prepare(const struct seccomp_notif *call, const char *name)
{
	if (!strcmp(name, "rename"))
		prepare_argument(call, -1, 0);
	else if (starts_with(name, "renameat"))
		prepare_argument(call, 0, 1);
	if (!strcmp(name, "renameat2") && (call->data.args[4] & RENAME_EXCHANGE))
		prepare_argument(call, 2, 3);
}

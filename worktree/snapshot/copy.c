#include "worktree/snapshot/copy.h"

#include <linux/fs.h>
#include <sys/sendfile.h>
#include <sys/xattr.h>

#include "lib/parallel.h"

#define THREADS_MAX 8

/* Every thread walks all the folders, and copies the files of every `shares`th one. */
struct copy {
	size_t share, shares, folders;
	bool no_reflinks;
	int from, to;
	struct error *err;
};

static bool copy_bytes(struct copy *copy, int in, int out, off_t size)
{
	ssize_t sent = 1;

	if (!size || (!copy->no_reflinks && !ioctl(out, FICLONE, in)))
		return true;
	copy->no_reflinks = true;
	while (size > 0 && (sent = sendfile(out, in, NULL, MIN(size, INT_MAX))) > 0)
		size -= sent;
	return sent >= 0;
}

static bool copy_file(struct copy *copy, int from, int to, const char *name, const struct stat *st)
{
	AUTO_CLOSE int in = openat(from, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	AUTO_CLOSE int out = in < 0 ? -1
				    : openat(to, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
					     st->st_mode & ACCESSPERMS);

	return out >= 0 && copy_bytes(copy, in, out, st->st_size) &&
	       !futimens(out, (struct timespec[]){ st->st_atim, st->st_mtim }) &&
	       !close(steal_fd(&out));
}

static bool copy_link(int from, int to, const char *name, const struct stat *st)
{
	char target[PATH_MAX + 1] = {};

	return readlinkat(from, name, target, PATH_MAX) >= 0 && !symlinkat(target, to, name) &&
	       !utimensat(to, name, (struct timespec[]){ st->st_atim, st->st_mtim },
			  AT_SYMLINK_NOFOLLOW);
}

static void copy_folder_attributes(int from, int to)
{
	struct stat st;

	if (fstat(from, &st) < 0)
		return;
	fchmod(to, (st.st_mode & ALLPERMS) | S_IRWXU);
	futimens(to, (struct timespec[]){ st.st_atim, st.st_mtim });
}

static int copy_folder(struct copy *copy, int from, int to);

static int copy_one(struct copy *copy, int from, int to, const char *name, bool files_too)
{
	AUTO_CLOSE int source = -1, target = -1;
	struct stat st;
	bool copied = !fstatat(from, name, &st, AT_SYMLINK_NOFOLLOW);

	if (copied && S_ISDIR(st.st_mode)) {
		if ((!mkdirat(to, name, 0700) || errno == EEXIST) &&
		    (source = folder_open(from, name)) >= 0 &&
		    (target = folder_open(to, name)) >= 0)
			return copy_folder(copy, source, target);
		copied = false;
	} else if (copied && files_too && S_ISREG(st.st_mode)) {
		copied = copy_file(copy, from, to, name, &st);
	} else if (copied && files_too && S_ISLNK(st.st_mode)) {
		copied = copy_link(from, to, name, &st);
	}
	return copied ? 0 : error_errno(copy->err, "cannot copy '%s'", name);
}

static int copy_folder(struct copy *copy, int from, int to)
{
	bool ours = copy->folders++ % copy->shares == copy->share;
	AUTO(strvec) names = {};

	if (dir_list(&names, from, ".", copy->err) < 0)
		return -1;
	strvec_for_each(name, &names)
		if (copy_one(copy, from, to, name, ours) < 0)
			return -1;
	if (ours)
		copy_folder_attributes(from, to);
	return 0;
}

int copy_entry(int from, int to, const char *name, struct error *err)
{
	return copy_one(&(struct copy){ .shares = 1, .err = err }, from, to, name, true);
}

int copy_path(int from_root, int to_root, const char *path, struct error *err)
{
	AUTO_CLOSE int from = folder_open_parent(from_root, path, false);
	AUTO_CLOSE int to = from < 0 ? -1 : folder_open_parent(to_root, path, true);

	if (to < 0)
		return error_errno(err, "cannot copy '%s'", path);
	if (tree_remove(to, path_name(path), err) < 0)
		return -1;
	return copy_entry(from, to, path_name(path), err);
}

int copy_again(int from, int to, char *path, struct error *err)
{
	char *slash = strchr(path, '/');
	AUTO_CLOSE int source = -1, target = -1;

	if (slash) {
		*slash = '\0';
		if ((source = folder_open(from, path)) >= 0 &&
		    (target = folder_open(to, path)) >= 0) {
			*slash = '/';
			return copy_again(source, target, slash + 1, err);
		}
	}
	if (tree_remove(to, path, err) < 0 ||
	    (file_exists(from, path) && copy_entry(from, to, path, err) < 0))
		return -1;
	copy_folder_attributes(from, to);
	return 0;
}

int copy_reset_folder(int from_root, int to_root, const char *path, struct error *err)
{
	AUTO_CLOSE int from = folder_open_path(from_root, path, false);
	AUTO_CLOSE int to = folder_open_path(to_root, path, false);
	char names[XATTR_LIST_MAX];
	ssize_t len = to < 0 ? 0 : flistxattr(to, names, sizeof(names));

	if (len < 0 && errno != ENOTSUP)
		return error_errno(err, "cannot list the attributes of '%s'", path);
	for (const char *name = names; name < names + (len < 0 ? 0 : len); name += strlen(name) + 1)
		if (!starts_with(name, "security.") && fgetxattr(from, name, NULL, 0) < 0)
			fremovexattr(to, name);
	copy_folder_attributes(from, to);
	return 0;
}

static int copy_share(size_t share, void *data, struct error *err)
{
	struct copy copy = *(const struct copy *)data;

	copy.share = share;
	copy.err = err;
	return copy_folder(&copy, copy.from, copy.to);
}

int copy_in_parallel(int from, int to, struct error *err)
{
	struct copy copy = { .shares = parallel_shares(THREADS_MAX), .from = from, .to = to };

	return parallel_run(copy.shares, copy_share, &copy, err);
}

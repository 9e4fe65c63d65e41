#include "worktree/repo/paths.h"

#include <linux/openat2.h>
#include <sys/syscall.h>

#include "lib/path.h"

#define LIST_MAX (1024 * MIB)

static int compare_with_member(const void *path, const void *member)
{
	return strcmp(path, *(char *const *)member);
}

bool paths_have(const struct strvec *set, const char *path)
{
	return set->nr && bsearch(path, set->v, set->nr, sizeof(*set->v), compare_with_member);
}

bool paths_cover(const struct strvec *set, const char *path)
{
	AUTO_FREE char *above = set->nr ? xstrdup(path) : NULL;

	for (char *slash; above; *slash = '\0') {
		if (paths_have(set, above))
			return true;
		if (!(slash = strrchr(above, '/')))
			break;
	}
	return false;
}

static int compare_with_start(const void *prefix, const void *member)
{
	return strncmp(prefix, *(char *const *)member, strlen(prefix));
}

bool paths_any_below(const struct strvec *set, const char *folder)
{
	AUTO_FREE char *prefix = path_join(folder, "");

	return set->nr && bsearch(prefix, set->v, set->nr, sizeof(*set->v), compare_with_start);
}

void paths_split(struct strvec *paths, const struct strbuf *text)
{
	for (size_t at = 0, len; at < text->len; at += len + 1) {
		const char *path = text->buf + at;

		len = strlen(path);
		strvec_push_owned(paths, xstrndup(path, len - ends_with(path, "/")));
	}
}

void paths_join(struct strbuf *text, const struct strvec *paths)
{
	strvec_for_each(path, paths)
		strbuf_add(text, path, strlen(path) + 1);
}

int paths_save(const struct strvec *paths, const char *folder, const char *name, struct error *err)
{
	AUTO_FREE char *file = path_join(folder, name);
	AUTO(strbuf) text = {};

	if (tree_remove(AT_FDCWD, file, err) < 0)
		return -1;
	paths_join(&text, paths);
	return text.len ? file_write(AT_FDCWD, file, text.buf, text.len, 0600, err) : 0;
}

int paths_load(struct strvec *paths, const char *folder, const char *name, struct error *err)
{
	AUTO_FREE char *file = path_join(folder, name);
	AUTO(strbuf) text = {};

	if (file_exists(AT_FDCWD, file) && file_read(&text, AT_FDCWD, file, LIST_MAX, err) < 0)
		return -1;
	paths_split(paths, &text);
	return 0;
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

size_t path_push(struct strbuf *path, const char *name)
{
	size_t len = path->len;

	if (len)
		strbuf_addch(path, '/');
	strbuf_addstr(path, name);
	return len;
}

int folder_open(int dir, const char *name)
{
	return openat(dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static int walk_to_parent(int root, const char *path, bool make)
{
	AUTO_FREE char *names = xstrdup(path);
	int fd = fcntl(root, F_DUPFD_CLOEXEC, 0);

	for (char *rest = names; fd >= 0 && strchr(rest, '/');) {
		AUTO_CLOSE int above = fd;
		const char *name = strsep(&rest, "/");

		if (!strcmp(name, "..")) {
			errno = EINVAL;
			return -1;
		}
		fd = folder_open(above, name);
		if (fd >= 0 || !make)
			continue;
		if (errno != ENOENT)
			unlinkat(above, name, 0);
		if (!mkdirat(above, name, 0777) || errno == EEXIST)
			fd = folder_open(above, name);
	}
	return fd;
}

/* The kernel's own walk takes one call, but makes no folder, and a container may refuse it. */
int folder_open_parent(int root, const char *path, bool make)
{
	const struct open_how how = { .flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC,
				      .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS };
	AUTO_FREE char *folder = xstrndup(path, path_name(path) - path);
	int fd = *folder ? (int)syscall(SYS_openat2, root, folder, &how, sizeof(how)) : -1;

	return fd >= 0 ? fd : walk_to_parent(root, path, make);
}

int folder_open_path(int root, const char *path, bool make)
{
	AUTO_FREE char *inside = path_join(path, ".");

	return folder_open_parent(root, inside, make);
}

int folder_open_forcibly(int dir, const char *name, const struct stat *st)
{
	if ((st->st_mode & S_IRWXU) != S_IRWXU)
		file_try_mode(dir, name, (st->st_mode & ACCESSPERMS) | S_IRWXU);
	return folder_open(dir, name);
}

void file_make_readable(int dir, const char *name, const struct stat *st)
{
	if (S_ISREG(st->st_mode) && !(st->st_mode & S_IRUSR))
		file_try_mode(dir, name, (st->st_mode & ACCESSPERMS) | S_IRUSR);
}

static void make_accessible(int dir, const char *name, int depth)
{
	AUTO(strvec) names = {};
	AUTO(error) err = {};
	AUTO_CLOSE int fd = -1;
	struct stat st;

	if (fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return;
	file_make_readable(dir, name, &st);
	if (S_ISDIR(st.st_mode) && depth < DEPTH_MAX &&
	    (fd = folder_open_forcibly(dir, name, &st)) >= 0 && !dir_list(&names, fd, ".", &err))
		strvec_for_each(child, &names)
			make_accessible(fd, child, depth + 1);
}

void path_make_accessible(int dir, const char *name)
{
	make_accessible(dir, name, 0);
}

int folder_open_root(int *fd, const char *path, struct error *err)
{
	struct stat st;

	*fd = lstat(path, &st) ? -1 : folder_open_forcibly(AT_FDCWD, path, &st);
	return *fd < 0 ? error_errno(err, "cannot open '%s'", path) : 0;
}

bool path_stat(struct stat *st, int root, const char *path)
{
	AUTO_CLOSE int parent = folder_open_parent(root, path, false);

	return parent >= 0 && !fstatat(parent, path_name(path), st, AT_SYMLINK_NOFOLLOW);
}

int path_remove(int root, const char *path, struct error *err)
{
	AUTO_CLOSE int parent = folder_open_parent(root, path, false);

	if (parent >= 0)
		return tree_remove(parent, path_name(path), err);
	if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP)
		return 0;
	return error_errno(err, "cannot remove '%s'", path);
}

int path_write(int root, const char *path, const struct strbuf *content, struct error *err)
{
	AUTO_CLOSE int parent = folder_open_parent(root, path, true);

	if (parent < 0)
		return error_errno(err, "cannot write '%s'", path);
	if (tree_remove(parent, path_name(path), err) < 0)
		return -1;
	return file_write(parent, path_name(path), content->buf, content->len, 0666, err);
}

int path_read(struct strbuf *out, int dir, const char *name, mode_t mode, size_t max,
	      struct error *err)
{
	char target[PATH_MAX];
	ssize_t len;

	if (!S_ISLNK(mode))
		return file_read_untrusted(out, dir, name, max, err);
	len = readlinkat(dir, name, target, sizeof(target));
	if (len < 0)
		return error_errno(err, "cannot read the link '%s'", name);
	strbuf_add(out, target, len);
	return 0;
}

static bool same_bytes(int dir, int other_dir, const char *name)
{
	AUTO_CLOSE int one = openat(dir, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	AUTO_CLOSE int other = openat(other_dir, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	char these[32 * KIB], those[sizeof(these)];
	ssize_t got;

	while ((got = read(one, these, sizeof(these))) > 0)
		if (read(other, those, got) != got || memcmp(these, those, got) != 0)
			return false;
	return !got;
}

bool path_same_content(int root, int other_root, const char *path)
{
	AUTO_CLOSE int dir = folder_open_parent(root, path, false);
	AUTO_CLOSE int other_dir = folder_open_parent(other_root, path, false);
	const char *name = path_name(path);
	char one[PATH_MAX], other[PATH_MAX];
	struct stat a, b;
	ssize_t len;

	if (fstatat(dir, name, &a, AT_SYMLINK_NOFOLLOW) < 0 ||
	    fstatat(other_dir, name, &b, AT_SYMLINK_NOFOLLOW) < 0 || a.st_size != b.st_size ||
	    (a.st_mode ^ b.st_mode) & (S_IFMT | S_IXUSR))
		return false;
	if (S_ISREG(a.st_mode))
		return same_bytes(dir, other_dir, name);
	len = readlinkat(dir, name, one, sizeof(one));
	return len >= 0 && readlinkat(other_dir, name, other, sizeof(other)) == len &&
	       !memcmp(one, other, len);
}

struct walk {
	struct strbuf path;
	path_visitor *visit;
	void *data;
};

static void walk_below(struct walk *walk, int dir, const char *name, int depth)
{
	AUTO(strvec) names = {};
	AUTO(error) err = {};
	AUTO_CLOSE int fd = -1;
	struct stat st;

	if (fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return;
	walk->visit(walk->path.buf, &st, walk->data);
	if (!S_ISDIR(st.st_mode) || depth == DEPTH_MAX || (fd = folder_open(dir, name)) < 0 ||
	    dir_list(&names, fd, ".", &err) < 0)
		return;
	strvec_for_each(child, &names) {
		size_t len = path_push(&walk->path, child);

		walk_below(walk, fd, child, depth + 1);
		strbuf_setlen(&walk->path, len);
	}
}

void path_walk(int root, const char *path, path_visitor *visit, void *data)
{
	struct walk walk = { .visit = visit, .data = data };

	strbuf_addstr(&walk.path, path);
	walk_below(&walk, root, *path ? path : ".", 0);
	strbuf_release(&walk.path);
}

uint64_t file_disk_usage(const struct stat *st)
{
	return (uint64_t)st->st_blocks * S_BLKSIZE /
	       (S_ISDIR(st->st_mode) ? 1 : MAX(st->st_nlink, 1));
}

static void add_to_extent(UNUSED const char *path, const struct stat *st, void *data)
{
	struct extent *extent = data;

	extent->bytes += file_disk_usage(st);
	extent->files++;
}

struct extent path_measure(int root, const char *path)
{
	struct extent extent = {};

	path_walk(root, path, add_to_extent, &extent);
	return extent;
}

#include "lib/file.h"

#include <dirent.h>
#include <sys/mman.h>

#include "lib/path.h"

#define READ_SIZE (64 * KIB)

/* How deep tree_remove() goes before it moves the rest up, to spare descriptors. */
#define REMOVE_DEPTH 64

ssize_t fd_read_some(struct strbuf *out, int fd)
{
	char chunk[READ_SIZE];
	ssize_t got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)));

	if (got >= 0)
		strbuf_add(out, chunk, got);
	return got;
}

int fd_read_all(struct strbuf *out, int fd, size_t max, struct error *err)
{
	size_t start = out->len;
	ssize_t got;

	while ((got = fd_read_some(out, fd)) > 0) {
		if (out->len - start <= max)
			continue;
		error_store(err, 0, false, "it is larger than the limit of %zu bytes", max);
		err->errnum = EFBIG;
		return -1;
	}
	return got < 0 ? error_errno(err, "read failed") : 0;
}

int fd_write_all(int fd, const void *data, size_t len, struct error *err)
{
	for (size_t at = 0; at < len;) {
		ssize_t written = write(fd, (const char *)data + at, len - at);

		if (written >= 0)
			at += written;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return error_errno(err, "write failed");
	}
	return 0;
}

int fd_write_file(int fd, int from, struct error *err)
{
	char chunk[READ_SIZE];
	ssize_t got;

	for (off_t at = 0; (got = pread(from, chunk, sizeof(chunk), at)) > 0; at += got)
		if (fd_write_all(fd, chunk, got, err) < 0)
			return -1;
	return got < 0 ? error_errno(err, "read failed") : 0;
}

int fd_from_memory(int *fd, const void *data, size_t len, struct error *err)
{
	AUTO_CLOSE int memory = memfd_create("git-agent", MFD_CLOEXEC);

	if (memory < 0)
		return error_errno(err, "cannot make a file in memory");
	if (fd_write_all(memory, data, len, err) < 0)
		return -1;
	lseek(memory, 0, SEEK_SET);
	*fd = steal_fd(&memory);
	return 0;
}

static int read_opened(struct strbuf *out, int fd, const char *path, size_t max, struct error *err)
{
	if (fd < 0)
		return error_errno(err, "cannot read '%s'", path);
	if (fd_read_all(out, fd, max, err) < 0)
		return error_prefix(err, "cannot read '%s'", path);
	return 0;
}

int file_read(struct strbuf *out, int dir, const char *path, size_t max, struct error *err)
{
	AUTO_CLOSE int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);

	return read_opened(out, fd, path, max, err);
}

int file_read_untrusted(struct strbuf *out, int dir, const char *name, size_t max,
			struct error *err)
{
	AUTO_CLOSE int fd = openat(dir, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct stat st;

	if (fd < 0 ? errno == ELOOP : !fstat(fd, &st) && !S_ISREG(st.st_mode))
		return error_set(err, "'%s' is not a regular file", name);
	return read_opened(out, fd, name, max, err);
}

int file_write(int dir, const char *path, const void *data, size_t len, mode_t mode,
	       struct error *err)
{
	AUTO_CLOSE int fd = openat(dir, path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);

	if (fd >= 0 && fd_write_all(fd, data, len, err) < 0)
		return error_prefix(err, "cannot write '%s'", path);
	if (fd < 0 || close(steal_fd(&fd)) < 0)
		return error_errno(err, "cannot write '%s'", path);
	return 0;
}

int file_replace(int dir, const char *path, const void *data, size_t len, mode_t mode,
		 struct error *err)
{
	AUTO_FREE char *temporary = xasprintf("%s.%ld.tmp", path, (long)getpid());
	int result = file_write(dir, temporary, data, len, mode, err);

	if (!result && renameat(dir, temporary, dir, path) < 0)
		result = error_errno(err, "cannot write '%s'", path);
	if (result < 0)
		unlinkat(dir, temporary, 0);
	return result;
}

bool file_exists(int dir, const char *path)
{
	struct stat st;

	return !fstatat(dir, path, &st, AT_SYMLINK_NOFOLLOW);
}

bool folder_has(const char *folder, const char *path)
{
	AUTO_FREE char *full = path_join(folder, path);

	return file_exists(AT_FDCWD, full);
}

bool file_try_mode(int dir, const char *path, mode_t mode)
{
	return !fchmodat(dir, path, mode, 0);
}

int dir_make(int dir, const char *path, mode_t mode, struct error *err)
{
	const char *slash = strrchr(path, '/');

	if (!mkdirat(dir, path, mode) || errno == EEXIST)
		return 0;
	if (errno == ENOENT && slash && slash != path) {
		AUTO_FREE char *parent = xstrndup(path, slash - path);

		if (dir_make(dir, parent, mode, err) < 0)
			return -1;
		if (!mkdirat(dir, path, mode) || errno == EEXIST)
			return 0;
	}
	return error_errno(err, "cannot make the folder '%s'", path);
}

int dir_list(struct strvec *names, int dir, const char *path, struct error *err)
{
	AUTO_CLOSE int fd = openat(dir, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	alignas(struct dirent64) char entries[32 * KIB];
	ssize_t got = -1;

	while (fd >= 0 && (got = getdents64(fd, entries, sizeof(entries))) > 0) {
		for (ssize_t at = 0; at < got;) {
			const struct dirent64 *entry = (const void *)(entries + at);

			if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
				strvec_push(names, entry->d_name);
			at += entry->d_reclen;
		}
	}
	return got < 0 ? error_errno(err, "cannot list '%s'", path) : 0;
}

struct removal {
	int top;	/* the outermost folder, once open */
	unsigned moved; /* how many deep folders were moved into it */
};

static int remove_entry(struct removal *removal, int dir, const char *name, int depth,
			struct error *err);

static int move_to_top(struct removal *removal, int dir, const char *name, struct error *err)
{
	for (;;) {
		AUTO_FREE char *fresh = xasprintf("deep.%u", removal->moved++);

		if (file_exists(removal->top, fresh))
			continue;
		if (renameat(dir, name, removal->top, fresh) < 0)
			return error_errno(err, "cannot remove '%s'", name);
		return 0;
	}
}

static int empty_folder(struct removal *removal, int fd, int depth, struct error *err)
{
	unsigned moved;

	do {
		AUTO(strvec) names = {};

		moved = removal->moved;
		if (dir_list(&names, fd, ".", err) < 0)
			return -1;
		strvec_for_each(name, &names)
			if (remove_entry(removal, fd, name, depth + 1, err) < 0)
				return -1;
	} while (!depth && moved != removal->moved);
	return 0;
}

static int remove_entry(struct removal *removal, int dir, const char *name, int depth,
			struct error *err)
{
	AUTO_CLOSE int fd = -1;
	struct stat st;

	if (!unlinkat(dir, name, 0) || errno == ENOENT)
		return 0;
	if (errno != EISDIR || fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return error_errno(err, "cannot remove '%s'", name);
	if ((st.st_mode & S_IRWXU) != S_IRWXU)
		file_try_mode(dir, name, S_IRWXU);
	if (depth == REMOVE_DEPTH)
		return move_to_top(removal, dir, name, err);
	fd = openat(dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (!depth)
		removal->top = fd;
	if (fd >= 0 && empty_folder(removal, fd, depth, err) < 0)
		return -1;
	if ((fd < 0 || unlinkat(dir, name, AT_REMOVEDIR) < 0) && errno != ENOENT)
		return error_errno(err, "cannot remove '%s'", name);
	return 0;
}

int tree_remove(int dir, const char *path, struct error *err)
{
	return remove_entry(&(struct removal){ .top = -1 }, dir, path, 0, err);
}

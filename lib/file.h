/*
 * Files and folders. `dir` is a folder's descriptor, or AT_FDCWD. Every
 * descriptor that this program opens is close-on-exec.
 */
#pragma once

#include "lib/error.h"
#include "lib/strbuf.h"
#include "lib/strvec.h"

/* Appends what is left in `fd`. More than `max` bytes is an error, with errnum EFBIG. */
MUST_USE int fd_read_all(struct strbuf *out, int fd, size_t max, struct error *err);

/* Appends what one read() gives and returns as read() does, retrying after a signal. */
ssize_t fd_read_some(struct strbuf *out, int fd);

/* Writes everything, waiting where `fd` is non-blocking. */
MUST_USE int fd_write_all(int fd, const void *data, size_t len, struct error *err);

/* Writes all that the file `from` holds, wherever its offset stands. */
MUST_USE int fd_write_file(int fd, int from, struct error *err);

/* A descriptor from which `data` can be read: input for a child that needs no pumping. */
MUST_USE int fd_from_memory(int *fd, const void *data, size_t len, struct error *err);

/* Appends a file's content. A missing file gives errnum ENOENT. */
MUST_USE int file_read(struct strbuf *out, int dir, const char *path, size_t max,
		       struct error *err);

/* The same for a name that a role controls: it must be a regular file and no symlink. */
MUST_USE int file_read_untrusted(struct strbuf *out, int dir, const char *name, size_t max,
				 struct error *err);

/* Creates or truncates; `mode` is for a new file, less the umask. */
MUST_USE int file_write(int dir, const char *path, const void *data, size_t len, mode_t mode,
			struct error *err);

/* Writes beside `path` and renames, so that readers see the old content or the new. */
MUST_USE int file_replace(int dir, const char *path, const void *data, size_t len, mode_t mode,
			  struct error *err);

bool file_exists(int dir, const char *path);
bool folder_has(const char *folder, const char *path);

/* For a mode that only clears the way: where this fails, the next step says what is wrong. */
bool file_try_mode(int dir, const char *path, mode_t mode);

/* Makes a folder and those above it. */
MUST_USE int dir_make(int dir, const char *path, mode_t mode, struct error *err);

/* Appends the names in a folder, in no order, without "." and "..". */
MUST_USE int dir_list(struct strvec *names, int dir, const char *path, struct error *err);

/*
 * Removes a file or a whole tree, whatever its modes and depth, following no
 * symlink. That nothing is there is no error.
 */
MUST_USE int tree_remove(int dir, const char *path, struct error *err);

/* Paths from a tree's root: sets of them, and reaching them without following a symlink. */
#pragma once

#include "lib/file.h"

/* How many folders deep a worktree is read. */
#define DEPTH_MAX 256

/* A set is a strvec after strvec_sort(). It covers its members and all that lies below them. */
bool paths_have(const struct strvec *set, const char *path);
bool paths_cover(const struct strvec *set, const char *path);
bool paths_any_below(const struct strvec *set, const char *folder);

/* As git's -z takes and gives them. A trailing slash is dropped. */
void paths_split(struct strvec *paths, const struct strbuf *text);
void paths_join(struct strbuf *text, const struct strvec *paths);

/* A list in a file of that form; an empty list has no file. */
MUST_USE int paths_save(const struct strvec *paths, const char *folder, const char *name,
			struct error *err);
MUST_USE int paths_load(struct strvec *paths, const char *folder, const char *name,
			struct error *err);

const char *path_name(const char *path);

/* Whether git takes a path into a tree: no ".git" in any spelling, no link as ".gitmodules". */
bool path_is_allowed(const char *path, mode_t mode);

/* Appends a name and gives the length that takes it off again. */
size_t path_push(struct strbuf *path, const char *name);

/* These give a descriptor, or -1 and errno. With `make`, missing folders are made. */
int folder_open(int dir, const char *name);
int folder_open_parent(int root, const char *path, bool make);
int folder_open_path(int root, const char *path, bool make);

/* Both give the owner the rights that a role may have taken away. */
int folder_open_forcibly(int dir, const char *name, const struct stat *st);
void file_make_readable(int dir, const char *name, const struct stat *st);

/* The same for all at and below a name. */
void path_make_accessible(int dir, const char *name);

MUST_USE int folder_open_root(int *fd, const char *path, struct error *err);

/* Whether anything is at `path`, with no symlink on the way. */
bool path_stat(struct stat *st, int root, const char *path);

MUST_USE int path_remove(int root, const char *path, struct error *err);

/* Writes a new file, making its folders. */
MUST_USE int path_write(int root, const char *path, const struct strbuf *content,
			struct error *err);

/* Reads a symlink's target, or a regular file of up to `max` bytes. */
MUST_USE int path_read(struct strbuf *out, int dir, const char *name, mode_t mode, size_t max,
		       struct error *err);

/* Whether two regular files or symlinks hold the same. */
bool path_same_content(int root, int other_root, const char *path);

/* Calls `visit` for each entry at and below `path` that can be read. It follows no link. */
typedef void path_visitor(const char *path, const struct stat *st, void *data);
void path_walk(int root, const char *path, path_visitor *visit, void *data);

/* A file's disk space, of which each of its hard links has a share. */
uint64_t file_disk_usage(const struct stat *st);

/* What is at and below a path: its disk space, and how many names. */
struct extent {
	uint64_t bytes, files;
};

struct extent path_measure(int root, const char *path);

/* Copying files with their modes and times, as reflinks where the file system has them. */
#pragma once

#include "worktree/repo/paths.h"

/* Copies the file, link or folder `name` from one folder to another, which lacks it. */
MUST_USE int copy_entry(int from, int to, const char *name, struct error *err);

/* Copies one path from one tree to another, in place of what is there. */
MUST_USE int copy_path(int from_root, int to_root, const char *path, struct error *err);

/*
 * Makes a path of the second tree what it is in the first, where it may be absent. `path` is
 * first cut down to its topmost part that is not a folder in both.
 */
MUST_USE int copy_again(int from, int to, char *path, struct error *err);

/* The same for a folder's own attributes, such as a default ACL that a role has put on it. */
MUST_USE int copy_reset_folder(int from_root, int to_root, const char *path, struct error *err);

/* Copies all that a folder holds into an empty one, on every processor. */
MUST_USE int copy_in_parallel(int from, int to, struct error *err);

/* Copying files with their modes and times, as reflinks where the file system has them. */
#pragma once

#include "worktree/repo/paths.h"

/* Copies the file, link or folder `name` from one folder to another, which lacks it. */
MUST_USE int copy_entry(int from, int to, const char *name, struct error *err);

/* Copies one path from one tree to another, in place of what is there. */
MUST_USE int copy_path(int from_root, int to_root, const char *path, struct error *err);

/* Copies all that a folder holds into an empty one, on every processor. */
MUST_USE int copy_in_parallel(int from, int to, struct error *err);

/* Gives the folder `to` the mode and times of `from`. */
void copy_folder_attributes(int from, int to);

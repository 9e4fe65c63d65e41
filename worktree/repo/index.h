/*
 * Index files of version 2, as gitformat-index(5) has them: only ours, never
 * the user's, and of a role's only the names. libgit2 would parse and hash all of one to change a
 * single entry, and cannot write a split one.
 */
#pragma once

#include "worktree/repo/change.h"

/* `{}` is an empty index. */
struct index {
	const unsigned char *map;
	size_t size;
	uint32_t nr;
	bool without_trees; /* leaves its cached tree out of what is written from it */
};

/* Start from `{}`. */
struct index_cursor {
	uint32_t seen;
	size_t start, end;
	const char *path;
	unsigned mode;
	struct oid id;
	uint32_t mtime, size;
};

MUST_USE int index_open(struct index *index, const char *path, struct error *err);
bool index_next(struct index_cursor *cursor, const struct index *index);
void index_release(struct index *index);

/*
 * Writes `base` with sorted `changes` made to it. Their stat data comes from
 * the files below `root`, unless that is -1.
 */
MUST_USE int index_write(const char *path, const struct index *base, const struct changes *changes,
			 int root, struct error *err);

/*
 * The same as the index of a git directory. Where the base is large, only the
 * changes are written, beside a link to it.
 */
MUST_USE int index_derive(const char *git_dir, const char *base_path, const struct changes *changes,
			  int root, struct error *err);

/* Gives the set of paths in the .git/index below `root`, as far as that can be read. */
void index_list_names(struct strvec *names, int root);

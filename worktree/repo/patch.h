/*
 * Changes as lines. A patch is one that `git apply` takes, binary files
 * included, whatever the user's config. `from` and `to` are commits or trees.
 */
#pragma once

#include "worktree/repo/change.h"

/* Lines added and removed. A binary file, or one over 1 MiB, counts by its size and gives 1. */
MUST_USE int change_count_lines(size_t *added, size_t *removed, struct repo *repo,
				const struct change *change, struct error *err);

/* Writes a patch of any size to `fd`. */
MUST_USE int patch_write(int fd, struct repo *repo, const struct oid *from, const struct oid *to,
			 struct error *err);

/* Appends a patch of up to 1 GiB. */
MUST_USE int patch_read(struct strbuf *out, struct repo *repo, const struct oid *from,
			const struct oid *to, struct error *err);

/*
 * Appends a diff for reading, not for applying, and stops soon after `max` bytes.
 * A file of more than `file_max` bytes is only named.
 */
MUST_USE int patch_add_readable(struct strbuf *out, struct repo *repo,
				const struct changes *changes, size_t max, size_t file_max,
				struct error *err);

/* Writes one regular file's part of a patch, as a binary file's, in little memory. */
MUST_USE int patch_write_literal(int fd, struct repo *repo, const struct change *change,
				 struct error *err);

/* A patch that is made while the caller goes on. */
struct patch {
	int fd;
	struct process git;
	struct repo *repo;
	struct changes large; /* what git leaves out, and is written after it */
};

#define PATCH_INIT { .fd = -1 }

/* Takes `fd`, an empty file to keep the patch in. */
MUST_USE int patch_begin(struct patch *patch, int fd, struct repo *repo, const struct oid *from,
			 const struct oid *to, struct error *err);

/* Waits until it is whole, and writes it to `fd`. This may be repeated. */
MUST_USE int patch_copy(int fd, struct patch *patch, struct error *err);
void patch_release(struct patch *patch);

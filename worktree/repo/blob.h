/* Reading a blob of any size in little memory, which libgit2 cannot do from a pack. */
#pragma once

#include "worktree/repo/repo.h"

/* The first `carried` bytes of a piece are the last of the one before. */
struct blob_piece {
	const char *data;
	size_t len, carried;
};

typedef int blob_reader(const struct blob_piece *piece, void *data, struct error *err);

/* Gives `take` the blob in order, carrying up to `overlap` bytes over, so that it can search. */
MUST_USE int blob_read(struct repo *repo, const struct oid *id, size_t overlap, blob_reader *take,
		       void *data, struct error *err);

/*
 * The candidates of a long run that its coordinator has done with, in a file instead of memory.
 * Each leaves the run's `stand_in` in its place, so that the others keep their index.
 */
#pragma once

#include "git-agent/model/record.h"
#include "worktree/repo/repo.h"

/* `{}` is empty. */
struct shelf {
	int fd;
	struct shelf_place {
		off_t at;
		size_t len; /* 0 unless it is on the shelf */
	} *places;	    /* by a candidate's index */
	size_t places_nr;
	off_t size;
};

/* Frees the candidate with this index, which must have its verdict. */
MUST_USE int shelf_put(struct shelf *shelf, struct run *run, size_t index, struct error *err);

/* Stores the whole record as a blob, one round or candidate at a time. */
MUST_USE int shelf_store_record(struct oid *blob, size_t *size, const struct shelf *shelf,
				const struct run *run, struct repo *repo, struct error *err);
void shelf_release(struct shelf *shelf);

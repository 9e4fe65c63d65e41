/*
 * The paths that a command used. The shim notes them from its system calls, and hands them
 * over in a file. A path in the command's first folder is relative to that, one in its HOME
 * starts with "~/", and any other is absolute. Symlinks are resolved.
 *
 * A program that sets out to do so can hide a path, by changing it while the shim looks.
 */
#pragma once

#include "lib/error.h"
#include "lib/strbuf.h"

/* Every path in a footprint was at least looked for. */
enum path_use {
	USE_MISSED = 1 << 0, /* it was not there */
	USE_READ = 1 << 1,
	USE_LISTED = 1 << 2,
	USE_RUN = 1 << 3,   /* as a program */
	USE_MOVED = 1 << 4, /* so all below it may have been read under another name */
};

struct footstep {
	char *path; /* "" is the first folder itself */
	unsigned uses, reads;
};

/* `{}` is the footprint of a command that was not watched. */
struct footprint {
	struct footstep *v; /* sorted by path */
	size_t nr;
	bool whole; /* nothing went unnoticed */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): a declarator */
#define footprint_for_each(step, footprint)                \
	for (const struct footstep *step = (footprint)->v; \
	     step && step < (footprint)->v + (footprint)->nr; step++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool footstep_is_outside(const struct footstep *step)
{
	return *step->path == '/' || starts_with(step->path, "~/");
}

/* NULL if the path was not used. */
const struct footstep *footprint_find(const struct footprint *footprint, const char *path);
bool footprint_has(const struct footprint *footprint, const char *path, unsigned uses);
bool footprint_has_below(const struct footprint *footprint, const char *folder);

void footprint_copy(struct footprint *out, const struct footprint *from);

/* Adds `more`, and leaves that empty. Of two counts of reads, the greater stays. */
void footprint_merge(struct footprint *footprint, struct footprint *more);

/* Keeps only the steps for which `wanted` is true. */
void footprint_filter(struct footprint *footprint,
		      bool (*wanted)(const struct footstep *step, const void *data),
		      const void *data);

/* The stored form is the steps in order, and then an end mark if they are all there. */
void footstep_format(struct strbuf *out, const struct footstep *step);
void footprint_format(struct strbuf *out, const struct footprint *footprint);
void footprint_parse(struct footprint *out, const struct strbuf *text);

#define FOOTPRINT_STEPS_MAX 2000000
#define FOOTPRINT_SIZE_MAX (512 * MIB)

void footprint_release(struct footprint *footprint);

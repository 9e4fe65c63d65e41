/*
 * The wildcard matcher under both dialects, the manifest's and the policy
 * file's. It never backtracks: a match costs at most the pattern's length
 * times the text's.
 */
#pragma once

#include "lib/strbuf.h"

#define PATTERN_MAX 4096

enum piece_kind {
	PIECE_TEXT,    /* these very bytes */
	PIECE_STAR,    /* any run of bytes without a slash */
	PIECE_ANY,     /* any run of bytes */
	PIECE_FOLDERS, /* the same, and then a slash */
	PIECE_ONE,     /* one character but a slash */
	PIECE_SET,     /* "[...]": one of the ASCII characters in it, or that very spelling */
};

struct piece {
	enum piece_kind kind;
	struct strbuf text;
};

struct pattern {
	struct piece *v;
	size_t nr;
};

enum match_flags {
	MATCH_NO_FOLDERS = 1 << 0,  /* PIECE_FOLDERS may be empty */
	MATCH_LINE_BREAKS = 1 << 1, /* PIECE_ANY and PIECE_FOLDERS pass over line breaks */
	MATCH_DEEP_STAR = 1 << 2,   /* PIECE_STAR passes over slashes */
	MATCH_BELOW = 1 << 3,	    /* it is enough to match a folder that leads to the text */
};

/* Appends a piece; text that follows text joins it. */
void pattern_add(struct pattern *pattern, enum piece_kind kind, const char *text, size_t len);

/* Appends the piece for the run of stars at `at` within `source`, and gives what follows it. */
const char *pattern_add_stars(struct pattern *pattern, const char *source, const char *at);

bool pattern_match(const struct pattern *pattern, const char *text, size_t len, unsigned flags);
void pattern_release(struct pattern *pattern);

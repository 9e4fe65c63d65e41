/*
 * Named pieces of data appended to a file, each as "LENGTH NAME\nDATA\n". A
 * reader stops at one that is incomplete, so it may read while another writes.
 */
#pragma once

#include "lib/error.h"
#include "lib/strbuf.h"

#define SPOOL_NAME_MAX 128

/* All of it or, after a failure, none. `fd` was opened with O_APPEND. */
MUST_USE int spool_append(int fd, const char *name, const char *data, size_t len,
			  struct error *err);

struct spool_reader {
	int fd; /* owned; -1 reads as empty */
	struct strbuf buffer;
	size_t at;

	/* The piece that spool_next() found, until it is called again. */
	char name[SPOOL_NAME_MAX + 1];
	const char *data;
	size_t len;
};

/* A reader of the file that `stem` and `suffix` spell, which may be missing. */
struct spool_reader spool_open(const char *stem, const char *suffix);

/* False at the end, for now. */
bool spool_next(struct spool_reader *reader);

/* Where the last whole piece that was read ends. */
off_t spool_offset(const struct spool_reader *reader);
void spool_reader_release(struct spool_reader *reader);

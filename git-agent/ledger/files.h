/* The files that lie beside a record, on their way from the spools into its tree. */
#pragma once

#include "git-agent/ledger/journal.h"
#include "lib/error.h"
#include "lib/strbuf.h"

/*
 * Named pieces of data appended to a file, each as "LENGTH NAME\nDATA\n". A
 * reader stops at one that is incomplete, so it may read while another writes.
 */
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

#define RUN_FILE_MAX (64 * MIB)

struct run_file {
	char *name;
	struct strbuf data;
	struct oid blob; /* in place of `data`, if it is stored already */
	bool partial;	 /* the end of what a role had printed so far */
};

struct run_files {
	struct run_file *v;
	size_t nr;
};

/* Whether it has the form "2.3/evaluator-2.log". */
bool run_file_name_is_valid(const char *name);

struct run_file *run_files_find(const struct run_files *files, const char *name);

/* The file of that name, which is added as partial and empty if there is none. */
struct run_file *run_files_get(struct run_files *files, const char *name);

/* Reads the output spools, and leaves `rest` where the present one ends. */
void run_files_read_output(struct run_files *files, struct spool_reader *rest, const char *stem);

/* Reads the files that wait for a commit; they replace partial ones. */
void run_files_read_waiting(struct run_files *files, const char *stem);

/* Appends the names of the files in a ledger commit. */
MUST_USE int run_files_list(struct strvec *names, struct repo *repo, const struct oid *commit,
			    struct error *err);

/* Adds them to `tree`, which may be zero. A partial file never replaces another. */
MUST_USE int run_files_write(struct oid *tree, struct repo *repo, const struct run_files *files,
			     struct error *err);
void run_files_release(struct run_files *files);

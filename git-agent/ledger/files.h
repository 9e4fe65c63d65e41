/* The files that lie beside a record, on their way from the spools into its tree. */
#pragma once

#include "git-agent/ledger/journal.h"
#include "git-agent/ledger/spool.h"

#define RUN_FILE_MAX (64 * MIB)

struct run_file {
	char *name;
	struct strbuf data;
	bool partial; /* the end of what a role had printed so far */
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

/*
 * The .gitignore or .gitattributes files that bear on a path. git applies them, in a staging
 * folder that gets copies. Where there are none that could matter, git need not be asked.
 */
#pragma once

#include "worktree/repo/host.h"

/* Appends the content of a .gitignore or .gitattributes, if there is one at `path`. */
typedef int rule_files_reader(struct strbuf *out, const char *path, void *data, struct error *err);

/* Set the first five members. It is fastest on paths that come in order. */
struct rule_files {
	struct repo *repo; /* for the rules outside the tree */
	enum rule_kind kind;
	const char *const *words; /* only a file with one of these matters; "" is in any */
	rule_files_reader *read;
	void *data;

	struct rule_level *levels;
	size_t levels_nr;
	struct rule_file *unstaged;
	size_t unstaged_nr;
};

/* Whether any file that bears on `path` matters. */
MUST_USE int rule_files_matter(bool *out, struct rule_files *rules, const char *path,
			       struct error *err);

/* Writes the files that bear on the paths asked about so far below `root`. */
MUST_USE int rule_files_stage(struct rule_files *rules, int root, struct error *err);

void rule_files_release(struct rule_files *rules);

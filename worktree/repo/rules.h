/*
 * Telling, without a process, that no ignore rule or attribute bears on a path.
 * Where one might, git decides, in a staging folder that gets the same files.
 */
#ifndef WORKTREE_REPO_RULES_H
#define WORKTREE_REPO_RULES_H

#include "worktree/repo/host.h"

/* Appends the content of a .gitignore or .gitattributes, if there is one at `path`. */
typedef int rules_reader(struct strbuf *out, const char *path, void *data, struct error *err);

/* Set the first four members. It is fastest on paths that come in order. */
struct rules {
	struct repo *repo; /* for the rules outside the tree; may be NULL */
	enum rule_kind kind;
	rules_reader *read;
	void *data;

	struct rule_level *levels;
	size_t levels_nr;
	struct rule_file *unstaged;
	size_t unstaged_nr;
};

/*
 * Errs only towards true. For attributes, just the lines that hold one of
 * `words`, a list ending in NULL, count; for ignore rules it is NULL.
 */
MUST_USE int rules_might_match(bool *out, struct rules *rules, const char *path,
			       const char *const *words, struct error *err);

/* Writes the files that bear on the paths asked about so far below `root`. */
MUST_USE int rules_stage(struct rules *rules, int root, struct error *err);

void rules_release(struct rules *rules);

#endif

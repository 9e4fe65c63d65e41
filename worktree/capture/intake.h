/*
 * Git's view of the files that a role left: which are ignored, and what blobs
 * they make. Most need no process. For the rest, git works in a staging folder
 * that holds only those files and the rules for them, so it never meets a nested
 * repository or anything else that it would act on.
 */
#pragma once

#include "worktree/repo/rule-files.h"
#include "worktree/snapshot/driver.h"

struct intake {
	struct worktree *worktree;
	int root, original, stage;
	char *folder, *stage_path;
	struct rule_files ignore, attributes;
	struct process checker;
	int questions, answers;
	struct strbuf answer;

	bool index_read;
	struct strvec indexed, included; /* sets */
	const struct secrets *secrets;
	char *struck;	       /* the path of a filtered file that held one */
	const char *oversized; /* the kind of a rule file that was too large to read */
};

#define INTAKE_INIT { .root = -1, .original = -1, .stage = -1, .questions = -1, .answers = -1 }

/* It also scans the worktree. */
MUST_USE int intake_open(struct intake *intake, struct worktree *worktree, struct error *err);
void intake_release(struct intake *intake);

MUST_USE int intake_is_ignored(bool *out, struct intake *intake, const char *path, bool folder,
			       struct error *err);

/*
 * Whether the role made its git track the file, or one in the folder, as `git add -f`
 * and `git mv` do. That never counts for a file that .worktreeinclude brought.
 */
MUST_USE int intake_is_forced(bool *out, struct intake *intake, const char *path, bool folder,
			      struct error *err);

/* Makes the staging folder, and writes into it those of `rules` that have been read. */
MUST_USE int intake_stage_rules(struct intake *intake, struct rule_files *rules, struct error *err);

/* Writes the blob of each change that has a new mode, and sets its zero id. It sorts them. */
MUST_USE int intake_store(struct intake *intake, struct changes *changes, struct error *err);

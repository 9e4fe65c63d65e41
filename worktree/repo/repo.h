/*
 * The user's repository. git itself finds it and reads its config; libgit2 gets
 * only its object store, so no index or ref format can trip it.
 */
#pragma once

#include "lib/json.h"
#include "lib/process.h"
#include "worktree/repo/oid.h"

/* The modes of a tree's entries. */
#define MODE_FILE 0100644
#define MODE_EXECUTABLE 0100755
#define MODE_LINK 0120000
#define MODE_TREE 0040000
#define MODE_SUBMODULE 0160000

struct repo {
	char *top; /* of the checkout; NULL in a bare repository */
	char *git_dir, *common_dir, *objects_dir;
	struct oid module; /* the commit of the submodule that it was opened for, or zero */
	struct repo_private *private;
};

/* Finds the repository from `folder`, or for NULL as git would from here. */
MUST_USE int repo_open(struct repo **out, const char *folder, struct error *err);
void repo_free(struct repo *repo);
DEFINE_AUTO_PTR(repo, struct repo, repo_free)

/*
 * Frees libgit2's caches; the objects are opened again when they are needed. It is the first thing
 * to call in a child of process_fork(), which has closed libgit2's descriptors.
 */
void repo_close_objects(struct repo *repo);

/* The last value of a key, spelt in lower case but for a subsection; or NULL. */
const char *repo_config(struct repo *repo, const char *key);
bool repo_config_bool(struct repo *repo, const char *key, bool fallback);

/* Reads a size as git's config spells it, such as "20g". */
MUST_USE bool repo_parse_size(uint64_t *size, const char *text);

struct repo_setting {
	const char *key, *value;
};

/* Every setting, in the order that git read them. */
const struct repo_setting *repo_config_all(size_t *nr, struct repo *repo);

/* The user as "author" or "committer". The caller frees both. */
void repo_identity(char **name, char **email, struct repo *repo, const char *capacity);

bool repo_is_partial_clone(struct repo *repo);

/* Such as "1.5.1". The caller frees it. */
ALLOCATES char *repo_libgit2_version(void);

/* For a process's `env`. In a hook's environment, these would steer git to the hook's repository.
 */
void repo_unset_variables(struct strvec *env);

/* Starts the arguments of a git command for this repository; push the rest and run it. */
void repo_git_command(struct process *git, const struct repo *repo);

/* The same for a git that sees commits as a role's does: with no grafts or replacements. */
void repo_git_plain(struct process *git, const struct repo *repo);

/* Runs git with these arguments, appending its stdout to `out` unless that is NULL. */
MUST_USE int repo_git(struct strbuf *out, const struct repo *repo, struct error *err, ...) SENTINEL;

/* The mode and id of what a commit or tree has at `path`; the mode is 0 if it has nothing. */
MUST_USE int repo_find_path(unsigned *mode, struct oid *id, struct repo *repo,
			    const struct oid *treeish, const char *path, struct error *err);

/* Cuts `path` down to its topmost part that is no folder in the tree, and gives that one's mode. */
MUST_USE int repo_find_topmost(unsigned *mode, char *path, struct repo *repo,
			       const struct oid *treeish, struct error *err);

/* Appends the real paths of a folder of objects and of all its alternates. */
void objects_list_stores(struct strvec *stores, const char *path);

/* Whether an object is on disk now. Other calls may answer from memory after `git gc`. */
bool repo_has_object(struct repo *repo, const struct oid *id);

/* The id that a file would have as a blob, with no filter. False if it cannot be read. */
MUST_USE bool repo_hash_file(struct oid *out, const char *path);

/* An object's size, without reading it. */
MUST_USE int repo_object_size(size_t *size, struct repo *repo, const struct oid *id,
			      struct error *err);

MUST_USE int repo_write_blob(struct oid *out, struct repo *repo, const void *data, size_t len,
			     struct error *err);

/*
 * The commit that a revision names; "HEAD" is what it was at repo_open(). An
 * unknown one is a usage error; an unborn HEAD is not.
 */
MUST_USE int repo_resolve(struct oid *out, struct repo *repo, const char *revision,
			  struct error *err);

/* Whether `newer` is `older` or descends from it. */
bool repo_is_ancestor(struct repo *repo, const struct oid *older, const struct oid *newer);

MUST_USE int repo_tree_of(struct oid *tree, struct repo *repo, const struct oid *commit,
			  struct error *err);

/* Appends a file of a commit or tree. A missing one gives errnum ENOENT. */
MUST_USE int repo_read_file(struct strbuf *out, struct repo *repo, const struct oid *treeish,
			    const char *path, size_t max, struct error *err);

struct commit_info {
	struct oid first_parent; /* zero if it has none */
	struct oid *parents;
	size_t parents_nr;
	char *message;
};

MUST_USE int repo_read_commit(struct commit_info *out, struct repo *repo, const struct oid *id,
			      struct error *err);
void commit_info_release(struct commit_info *info);

/* Marks each commit of an executor's work. */
#define RUN_TRAILER "Agent-Run: "

/* Writes a commit as the user, or as "git agent" where git knows no identity. Moves no ref. */
MUST_USE int repo_commit(struct oid *out, struct repo *repo, const struct oid *tree,
			 const struct oid *parents, size_t parents_nr, const char *message,
			 struct error *err);

/* Whether the user's git is set to. */
bool repo_signs_commits(struct repo *repo);

#define UNCOMMITTED_MESSAGE "Uncommitted work"

/* A commit on `head` of all uncommitted work, or `head` itself. The index is left alone. */
MUST_USE int repo_commit_uncommitted(struct oid *out, struct repo *repo, const struct oid *head,
				     struct error *err);

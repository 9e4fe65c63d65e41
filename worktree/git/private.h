/* What the files of this folder share about a repository; nothing outside it includes this. */
#ifndef WORKTREE_GIT_PRIVATE_H
#define WORKTREE_GIT_PRIVATE_H

#include "worktree/git/change.h"

DEFINE_AUTO_PTR(odb, git_odb, git_odb_free)

struct repo_private {
	struct strbuf
		config; /* as `git config -z --list` prints it, with NULs for the first "\n"s */
	struct repo_setting *settings;
	size_t settings_nr;
	git_oid head; /* zero while unborn */
	git_repository *objects;
	/* libgit2 keeps no large tree, and would parse one again for each path in it. */
	git_tree *large_trees[16];
	size_t large_trees_kept;
};

struct repo_setting {
	const char *key, *value;
};

/* Unsets the variables by which a hook's environment would steer git to its own repository. */
void repo_unset_variables(struct strvec *env);

/* Appends the real paths of a folder of objects and of all its alternates. */
void objects_list_stores(struct strvec *stores, const char *path);

/* An object store that reads no config, attributes, index or refs. The caller frees it. */
MUST_USE int objects_open(git_repository **out, const char *folder, struct error *err);

MUST_USE int objects_write(git_oid *out, git_repository *objects, git_object_t type,
			   const void *data, size_t len, struct error *err);

/* As tree_apply(), but the new trees go to another store, which also has the old ones. */
MUST_USE int tree_apply_in(git_oid *out, struct repo *repo, git_repository *store,
			   const git_oid *from, struct changes *changes, struct error *err);

/* Cuts `path` down to its topmost part that is no folder in the tree, and gives that one's mode. */
MUST_USE int repo_find_topmost(unsigned *mode, char *path, struct repo *repo,
			       const git_oid *treeish, struct error *err);

void repo_close_objects(struct repo *repo);

/* Starts libgit2, which takes no harm from being started twice. */
MUST_USE int library_start(struct error *err);

/* The user as "author" or "committer". The caller frees both. */
void repo_identity(char **name, char **email, struct repo *repo, const char *capacity);

#endif

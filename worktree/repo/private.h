/* libgit2, and what the files of this folder share about a repository. Only they include this. */
#pragma once

#include <git2.h>

#include "worktree/repo/change.h"

/* libgit2's ids are laid out as ours are. */
static_assert(sizeof(git_oid) == sizeof(struct oid), "libgit2 was built for SHA-256");

static inline const git_oid *oid_in(const struct oid *id)
{
	return (const git_oid *)id;
}

static inline git_oid *oid_out(struct oid *id)
{
	return (git_oid *)id;
}

static inline const struct oid *oid_from(const git_oid *id)
{
	return (const struct oid *)id;
}

DEFINE_AUTO_PTR(odb, git_odb, git_odb_free)

struct repo_private {
	struct strbuf config; /* the output of `git config -z --list`, cut into keys and values */
	struct repo_setting *settings;
	size_t settings_nr;
	struct oid head; /* zero while unborn */
	git_repository *objects;
	/* libgit2 keeps no large tree, and would parse one again for each path in it. */
	git_tree *large_trees[16];
	size_t large_trees_kept;
};

/* The object store, opened on first use and lent. */
MUST_USE int repo_objects(git_repository **out, struct repo *repo, struct error *err);

/* Fails with libgit2's last message, after this context. */
#define error_libgit2(err, ...) (repo_store_error(err), error_prefix((err), __VA_ARGS__))
void repo_store_error(struct error *err);

/* Looks an object up, fetching it in a partial clone. GIT_OBJECT_ANY takes any type. */
MUST_USE int repo_lookup(git_object **out, struct repo *repo, const struct oid *id,
			 git_object_t type, struct error *err);
DEFINE_AUTO_PTR(object, git_object, git_object_free)
DEFINE_AUTO_PTR(tree, git_tree, git_tree_free)
DEFINE_AUTO_PTR(blob, git_blob, git_blob_free)
DEFINE_AUTO_PTR(commit, git_commit, git_commit_free)

/* The same for the tree of a commit or tree, and for a blob. */
MUST_USE int repo_lookup_tree(git_tree **out, struct repo *repo, const struct oid *treeish,
			      struct error *err);
MUST_USE int repo_lookup_blob(git_blob **out, struct repo *repo, const struct oid *id,
			      struct error *err);

/* An object store that reads no config, attributes, index or refs. The caller frees it. */
MUST_USE int objects_open(git_repository **out, const char *folder, struct error *err);

MUST_USE int objects_write(struct oid *out, git_repository *objects, git_object_t type,
			   const void *data, size_t len, struct error *err);

struct commit_edit {
	const struct oid *tree, *parent;
	bool sign;
	const char *trailer; /* a line to add to the message, or NULL */
};

/* Writes a commit with the author, message and further parents of `original`. */
MUST_USE int commit_anew(struct oid *out, struct repo *repo, const struct oid *original,
			 const struct commit_edit *edit, struct error *err);

/* As tree_apply(), but the new trees go to another store, which also has the old ones. */
MUST_USE int tree_apply_in(struct oid *out, struct repo *repo, git_repository *store,
			   const struct oid *from, struct changes *changes, struct error *err);

/* Starts libgit2, which takes no harm from being started twice. */
MUST_USE int library_start(struct error *err);

/* The difference between two trees, at the cost of the difference. */
#pragma once

#include "lib/secrets.h"
#include "worktree/repo/repo.h"

/* One file, link or submodule, by its raw path. A mode of 0 means absent on that side. */
struct change {
	char *path;
	struct oid old_id, new_id;
	unsigned old_mode, new_mode;
};

struct changes {
	struct change *v;
	size_t nr;
};

/* `from` and `to` are commits or trees, and `from` may be NULL. There is no rename detection. */
MUST_USE int changes_list(struct changes *out, struct repo *repo, const struct oid *from,
			  const struct oid *to, struct error *err);
/* The entries of one tree, folders too, as changes that add each by its name. */
MUST_USE int tree_list(struct changes *out, struct repo *repo, const struct oid *treeish,
		       struct error *err);

/* Whether an object can be read with no fetch and no process. */
bool object_is_stored(struct repo *repo, const struct oid *id);

/* Whether the repository has every blob that `changes` add. */
bool changes_are_stored(struct repo *repo, const struct changes *changes);

void changes_release(struct changes *changes);
void changes_sort(struct changes *changes);

/* Appends a change that puts `id` at `path`, or with a mode of 0 removes it, and lends it. */
struct change *changes_add(struct changes *changes, const char *path, unsigned mode,
			   const struct oid *id);

/*
 * Writes the tree that the new sides of `changes` make of `from`, which is a
 * commit, a tree or NULL. It sorts them. Folders that become empty go.
 */
MUST_USE int tree_apply(struct oid *out, struct repo *repo, const struct oid *from,
			struct changes *changes, struct error *err);

/* Whether the symlink at `path` in a commit or tree leads out of it, through other links too. */
MUST_USE int tree_link_escapes(bool *escapes, struct repo *repo, const struct oid *treeish,
			       const char *path, struct error *err);

/*
 * Strikes secrets out of what `tree` changes against `parent`, names included,
 * and updates `tree`. The paths that held one are appended to `found`.
 */
MUST_USE int tree_strike_secrets(struct oid *tree, struct strvec *found, struct repo *repo,
				 const struct oid *parent, const struct secrets *secrets,
				 struct error *err);

/* The first `carried` bytes of a piece are the last of the one before. */
struct blob_piece {
	const char *data;
	size_t len, carried;
};

typedef int blob_reader(const struct blob_piece *piece, void *data, struct error *err);

/* Gives `take` the blob in order, carrying up to `overlap` bytes over, so that it can search. */
MUST_USE int blob_read(struct repo *repo, const struct oid *id, size_t overlap, blob_reader *take,
		       void *data, struct error *err);

#include "worktree/repo/change.h"

#include "worktree/repo/private.h"

/* A few small trees that name each other over and over can spell out billions of paths. */
#define PATHS_MAX 2000000
#define NAMES_MAX (256 * MIB)

DEFINE_AUTO_PTR(builder, git_treebuilder, git_treebuilder_free)

struct change *changes_add(struct changes *changes, const char *path, unsigned mode,
			   const struct oid *id)
{
	struct change *change = ARRAY_APPEND(changes->v, changes->nr);

	change->path = xstrdup(path);
	change->new_mode = mode;
	if (id)
		change->new_id = *id;
	return change;
}

void changes_release(struct changes *changes)
{
	for (size_t i = 0; i < changes->nr; i++)
		free(changes->v[i].path);
	free(changes->v);
	*changes = (struct changes){};
}

struct comparison {
	struct changes *out;
	struct repo *repo;
	struct strbuf path;
	size_t paths, name_bytes; /* of what differs so far */
	struct error *err;
};

static int compare_trees(struct comparison *c, const struct oid *from, const struct oid *to);

/* The entries have one name, and both or neither are folders; one may be NULL. */
static int compare_entries(struct comparison *c, const git_tree_entry *old,
			   const git_tree_entry *new)
{
	const struct oid *old_id = old ? oid_from(git_tree_entry_id(old)) : NULL;
	const struct oid *new_id = new ? oid_from(git_tree_entry_id(new)) : NULL;
	unsigned old_mode = old ? git_tree_entry_filemode(old) : 0;
	unsigned new_mode = new ? git_tree_entry_filemode(new) : 0;
	size_t len = c->path.len;
	int result = 0;

	if (old && new && old_mode == new_mode &&oid_equal(old_id, new_id))
		return 0;
	strbuf_addstr(&c->path, git_tree_entry_name(old ? old : new));
	if (++c->paths > PATHS_MAX || (c->name_bytes += c->path.len) > NAMES_MAX)
		return error_set(c->err, "the change is past the limit of 2,000,000 paths, "
					 "or 256 MiB of their names");
	if (S_ISDIR(old_mode | new_mode)) {
		strbuf_addch(&c->path, '/');
		result = compare_trees(c, old_id, new_id);
	} else {
		struct change *change = changes_add(c->out, c->path.buf, new_mode, new_id);

		change->old_mode = old_mode;
		if (old)
			change->old_id = *old_id;
	}
	strbuf_setlen(&c->path, len);
	return result;
}

static int compare_trees(struct comparison *c, const struct oid *from, const struct oid *to)
{
	AUTO_PTR(tree) old_tree = NULL;
	AUTO_PTR(tree) new_tree = NULL;

	if (c->path.len >= PATH_MAX)
		return error_set(c->err, "a path in the tree is longer than %d bytes", PATH_MAX);
	if ((from && repo_lookup_tree(&old_tree, c->repo, from, c->err) < 0) ||
	    (to && repo_lookup_tree(&new_tree, c->repo, to, c->err) < 0))
		return -1;
	for (size_t i = 0, j = 0;;) {
		const git_tree_entry *old = from ? git_tree_entry_byindex(old_tree, i) : NULL;
		const git_tree_entry *new = to ? git_tree_entry_byindex(new_tree, j) : NULL;
		int order = !old ? 1 : !new ? -1 : git_tree_entry_cmp(old, new);

		if (!old && !new)
			return 0;
		if (compare_entries(c, order <= 0 ? old : NULL, order >= 0 ? new : NULL) < 0)
			return -1;
		i += order <= 0;
		j += order >= 0;
	}
}

int changes_list(struct changes *out, struct repo *repo, const struct oid *from,
		 const struct oid *to, struct error *err)
{
	struct comparison comparison = { out, repo, .err = err };
	int result = from && oid_equal(from, to) ? 0 : compare_trees(&comparison, from, to);

	strbuf_release(&comparison.path);
	return result;
}

int tree_list(struct changes *out, struct repo *repo, const struct oid *treeish, struct error *err)
{
	AUTO_PTR(tree) tree = NULL;

	if (repo_lookup_tree(&tree, repo, treeish, err) < 0)
		return -1;
	for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(tree, i);

		changes_add(out, git_tree_entry_name(entry), git_tree_entry_filemode(entry),
			    oid_from(git_tree_entry_id(entry)));
	}
	return 0;
}

bool object_is_stored(struct repo *repo, const struct oid *id)
{
	AUTO_PTR(odb) odb = NULL;
	AUTO(error) err = {};
	git_repository *objects;

	return !repo_objects(&objects, repo, &err) && !git_repository_odb(&odb, objects) &&
	       git_odb_exists(odb, oid_in(id));
}

/* libgit2 keeps no blobs in memory, so its answer for them is current. */
bool changes_are_stored(struct repo *repo, const struct changes *changes)
{
	for (size_t i = 0; i < changes->nr; i++)
		if (changes->v[i].new_mode && changes->v[i].new_mode != MODE_SUBMODULE &&
		    !object_is_stored(repo, &changes->v[i].new_id))
			return false;
	return true;
}

struct edit {
	struct repo *repo;
	git_repository *store;
	const struct change *next, *end;
	struct error *err;
};

static int edit_folder(struct oid *out, struct edit *edit, const struct oid *from,
		       size_t prefix_len);

/* Applies the next change, or all those that lie below the same entry of this folder. */
static int edit_entry(struct edit *edit, git_treebuilder *builder, size_t prefix_len)
{
	const struct change *change = edit->next;
	const char *rest = change->path + prefix_len;
	size_t len = strcspn(rest, "/");
	AUTO_FREE char *name = xstrndup(rest, len);
	const git_tree_entry *old = git_treebuilder_get(builder, name);
	bool was_folder = old && git_tree_entry_type(old) == GIT_OBJECT_TREE;
	unsigned mode = rest[len] ? MODE_TREE : change->new_mode;
	struct oid id = change->new_id;

	if (!rest[len])
		edit->next++;
	else if (edit_folder(&id, edit, was_folder ? oid_from(git_tree_entry_id(old)) : NULL,
			     prefix_len + len + 1) < 0)
		return -1;
	if (mode && !oid_is_zero(&id)) {
		if (git_treebuilder_insert(NULL, builder, name, oid_in(&id), mode) < 0)
			return error_libgit2(edit->err, "cannot add '%s'", change->path);
	} else if (rest[len] ? was_folder : old != NULL) {
		git_treebuilder_remove(builder, name);
	}
	return 0;
}

static int read_folder(git_tree **out, struct edit *edit, const struct oid *id)
{
	if (!git_tree_lookup(out, edit->store, oid_in(id)))
		return 0;
	return repo_lookup_tree(out, edit->repo, id, edit->err);
}

/* Gives a zero id for an empty folder below the root. */
static int edit_folder(struct oid *out, struct edit *edit, const struct oid *from,
		       size_t prefix_len)
{
	const char *prefix = prefix_len ? edit->next->path : "";
	AUTO_PTR(tree) old = NULL;
	AUTO_PTR(builder) builder = NULL;

	if (from && read_folder(&old, edit, from) < 0)
		return -1;
	if (git_treebuilder_new(&builder, edit->store, old) < 0)
		return error_libgit2(edit->err, "cannot read a tree");
	while (edit->next < edit->end && !strncmp(edit->next->path, prefix, prefix_len))
		if (edit_entry(edit, builder, prefix_len) < 0)
			return -1;
	*out = (struct oid){};
	if ((!prefix_len || git_treebuilder_entrycount(builder)) &&
	    git_treebuilder_write(oid_out(out), builder) < 0)
		return error_libgit2(edit->err, "cannot write to the repository");
	return 0;
}

static int by_path(const void *a, const void *b)
{
	const struct change *first = a, *second = b;
	int order = strcmp(first->path, second->path);

	return order ? order : (int)first->new_mode - (int)second->new_mode;
}

void changes_sort(struct changes *changes)
{
	if (changes->nr)
		qsort(changes->v, changes->nr, sizeof(*changes->v), by_path);
}

int tree_apply_in(struct oid *out, struct repo *repo, git_repository *store, const struct oid *from,
		  struct changes *changes, struct error *err)
{
	struct edit edit = { repo, store, changes->v, changes->v, err };

	changes_sort(changes);
	if (changes->nr)
		edit.end += changes->nr;
	return edit_folder(out, &edit, from, 0);
}

int tree_apply(struct oid *out, struct repo *repo, const struct oid *from, struct changes *changes,
	       struct error *err)
{
	git_repository *objects;

	if (repo_objects(&objects, repo, err) < 0)
		return -1;
	return tree_apply_in(out, repo, objects, from, changes, err);
}

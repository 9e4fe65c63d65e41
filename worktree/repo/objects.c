/* Reading and writing a repository's objects. */
#include <git2/sys/repository.h>

#include "lib/file.h"
#include "lib/path.h"
#include "worktree/repo/host.h"
#include "worktree/repo/private.h"

#define LARGE_TREE_ENTRIES 1000

DEFINE_AUTO_PTR(git_settings, git_config, git_config_free)
DEFINE_AUTO_PTR(git_index, git_index, git_index_free)

void objects_list_stores(struct strvec *stores, const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);
	AUTO(strbuf) text = {};
	AUTO(strvec) lines = {};

	if (!real || strvec_has(stores, real))
		return;
	strvec_push(stores, real);
	host_read_file(&text, real, "info/alternates");
	strvec_split(&lines, strbuf_str(&text), "\n");
	strvec_for_each(line, &lines) {
		AUTO_FREE char *other = path_join(*line == '/' ? "" : real, line);

		if (*line != '#')
			objects_list_stores(stores, other);
	}
}

/* Left to itself, libgit2 would miss a relative alternate of an alternate. */
static int open_stores(git_odb **out, const char *folder)
{
	AUTO(strvec) stores = {};

	if (git_odb_open(out, folder) < 0)
		return -1;
	objects_list_stores(&stores, folder);
	for (size_t i = 1; i < stores.nr; i++)
		if (git_odb_add_disk_alternate(*out, stores.v[i]) < 0)
			return -1;
	return 0;
}

int objects_open(git_repository **out, const char *folder, struct error *err)
{
	AUTO_PTR(odb) odb = NULL;
	AUTO_PTR(git_settings) config = NULL;
	AUTO_PTR(git_index) index = NULL;

	if (library_start(err) < 0)
		return -1;
	if (open_stores(&odb, folder) < 0 || git_config_new(&config) < 0 ||
	    git_index_new(&index) < 0 || git_repository_wrap_odb(out, odb) < 0)
		return error_libgit2(err, "cannot open the objects in '%s'", folder);
	git_repository_set_config(*out, config);
	git_repository_set_index(*out, index);
	return 0;
}

int objects_write(struct oid *out, git_repository *objects, git_object_t type, const void *data,
		  size_t len, struct error *err)
{
	AUTO_PTR(odb) odb = NULL;

	if (git_repository_odb(&odb, objects) < 0 ||
	    git_odb_write(oid_out(out), odb, data ? data : "", len, type) < 0)
		return error_libgit2(err, "cannot write to the repository");
	return 0;
}

int repo_objects(git_repository **out, struct repo *repo, struct error *err)
{
	struct repo_private *private = repo->private;

	if (!private->objects && objects_open(&private->objects, repo->objects_dir, err) < 0)
		return -1;
	*out = private->objects;
	return 0;
}

void repo_close_objects(struct repo *repo)
{
	struct repo_private *private = repo->private;

	for (size_t i = 0; i < ARRAY_SIZE(private->large_trees); i++)
		git_tree_free(steal(private->large_trees[i]));
	git_repository_free(steal(private->objects));
}

/* Asking git about an object makes it fetch one that a partial clone lacks. */
static bool fetch_missing(struct repo *repo, const struct oid *id)
{
	AUTO(error) err = {};

	return !repo_git(NULL, repo, &err, "cat-file", "-t", OID_HEX(id), NULL);
}

int repo_lookup(git_object **out, struct repo *repo, const struct oid *id, git_object_t type,
		struct error *err)
{
	git_repository *objects;
	int result;

	if (repo_objects(&objects, repo, err) < 0)
		return -1;
	result = git_object_lookup(out, objects, oid_in(id), type);
	if (result == GIT_ENOTFOUND && fetch_missing(repo, id))
		result = git_object_lookup(out, objects, oid_in(id), type);
	return result < 0 ? error_libgit2(err, "cannot read the object %s", OID_HEX(id)) : 0;
}

/* A new object is nearly always loose. Otherwise the packs are opened afresh. */
bool repo_has_object(struct repo *repo, const struct oid *id)
{
	const char *hex = OID_HEX(id);
	AUTO_FREE char *path = xasprintf("%s/%.2s/%s", repo->objects_dir, hex, hex + 2);
	AUTO_PTR(odb) odb = NULL;
	AUTO(error) err = {};

	return file_exists(AT_FDCWD, path) ||
	       (!library_start(&err) && !git_odb_open(&odb, repo->objects_dir) &&
		git_odb_exists(odb, oid_in(id)));
}

bool repo_hash_file(struct oid *out, const char *path)
{
	return !git_odb_hashfile(oid_out(out), path, GIT_OBJECT_BLOB);
}

int repo_object_size(size_t *size, struct repo *repo, const struct oid *id, struct error *err)
{
	AUTO_PTR(odb) odb = NULL;
	git_repository *objects;
	git_object_t type;

	if (repo_objects(&objects, repo, err) < 0)
		return -1;
	if (git_repository_odb(&odb, objects) < 0 ||
	    (git_odb_read_header(size, &type, odb, oid_in(id)) < 0 &&
	     (!fetch_missing(repo, id) || git_odb_read_header(size, &type, odb, oid_in(id)) < 0)))
		return error_libgit2(err, "cannot read the object %s", OID_HEX(id));
	return 0;
}

int repo_lookup_blob(git_blob **out, struct repo *repo, const struct oid *id, struct error *err)
{
	return repo_lookup((git_object **)out, repo, id, GIT_OBJECT_BLOB, err);
}

static bool recall_tree(git_tree **out, const struct repo_private *private, const struct oid *id)
{
	for (size_t i = 0; i < ARRAY_SIZE(private->large_trees) && private->large_trees[i]; i++)
		if (oid_equal(oid_from(git_tree_id(private->large_trees[i])), id))
			return !git_tree_dup(out, private->large_trees[i]);
	return false;
}

static void keep_tree(struct repo_private *private, git_tree *tree)
{
	git_tree **place = &private->large_trees[private->large_trees_kept++ %
						 ARRAY_SIZE(private->large_trees)];

	git_tree_free(*place);
	git_tree_dup(place, tree);
}

int repo_lookup_tree(git_tree **out, struct repo *repo, const struct oid *treeish,
		     struct error *err)
{
	AUTO_PTR(object) object = NULL;

	if (recall_tree(out, repo->private, treeish))
		return 0;
	if (repo_lookup(&object, repo, treeish, GIT_OBJECT_ANY, err) < 0)
		return -1;
	if (git_object_type(object) == GIT_OBJECT_COMMIT)
		return repo_lookup_tree(out, repo,
					oid_from(git_commit_tree_id((git_commit *)object)), err);
	if (git_object_type(object) != GIT_OBJECT_TREE)
		return error_set(err, "the object %s is not a tree", OID_HEX(treeish));
	*out = (git_tree *)steal(object);
	if (git_tree_entrycount(*out) > LARGE_TREE_ENTRIES)
		keep_tree(repo->private, *out);
	return 0;
}

int repo_tree_of(struct oid *tree, struct repo *repo, const struct oid *commit, struct error *err)
{
	AUTO_PTR(tree) found = NULL;

	if (repo_lookup_tree(&found, repo, commit, err) < 0)
		return -1;
	*tree = *oid_from(git_tree_id(found));
	return 0;
}

int repo_find_path(unsigned *mode, struct oid *id, struct repo *repo, const struct oid *treeish,
		   const char *path, struct error *err)
{
	AUTO_FREE char *names = xstrdup(path);

	*id = *treeish;
	*mode = MODE_TREE;
	for (char *rest = names; rest;) {
		AUTO_PTR(tree) tree = NULL;
		const git_tree_entry *entry = NULL;

		if (S_ISDIR(*mode) && repo_lookup_tree(&tree, repo, id, err) < 0)
			return -1;
		if (tree)
			entry = git_tree_entry_byname(tree, strsep(&rest, "/"));
		*mode = entry ? git_tree_entry_filemode(entry) : 0;
		if (!entry)
			break;
		*id = *oid_from(git_tree_entry_id(entry));
	}
	return 0;
}

int repo_find_topmost(unsigned *mode, char *path, struct repo *repo, const struct oid *treeish,
		      struct error *err)
{
	struct oid id = *treeish;

	for (char *name = path, *end;; *end = '/', name = end + 1) {
		bool last = !*(end = strchrnul(name, '/'));
		struct oid folder = id;

		*end = '\0';
		if (repo_find_path(mode, &id, repo, &folder, name, err) < 0)
			return -1;
		if (last || !S_ISDIR(*mode))
			return 0;
	}
}

int repo_read_file(struct strbuf *out, struct repo *repo, const struct oid *treeish,
		   const char *path, size_t max, struct error *err)
{
	AUTO_PTR(blob) blob = NULL;
	unsigned mode;
	size_t size = 0;
	struct oid id;

	if (repo_find_path(&mode, &id, repo, treeish, path, err) < 0)
		return -1;
	if ((S_ISREG(mode) || S_ISLNK(mode)) && repo_object_size(&size, repo, &id, err) < 0)
		return -1;
	if (size > max || !(S_ISREG(mode) || S_ISLNK(mode))) {
		errno = size ? EFBIG : mode ? EISDIR : ENOENT;
		return error_errno(err, "cannot read '%s' in %s", path, OID_HEX(treeish));
	}
	if (repo_lookup_blob(&blob, repo, &id, err) < 0)
		return -1;
	strbuf_add(out, git_blob_rawcontent(blob), git_blob_rawsize(blob));
	return 0;
}

int repo_write_blob(struct oid *out, struct repo *repo, const void *data, size_t len,
		    struct error *err)
{
	git_repository *objects;

	if (repo_objects(&objects, repo, err) < 0)
		return -1;
	return objects_write(out, objects, GIT_OBJECT_BLOB, data, len, err);
}

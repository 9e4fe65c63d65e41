#include "worktree/git/view.h"

#include "lib/path.h"
#include "worktree/git/checkout.h"
#include "worktree/git/copy.h"
#include "worktree/git/index.h"
#include "worktree/git/private.h"

#define HISTORY_MAX 10

DEFINE_AUTO_PTR(store, git_repository, git_repository_free)

static void add_person(struct strbuf *out, const char *capacity, const git_signature *who)
{
	strbuf_addf(out, "%s %s <%s> %lld +0000\n", capacity, who->name, who->email,
		    (long long)who->when.time);
}

/* Writes the subjects of `id` and the commits before it, all on one tree. */
static int write_history(git_oid *head, git_repository *store, struct repo *repo, const git_oid *id,
			 const git_oid *tree, int depth, struct error *err)
{
	AUTO_PTR(commit) commit = NULL;
	AUTO(strbuf) text = { 0 };
	git_repository *objects;

	*head = (git_oid){ 0 };
	if (repo_objects(&objects, repo, err) < 0)
		return -1;
	/* A shallow clone's history just ends. */
	if (!id || depth == HISTORY_MAX || git_commit_lookup(&commit, objects, id) < 0)
		return depth ? 0 : error_libgit2(err, "cannot read the base");
	if (write_history(head, store, repo, git_commit_parent_id(commit, 0), tree, depth + 1,
			  err) < 0)
		return -1;
	strbuf_addf(&text, "tree %s\n", OID_HEX(tree));
	if (!git_oid_is_zero(head))
		strbuf_addf(&text, "parent %s\n", OID_HEX(head));
	add_person(&text, "author", git_commit_author(commit));
	add_person(&text, "committer", git_commit_committer(commit));
	strbuf_addf(&text, "\n%s\n", git_commit_summary(commit));
	return objects_write(head, store, GIT_OBJECT_COMMIT, text.buf, text.len, err);
}

static int write_id(const struct view *view, const char *name, const git_oid *id, struct error *err)
{
	AUTO_FREE char *file = path_join(view->folder, name);

	return file_write(AT_FDCWD, file, OID_HEX(id), GIT_OID_HEXSZ, 0600, err);
}

int view_read_id(git_oid *out, const struct view *view, const char *name, struct error *err)
{
	AUTO_FREE char *file = path_join(view->folder, name);
	AUTO(strbuf) hex = { 0 };

	if (file_read(&hex, AT_FDCWD, file, KIB, err) < 0)
		return -1;
	return oid_parse(out, hex.buf) ? 0 : error_set(err, "'%s' names no object", file);
}

static int write_visible_objects(git_oid *head, const struct view *view,
				 const struct snapshot *snapshot, struct changes *removals,
				 struct error *err)
{
	AUTO_PTR(store) store = NULL;
	git_oid tree;

	if (dir_make(AT_FDCWD, view->store, 0777, err) < 0 ||
	    objects_open(&store, view->store, err) < 0 ||
	    tree_apply_in(&tree, snapshot->repo, store, &snapshot->commit, removals, err) < 0 ||
	    write_history(head, store, snapshot->repo, &snapshot->commit, &tree, 0, err) < 0 ||
	    write_id(view, VIEW_TREE, &tree, err) < 0)
		return -1;
	return write_id(view, VIEW_HEAD, head, err);
}

static int write_masks(const struct view *view, const struct snapshot *snapshot,
		       const struct hiding *hiding, struct error *err)
{
	AUTO_CLOSE int layer = -1;

	if (paths_save(&hiding->masked, view->folder, "masked", err) < 0 ||
	    paths_save(&hiding->hidden, view->folder, "hidden", err) < 0 ||
	    folder_open_root(&layer, view->layer, err) < 0)
		return -1;
	for (size_t i = 0; snapshot->spec.driver == DRIVER_OVERLAY && i < hiding->masked.nr; i++)
		if (checkout_whiteout(layer, hiding->masked.v[i], err) < 0)
			return -1;
	return 0;
}

static int build_restricted(const struct view *view, const struct snapshot *snapshot,
			    struct error *err)
{
	AUTO(hiding) hiding = { 0 };
	AUTO(changes) removals = { 0 };
	AUTO(strvec) outputs = { 0 };
	AUTO(index) whole = { 0 };
	git_oid head;

	if (hiding_find(&hiding, snapshot, err) < 0 ||
	    write_masks(view, snapshot, &hiding, err) < 0)
		return -1;
	strvec_for_each(path, &hiding.hidden)
		changes_add(&removals, path, 0, NULL);
	strvec_for_each(output, &snapshot->outputs)
		if (!paths_cover(&hiding.masked, output))
			strvec_push(&outputs, output);
	if (write_visible_objects(&head, view, snapshot, &removals, err) < 0 ||
	    gitdir_write(view->layer, &snapshot->gitdir, &head, true, &outputs, err) < 0 ||
	    index_open(&whole, snapshot->index, err) < 0)
		return -1;
	/* Its cached tree would name the hidden folders. */
	whole.without_trees = true;
	return index_write(view->index, &whole, &removals, -1, err);
}

static int build_open(const struct view *view, const struct snapshot *snapshot, struct error *err)
{
	AUTO(index) whole = { 0 };

	if (gitdir_write(view->layer, &snapshot->gitdir, &snapshot->commit, false,
			 &snapshot->outputs, err) < 0)
		return -1;
	if (!link(snapshot->index, view->index))
		return 0;
	if (index_open(&whole, snapshot->index, err) < 0)
		return -1;
	return index_write(view->index, &whole, &(struct changes){ 0 }, -1, err);
}

static char *count_files(const struct view *view)
{
	uint64_t files = path_measure(AT_FDCWD, view->folder).files;

	return xasprintf("%ju", (uintmax_t)files);
}

static int build(const struct view *view, const struct snapshot *snapshot, const char *done,
		 struct error *err)
{
	AUTO_FREE char *count = NULL;

	if (tree_remove(AT_FDCWD, view->folder, err) < 0 ||
	    cache_check(&snapshot->entry, err) < 0 ||
	    dir_make(AT_FDCWD, view->layer, 0777, err) < 0 ||
	    (view->store ? build_restricted : build_open)(view, snapshot, err) < 0)
		return -1;
	cache_mark_checked(view->folder);
	if (file_write(AT_FDCWD, done, "", 0, 0600, err) < 0)
		return -1;
	count = count_files(view);
	return file_replace(AT_FDCWD, done, count, strlen(count), 0600, err);
}

static bool is_whole(const struct view *view, const char *done)
{
	AUTO_FREE char *count = NULL;
	AUTO(strbuf) expected = { 0 };
	AUTO(error) err = { 0 };

	if (file_read(&expected, AT_FDCWD, done, KIB, &err) < 0 || !expected.len)
		return false;
	if (!cache_is_due_for_check(view->folder))
		return true;
	count = count_files(view);
	if (strcmp(count, expected.buf) != 0)
		return false;
	cache_mark_checked(view->folder);
	return true;
}

int view_open(struct view *view, const struct snapshot *snapshot, bool restricted,
	      struct error *err)
{
	AUTO_FREE char *done = NULL;
	AUTO_CLOSE int turn = -1;
	struct cache_key key;

	cache_key_init(&key);
	cache_key_add(&key, snapshot->entry.path);
	gitdir_add_to_key(&key, &snapshot->gitdir);
	if (restricted) {
		cache_key_add(&key, policy_visibility_key(snapshot->spec.policy));
		cache_key_add(&key, worktree_driver_name(snapshot->spec.driver));
	}
	view->folder = xasprintf("%s/views/%.16s", snapshot->entry.data, cache_key_end(&key));
	view->layer = path_join(view->folder, "layer");
	view->index = path_join(view->layer, ".git/index");
	view->store = restricted ? path_join(view->folder, "objects") : NULL;
	done = path_join(view->folder, "done");
	if (is_whole(view, done))
		return 0;
	if (cache_take_turn(&turn, snapshot->cache, key.hex, err) < 0)
		return -1;
	return is_whole(view, done) ? 0 : build(view, snapshot, done, err);
}

int view_extend(git_oid *head, const struct view *view, struct repo *repo, const git_oid *commit,
		struct changes *changes, const char *folder, struct error *err)
{
	AUTO_PTR(store) store = NULL;
	AUTO_PTR(odb) odb = NULL;
	git_oid from, tree;

	if (view_read_id(&from, view, VIEW_TREE, err) < 0 || objects_open(&store, folder, err) < 0)
		return -1;
	if (git_repository_odb(&odb, store) < 0 || git_odb_add_disk_alternate(odb, view->store) < 0)
		return error_libgit2(err, "cannot open the objects in '%s'", view->store);
	if (tree_apply_in(&tree, repo, store, &from, changes, err) < 0)
		return -1;
	return write_history(head, store, repo, commit, &tree, 0, err);
}

void view_release(struct view *view)
{
	free(view->folder);
	free(view->layer);
	free(view->index);
	free(view->store);
}

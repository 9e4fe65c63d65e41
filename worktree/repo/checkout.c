#include "worktree/repo/checkout.h"

#include "lib/path.h"
#include "worktree/repo/index.h"
#include "worktree/repo/paths.h"
#include "worktree/repo/private.h"
#include "worktree/repo/rule-files.h"

/* Beyond these, git's parallel checkout is worth its process. */
static const char *const converting[] = { "filter", "ident", "encoding", "crlf", NULL };

#define FEW_FILES 200

int checkout_all(struct repo *repo, const struct oid *commit, const char *folder, const char *index,
		 struct error *err)
{
	AUTO(process) git = {};

	host_git_command(&git, repo, folder, index);
	strvec_pushl(&git.argv, "read-tree", "--reset", "-u", OID_HEX(commit), NULL);
	if (host_git_run(&git, NULL, NULL, err) < 0)
		return error_prefix(err, "cannot check out %s", OID_HEX(commit));
	return 0;
}

int checkout_refresh(struct repo *repo, const char *folder, const char *index, struct error *err)
{
	AUTO(process) git = {};

	host_git_command(&git, repo, folder, index);
	strvec_pushl(&git.argv, "update-index", "-q", "--ignore-submodules", "--refresh", NULL);
	return host_git_run(&git, NULL, NULL, err);
}

int checkout_list_untracked(struct strvec *paths, struct repo *repo, const char *folder,
			    const char *index, const char *prefix, struct error *err)
{
	AUTO(process) git = {};
	AUTO(strbuf) out = {};
	AUTO(strvec) found = {};

	host_git_command(&git, repo, folder, index);
	strvec_pushl(&git.argv, "ls-files", "-z", "--others", "--directory", NULL);
	if (host_git_run(&git, NULL, &out, err) < 0)
		return -1;
	paths_split(&found, &out);
	strvec_for_each(path, &found)
		strvec_push_owned(paths, path_join(prefix, path));
	return 0;
}

static void backdate(int root, const struct changes *changes, time_t now)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, { .tv_sec = now - 1 } };

	for (size_t i = 0; i < changes->nr; i++)
		if (changes->v[i].new_mode)
			utimensat(root, changes->v[i].path, times, AT_SYMLINK_NOFOLLOW);
}

int checkout_backdate_all(const char *folder, const char *index_path, struct error *err)
{
	AUTO(index) index = {};
	AUTO(changes) recent = {};
	AUTO_CLOSE int root = -1;
	struct index_cursor entry = {};
	time_t now = time(NULL);

	if (folder_open_root(&root, folder, err) < 0 || index_open(&index, index_path, err) < 0)
		return -1;
	while (index_next(&entry, &index)) {
		struct change *change;

		if (entry.mtime < now)
			continue;
		change = changes_add(&recent, entry.path, entry.mode, &entry.id);
		change->old_mode = entry.mode;
		change->old_id = entry.id;
	}
	backdate(root, &recent, now);
	return index_write(index_path, &index, &recent, root, err);
}

int checkout_whiteout(int root, const char *path, struct error *err)
{
	AUTO_CLOSE int parent = folder_open_parent(root, path, true);

	if (parent < 0 || (mknodat(parent, path_name(path), S_IFCHR, 0) < 0 && errno != EEXIST))
		return error_errno(err, "cannot mark '%s' as deleted", path);
	return 0;
}

static int delete_path(const struct checkout *checkout, int root, const char *path,
		       struct error *err)
{
	AUTO_FREE char *gone = xstrdup(path);
	unsigned successor;

	if (repo_find_topmost(&successor, gone, checkout->repo, checkout->commit, err) < 0)
		return -1;
	while (!successor && strcmp(gone, path) != 0 && paths_any_below(checkout->outputs, gone)) {
		size_t len = strlen(gone);

		gone[len] = '/';
		*strchrnul(gone + len + 1, '/') = '\0';
	}
	if (checkout->written)
		strvec_push(checkout->written, gone);
	if (!checkout->whiteouts)
		return path_remove(root, gone, err);
	return successor ? 0 : checkout_whiteout(root, gone, err);
}

static int write_blob(struct repo *repo, int root, const struct change *change, struct error *err)
{
	AUTO_CLOSE int parent = folder_open_parent(root, change->path, true);
	const char *name = path_name(change->path);
	AUTO_PTR(blob) blob = NULL;
	AUTO_FREE char *target = NULL;

	if (parent < 0)
		return error_errno(err, "cannot write '%s'", change->path);
	if (repo_lookup_blob(&blob, repo, &change->new_id, err) < 0 ||
	    tree_remove(parent, name, err) < 0)
		return -1;
	if (S_ISREG(change->new_mode))
		return file_write(parent, name, git_blob_rawcontent(blob), git_blob_rawsize(blob),
				  change->new_mode & S_IXUSR ? 0777 : 0666, err);
	target = xstrndup(git_blob_rawcontent(blob), git_blob_rawsize(blob));
	if (symlinkat(target, parent, name) < 0)
		return error_errno(err, "cannot make the link '%s'", change->path);
	return 0;
}

struct writing {
	const struct checkout *checkout;
	int root;
	struct rule_files attributes;
	struct changes index; /* for git: what it is to write, and the attributes that bear on it */
	struct strvec for_git;
};

static void writing_release(struct writing *writing)
{
	close_fd(&writing->root);
	rule_files_release(&writing->attributes);
	changes_release(&writing->index);
	strvec_release(&writing->for_git);
}

static int read_attributes(struct strbuf *out, const char *path, void *data, struct error *err)
{
	struct writing *writing = data;
	const struct checkout *checkout = writing->checkout;
	unsigned mode;
	struct oid id;

	if (repo_find_path(&mode, &id, checkout->repo, checkout->commit, path, err) < 0)
		return -1;
	if (!S_ISREG(mode))
		return 0;
	changes_add(&writing->index, path, mode, &id);
	return repo_read_file(out, checkout->repo, checkout->commit, path, SIZE_MAX, err);
}

static int needs_git(bool *out, struct writing *writing, const struct change *change,
		     struct error *err)
{
	struct repo *repo = writing->checkout->repo;
	const char *autocrlf = repo_config(repo, "core.autocrlf"),
		   *eol = repo_config(repo, "core.eol");
	size_t size = 0;

	if (rule_files_matter(out, &writing->attributes, change->path, err) < 0)
		return -1;
	*out = *out || writing->checkout->changes->nr > FEW_FILES ||
	       change->new_mode == MODE_SUBMODULE || (eol && !strcasecmp(eol, "crlf")) ||
	       (repo_config_bool(repo, "core.autocrlf", false) &&
		strcasecmp(autocrlf, "input") != 0);
	if (!*out && repo_object_size(&size, repo, &change->new_id, err) < 0)
		return -1;
	*out = *out || size > LARGE_FILE;
	return 0;
}

static int write_path(struct writing *writing, const struct change *change, struct error *err)
{
	bool by_git;

	if (!path_is_allowed(change->path, change->new_mode))
		return error_set(err, "git refuses the path '%s'", change->path);
	if (writing->checkout->written)
		strvec_push(writing->checkout->written, change->path);
	if (needs_git(&by_git, writing, change, err) < 0)
		return -1;
	if (!by_git)
		return write_blob(writing->checkout->repo, writing->root, change, err);
	changes_add(&writing->index, change->path, change->new_mode, &change->new_id);
	strvec_push(&writing->for_git, change->path);
	return 0;
}

static int write_by_git(struct writing *writing, struct error *err)
{
	const struct checkout *checkout = writing->checkout;
	AUTO_FREE char *index = path_join(checkout->scratch, "checkout.index");
	AUTO(process) git = {};
	AUTO(strbuf) paths = {};

	changes_sort(&writing->index);
	if (index_write(index, &(struct index){}, &writing->index, -1, err) < 0)
		return -1;
	paths_join(&paths, &writing->for_git);
	host_git_command(&git, checkout->repo, checkout->folder, index);
	host_git_stream(&git);
	strvec_pushl(&git.argv, "checkout-index", "-f", "-z", "--stdin", NULL);
	return host_git_run(&git, &paths, NULL, err);
}

int checkout_changes(const struct checkout *checkout, struct error *err)
{
	const struct changes *changes = checkout->changes;
	AUTO(writing) writing = { .checkout = checkout, .root = -1 };

	writing.attributes = (struct rule_files){
		.repo = checkout->repo, RULES_ATTRIBUTES, converting, read_attributes, &writing
	};
	if (folder_open_root(&writing.root, checkout->folder, err) < 0)
		return -1;
	for (size_t i = 0; i < changes->nr; i++)
		if (!changes->v[i].new_mode &&
		    delete_path(checkout, writing.root, changes->v[i].path, err) < 0)
			return -1;
	for (size_t i = 0; i < changes->nr; i++)
		if (changes->v[i].new_mode && write_path(&writing, &changes->v[i], err) < 0)
			return -1;
	if (writing.for_git.nr && write_by_git(&writing, err) < 0)
		return error_prefix(err, "cannot check out %s", OID_HEX(checkout->commit));
	if (checkout->backdate)
		backdate(writing.root, changes, time(NULL));
	return 0;
}

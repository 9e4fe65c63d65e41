/* .worktreeinclude: patterns for ignored files of the user's checkout that worktrees get too. */
#include "lib/path.h"
#include "worktree/snapshot/copy.h"
#include "worktree/snapshot/snapshot.h"

static int keep_ignored(struct strvec *ignored, struct repo *repo, const struct strvec *paths,
			struct error *err)
{
	AUTO(process) git = {};
	AUTO(strbuf) input = {};
	AUTO(strbuf) out = {};
	AUTO(strvec) answers = {};

	/* The "./" keeps a leading colon from being taken for pathspec magic. */
	strvec_for_each(path, paths) {
		strbuf_addstr(&input, "./");
		strbuf_add(&input, path, strlen(path) + 1);
	}
	repo_git_command(&git, repo);
	strvec_pushl(&git.argv, "check-ignore", "--no-index", "-z", "--stdin", NULL);
	if (process_run(&git, &input, &out, err) < 0 && git.status != 1)
		return -1;
	error_release(err);
	paths_split(&answers, &out);
	strvec_for_each(answer, &answers)
		strvec_push(ignored, answer + strlen("./"));
	return 0;
}

static int open_checkout(const struct repo *repo)
{
	return repo->top ? folder_open(AT_FDCWD, repo->top) : -1;
}

int worktree_list_included(struct strvec *paths, struct cache_key *key, struct repo *repo,
			   struct error *err)
{
	AUTO_CLOSE int top = open_checkout(repo);
	AUTO(strbuf) out = {};
	AUTO(strvec) named = {};

	if (file_exists(top, ".worktreeinclude") &&
	    repo_git(&out, repo, err, "ls-files", "-z", "--others", "--ignored",
		     "--exclude-from=.worktreeinclude", NULL) < 0)
		return error_prefix(err, ".worktreeinclude");
	paths_split(&named, &out);
	if (named.nr && keep_ignored(paths, repo, &named, err) < 0)
		return error_prefix(err, ".worktreeinclude");
	cache_key_init(key);
	strvec_for_each(path, paths) {
		AUTO_FREE char *line = NULL;
		struct stat st = {};

		fstatat(top, path, &st, AT_SYMLINK_NOFOLLOW);
		line = xasprintf("%s %ju %jd.%ld", path, (uintmax_t)st.st_ino,
				 (intmax_t)st.st_ctim.tv_sec, st.st_ctim.tv_nsec);
		cache_key_add(key, line);
	}
	cache_key_end(key);
	return 0;
}

int includes_find(struct snapshot *snapshot, struct error *err)
{
	if (!snapshot->spec.included)
		return worktree_list_included(&snapshot->included, &snapshot->includes,
					      snapshot->repo, err);
	cache_key_init(&snapshot->includes);
	cache_key_add(&snapshot->includes, snapshot->spec.included);
	cache_key_end(&snapshot->includes);
	return paths_load(&snapshot->included, snapshot->spec.included, "included", err);
}

/* The base need not be the user's HEAD, and what it tracks comes first. */
static int is_free(bool *out, const struct snapshot *snapshot, const char *path, struct error *err)
{
	AUTO_FREE char *part = xstrdup(path);
	unsigned mode;

	if (repo_find_topmost(&mode, part, snapshot->repo, &snapshot->commit, err) < 0)
		return -1;
	*out = !mode;
	return 0;
}

int includes_copy(struct snapshot *snapshot, struct error *err)
{
	AUTO_FREE char *copy =
		snapshot->spec.included ? path_join(snapshot->spec.included, "tree") : NULL;
	AUTO_CLOSE int top = copy ? folder_open(AT_FDCWD, copy) : open_checkout(snapshot->repo);
	AUTO_CLOSE int root = -1;
	AUTO(strvec) earlier = {};
	bool vacant;

	if (folder_open_root(&root, snapshot->tree, err) < 0 ||
	    paths_load(&earlier, snapshot->entry.data, "included", err) < 0)
		return -1;
	strvec_for_each(path, &earlier)
		if (is_free(&vacant, snapshot, path, err) < 0 ||
		    (vacant && path_remove(root, path, err) < 0))
			return -1;
	strvec_for_each(path, &snapshot->included)
		if (is_free(&vacant, snapshot, path, err) < 0 ||
		    (vacant && copy_path(top, root, path, err) < 0))
			return error_prefix(err, ".worktreeinclude");
	return paths_save(&snapshot->included, snapshot->entry.data, "included", err);
}

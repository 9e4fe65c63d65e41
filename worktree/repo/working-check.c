/* What stands in the way of a change to the user's checkout. */
#include "lib/path.h"
#include "worktree/repo/index.h"
#include "worktree/repo/merge.h"
#include "worktree/repo/paths.h"

struct survey {
	struct obstacle *out;
	struct repo *repo;
	const struct oid *from;
	int top;
};

static void survey_release(struct survey *survey)
{
	close_fd(&survey->top);
}

void obstacle_release(struct obstacle *obstacle)
{
	free(steal(obstacle->path));
}

static void report(struct survey *survey, int kind, const char *path)
{
	if (!survey->out->kind)
		*survey->out = (struct obstacle){ kind, xstrdup(path) };
}

static void require_writable(struct survey *survey, const char *folder)
{
	if (faccessat(survey->top, folder, R_OK | W_OK | X_OK, AT_EACCESS) < 0)
		report(survey, OBSTACLE_READ_ONLY, folder);
}

/* Only a tracked file may be replaced. Whether it is unchanged is checked separately. */
static void require_tracked(const char *path, const struct stat *st, void *data)
{
	struct survey *survey = data;
	AUTO(error) err = {};
	unsigned mode;
	struct oid id;

	if (S_ISDIR(st->st_mode))
		require_writable(survey, path);
	else if (!survey->out->kind &&
		 (repo_find_path(&mode, &id, survey->repo, survey->from, path, &err) < 0 ||
		  !(S_ISREG(mode) || S_ISLNK(mode))))
		report(survey, OBSTACLE_UNTRACKED, path);
}

/* git leaves the folder of a submodule alone, unless a file is to take its place. */
static bool spares_folder(const struct change *change)
{
	return (change->new_mode ? change->new_mode : change->old_mode) == MODE_SUBMODULE;
}

static void look_along(struct survey *survey, const struct change *change)
{
	const char *path = change->path;

	for (size_t len = strcspn(path, "/");; len += 1 + strcspn(path + len + 1, "/")) {
		AUTO_FREE char *part = xstrndup(path, len), *parent = path_parent(part);
		struct stat st;
		bool there = !fstatat(survey->top, part, &st, AT_SYMLINK_NOFOLLOW);

		if (there && S_ISDIR(st.st_mode) && path[len])
			continue;
		if (there || change->new_mode)
			require_writable(survey, parent);
		if (there && !(S_ISDIR(st.st_mode) && spares_folder(change)))
			path_walk(survey->top, part, require_tracked, survey);
		return;
	}
}

/* Uses a fresh index, since the user's may mark a changed file as assume-unchanged. */
static int compare_content(struct survey *survey, const struct changes *changes, const char *index,
			   struct error *err)
{
	AUTO(changes) replaced = {};
	AUTO(process) git = {};
	AUTO(strbuf) differing = {};
	struct stat st;

	for (const struct change *c = changes->v; changes->nr && c < changes->v + changes->nr; c++)
		if (c->old_mode && c->old_mode != MODE_SUBMODULE &&
		    path_stat(&st, survey->top, c->path))
			changes_add(&replaced, c->path, c->old_mode, &c->old_id);
	if (!replaced.nr)
		return 0;
	changes_sort(&replaced);
	repo_git_command(&git, survey->repo);
	strvec_pushf(&git.env, "GIT_INDEX_FILE=%s", index);
	strvec_pushl(&git.argv, "-c", "core.fsmonitor=false", "ls-files", "-z", "--modified", NULL);
	if (index_write(index, &(struct index){}, &replaced, -1, err) < 0 ||
	    process_run(&git, NULL, &differing, err) < 0)
		return -1;
	if (differing.len)
		report(survey, OBSTACLE_EDITED, differing.buf);
	return 0;
}

static bool is_ignored(struct repo *repo, const char *path)
{
	/* The "./" keeps a leading colon from being taken for pathspec magic. */
	AUTO_FREE char *plain = path_join(".", path);
	AUTO(error) err = {};

	return !repo_git(NULL, repo, &err, "check-ignore", "-q", plain, NULL);
}

int working_find_obstacle(struct obstacle *out, struct repo *repo, const struct oid *from,
			  const struct changes *changes, struct error *err)
{
	AUTO(survey) survey = { out, repo, from, folder_open(AT_FDCWD, repo->top) };
	AUTO_FREE char *index = xasprintf("%s/agent-index.%ld", repo->git_dir, (long)getpid());
	int result;

	if (survey.top < 0)
		return error_errno(err, "cannot open '%s'", repo->top);
	for (size_t i = 0; i < changes->nr && !out->kind; i++)
		look_along(&survey, &changes->v[i]);
	if (out->kind == OBSTACLE_UNTRACKED && is_ignored(repo, out->path))
		out->kind = OBSTACLE_IGNORED;
	result = out->kind ? 0 : compare_content(&survey, changes, index, err);
	unlink(index);
	return result;
}

int working_list_edits(struct strvec *edited, struct strvec *staged, struct repo *repo,
		       struct error *err)
{
	AUTO(strbuf) status = {};
	AUTO(strvec) lines = {};

	if (repo_git(&status, repo, err, "status", "--porcelain", "-z", "--no-renames",
		     "--untracked-files=no", "--ignore-submodules=dirty", NULL) < 0)
		return -1;
	paths_split(&lines, &status);
	strvec_for_each(line, &lines) {
		strvec_push(edited, line + strlen("XY "));
		if (*line != ' ')
			strvec_push(staged, line + strlen("XY "));
	}
	strvec_sort(edited);
	strvec_sort(staged);
	return 0;
}

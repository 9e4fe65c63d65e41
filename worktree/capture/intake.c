#include "worktree/capture/intake.h"

#include "lib/path.h"
#include "worktree/repo/index.h"

#define RULE_FILE_MAX (8 * MIB)

static int read_rule_file(struct strbuf *out, struct intake *intake, int root, const char *path,
			  struct error *err)
{
	AUTO_CLOSE int parent = folder_open_parent(root, path, false);
	const char *name = path_name(path);
	struct stat st;

	if (fstatat(parent, name, &st, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(st.st_mode))
		return 0;
	if ((size_t)st.st_size > RULE_FILE_MAX) {
		intake->oversized = strcmp(name, ".gitignore") ? ".gitattributes" : ".gitignore";
		return 0;
	}
	file_make_readable(parent, name, &st);
	return file_read_untrusted(out, parent, name, RULE_FILE_MAX, err);
}

/* A hidden file's rules hold although the role could not see them. */
static int read_rules(struct strbuf *out, const char *path, void *data, struct error *err)
{
	struct intake *intake = data;
	struct worktree *worktree = intake->worktree;
	unsigned mode;
	struct oid id;

	if (paths_cover(&worktree->touched, path) && !paths_have(&worktree->hidden, path))
		return read_rule_file(out, intake, intake->root, path, err);
	if (repo_find_path(&mode, &id, worktree->repo, &worktree->commit, path, err) < 0)
		return -1;
	if (S_ISREG(mode))
		return repo_read_file(out, worktree->repo, &worktree->commit, path, SIZE_MAX, err);
	if (paths_cover(&worktree->submodules, path) || paths_cover(&worktree->outputs, path))
		return read_rule_file(out, intake, intake->original, path, err);
	return 0;
}

int intake_open(struct intake *intake, struct worktree *worktree, struct error *err)
{
	static const char *const any[] = { "", NULL };
	static const char *const converting[] = { "filter", "ident", "encoding", NULL };

	intake->worktree = worktree;
	intake->ignore =
		(struct rule_files){ worktree->repo, RULES_IGNORE, any, read_rules, intake };
	intake->attributes = (struct rule_files){ worktree->repo, RULES_ATTRIBUTES, converting,
						  read_rules, intake };
	intake->folder = path_join(worktree->entry.data, INTAKE_FOLDER);
	intake->stage_path = path_join(intake->folder, "stage");
	intake->original = folder_open(AT_FDCWD, worktree->original);
	if (folder_open_root(&intake->root, worktree->root, err) < 0)
		return -1;
	return worktree_scan(worktree, intake->root, err);
}

void intake_release(struct intake *intake)
{
	close_fd(&intake->questions);
	close_fd(&intake->answers);
	process_release(&intake->checker);
	close_fd(&intake->root);
	close_fd(&intake->original);
	close_fd(&intake->stage);
	rule_files_release(&intake->ignore);
	rule_files_release(&intake->attributes);
	strbuf_release(&intake->answer);
	strvec_release(&intake->indexed);
	strvec_release(&intake->included);
	free(intake->struck);
	free(intake->stage_path);
	free(intake->folder);
}

int intake_is_forced(bool *out, struct intake *intake, const char *path, bool folder,
		     struct error *err)
{
	if (!intake->index_read) {
		AUTO_FREE char *snapshot = path_parent(intake->worktree->original);

		intake->index_read = true;
		index_list_names(&intake->indexed, intake->root);
		if (paths_load(&intake->included, snapshot, "included", err) < 0)
			return -1;
		strvec_sort(&intake->included);
	}
	*out = folder ? paths_any_below(&intake->indexed, path)
		      : paths_have(&intake->indexed, path) && !paths_cover(&intake->included, path);
	return 0;
}

int intake_stage_rules(struct intake *intake, struct rule_files *rules, struct error *err)
{
	/* A capture that was killed may have left the folder. */
	if (intake->stage < 0 && (tree_remove(AT_FDCWD, intake->folder, err) < 0 ||
				  dir_make(AT_FDCWD, intake->stage_path, 0700, err) < 0 ||
				  folder_open_root(&intake->stage, intake->stage_path, err) < 0))
		return -1;
	return rule_files_stage(rules, intake->stage, err);
}

static int stage_folder(struct intake *intake, const char *path, struct error *err)
{
	AUTO_CLOSE int fd = folder_open_path(intake->stage, path, true);

	return fd < 0 ? error_errno(err, "cannot stage '%s'", path) : 0;
}

static int start_checker(struct intake *intake, struct error *err)
{
	struct process *git = &intake->checker;
	AUTO_FREE char *no_index = path_join(intake->folder, "none");
	AUTO_CLOSE int input = -1, output = -1;

	if (process_pipe(&input, &intake->questions, err) < 0 ||
	    process_pipe(&intake->answers, &output, err) < 0)
		return -1;
	host_git_command(git, intake->worktree->repo, intake->stage_path, no_index);
	strvec_pushl(&git->argv, "check-ignore", "--no-index", "--stdin", "-z", "--verbose",
		     "--non-matching", NULL);
	git->fd[0] = input;
	git->fd[1] = output;
	git->fd[2] = PROCESS_NULL;
	return process_start(git, err);
}

/* An answer is four fields: the file, the line, the deciding pattern and the path. */
static int read_answer(bool *ignored, struct intake *intake, struct error *err)
{
	struct strbuf *answer = &intake->answer;
	size_t at = 0;

	strbuf_setlen(answer, 0);
	for (int field = 0; field < 4; field++) {
		while (at >= answer->len || !memchr(answer->buf + at, '\0', answer->len - at))
			if (fd_read_some(answer, intake->answers) <= 0)
				return error_set(err, "'git check-ignore' ended early");
		if (field == 2)
			*ignored = answer->buf[at] && answer->buf[at] != '!';
		at += strlen(answer->buf + at) + 1;
	}
	return 0;
}

int intake_is_ignored(bool *out, struct intake *intake, const char *path, bool folder,
		      struct error *err)
{
	AUTO_FREE char *question = NULL;

	if (rule_files_matter(out, &intake->ignore, path, err) < 0)
		return -1;
	if (!*out)
		return 0;
	if (intake_stage_rules(intake, &intake->ignore, err) < 0 ||
	    (folder && stage_folder(intake, path, err) < 0) ||
	    (!intake->checker.pid && start_checker(intake, err) < 0))
		return -1;
	/* The "./" keeps a leading colon from being taken for pathspec magic. */
	question = xasprintf("./%s", path);
	if (fd_write_all(intake->questions, question, strlen(question) + 1, err) < 0)
		return error_prefix(err, "'git check-ignore' ended early");
	return read_answer(out, intake, err);
}

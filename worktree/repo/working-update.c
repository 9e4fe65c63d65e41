/*
 * Changing the user's files in full or not at all. The new ones are written to a folder
 * beside them first. All that follows is renames, each of which can be taken back.
 */
#include "lib/file.h"
#include "lib/path.h"
#include "worktree/repo/checkout.h"
#include "worktree/repo/merge.h"
#include "worktree/repo/paths.h"

struct step {
	char *from, *to; /* from the top; with no `from`, a folder was made */
};

struct update {
	int top;
	char *stage; /* holds new/, and what was replaced under numbers */
	struct step *steps;
	size_t nr;
};

static void update_release(struct update *update)
{
	for (size_t i = 0; i < update->nr; i++) {
		free(update->steps[i].from);
		free(update->steps[i].to);
	}
	free(update->steps);
	free(update->stage);
	close_fd(&update->top);
}

static int take_step(struct update *update, const char *from, const char *to)
{
	if ((from ? renameat(update->top, from, update->top, to) : mkdirat(update->top, to, 0777)) <
	    0)
		return -1;
	*ARRAY_APPEND(update->steps, update->nr) =
		(struct step){ xstrdup_or_null(from), xstrdup(to) };
	return 0;
}

static bool take_back(const struct update *update)
{
	bool restored = true;

	for (size_t i = update->nr; i--;) {
		const struct step *step = &update->steps[i];

		restored &= !(step->from ? renameat(update->top, step->to, update->top, step->from)
					 : unlinkat(update->top, step->to, AT_REMOVEDIR));
	}
	return restored;
}

static int set_aside(struct update *update, const char *path)
{
	AUTO_FREE char *aside = xasprintf("%s/%zu", update->stage, update->nr);
	struct stat st;

	return path_stat(&st, update->top, path) ? take_step(update, path, aside) : 0;
}

/* By now nothing is at the path, or folders with no file in them. */
static int put_in_place(struct update *update, const char *path)
{
	AUTO_FREE char *staged = xasprintf("%s/new/%s", update->stage, path);

	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		AUTO_FREE char *folder = xstrndup(path, slash - path);

		if (!file_exists(update->top, folder) && take_step(update, NULL, folder) < 0)
			return -1;
	}
	return set_aside(update, path) < 0 ? -1 : take_step(update, staged, path);
}

static bool is_file(unsigned mode)
{
	return mode && mode != MODE_SUBMODULE;
}

static int swap(struct update *update, const struct changes *changes, struct error *err)
{
	for (size_t i = 0; i < changes->nr; i++)
		if (is_file(changes->v[i].old_mode) && set_aside(update, changes->v[i].path) < 0)
			return error_errno(err, "cannot replace '%s'", changes->v[i].path);
	for (size_t i = 0; i < changes->nr; i++)
		if (is_file(changes->v[i].new_mode) && put_in_place(update, changes->v[i].path) < 0)
			return error_errno(err, "cannot write '%s'", changes->v[i].path);
	return 0;
}

static void remove_emptied_folders(int top, const struct changes *changes)
{
	for (size_t i = 0; i < changes->nr; i++) {
		AUTO_FREE char *folder = xstrdup(changes->v[i].path);

		for (char *slash; !changes->v[i].new_mode && (slash = strrchr(folder, '/'));) {
			AUTO_CLOSE int parent = -1;

			*slash = '\0';
			parent = folder_open_parent(top, folder, false);
			if (unlinkat(parent, path_name(folder), AT_REMOVEDIR) < 0)
				break;
		}
	}
}

static int write_new_files(const char *stage, struct repo *repo, const struct oid *to,
			   const struct changes *changes, struct error *err)
{
	AUTO_FREE char *folder = path_join(stage, "new");
	AUTO(changes) files = {};

	for (size_t i = 0; i < changes->nr; i++)
		if (is_file(changes->v[i].new_mode))
			changes_add(&files, changes->v[i].path, changes->v[i].new_mode,
				    &changes->v[i].new_id);
	if (dir_make(AT_FDCWD, folder, 0777, err) < 0)
		return -1;
	return checkout_changes(&(struct checkout){ repo, to, &files, folder, stage }, err);
}

int working_update(struct repo *repo, const struct oid *to, const struct changes *changes,
		   struct error *err)
{
	AUTO_FREE char *stage = path_join(repo->top, ".git-agent-apply.XXXXXX");
	AUTO(update) update = { .top = folder_open(AT_FDCWD, repo->top) };
	AUTO(error) ignored = {};
	sigset_t all, before;
	int result;

	if (!mkdtemp(stage))
		return error_errno(err, "cannot make a folder in '%s'", repo->top);
	update.stage = xstrdup(path_name(stage));
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	result = write_new_files(stage, repo, to, changes, err) < 0 ? -1
								    : swap(&update, changes, err);
	if (!result)
		remove_emptied_folders(update.top, changes);
	if (result < 0 && !take_back(&update)) {
		error_prepend(err, "some files could not be put back, and are in '%s'", stage);
	} else {
		if (result < 0)
			error_prepend(err, "nothing was applied");
		error_ignore(tree_remove(AT_FDCWD, stage, &ignored), &ignored);
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	return result;
}

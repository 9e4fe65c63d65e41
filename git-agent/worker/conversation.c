#include "git-agent/worker/conversation.h"

#include "lib/path.h"
#include "worktree/snapshot/copy.h"

#define IN_SCRATCH "conversation"
#define CONVERSATION_MAX (1024 * MIB)

static char *folder_of(const struct repo *repo, const char *run)
{
	return xasprintf("%s/agent-conversations-%lu/%s", repo->common_dir,
			 (unsigned long)geteuid(), run);
}

int conversation_open(char **folder, bool *found, struct repo *repo, const struct job *job,
		      const char *agent, const struct worktree *worktree, struct error *err)
{
	AUTO_FREE char *kept = folder_of(repo, job->run);
	AUTO_FREE char *copy = path_join(worktree_scratch(worktree), IN_SCRATCH);
	AUTO_CLOSE int to = -1;

	*folder = path_join(copy, agent);
	*found = false;
	if (dir_make(AT_FDCWD, *folder, 0700, err) < 0 || folder_open_root(&to, copy, err) < 0)
		return -1;
	strvec_for_each(candidate, &job->earlier) {
		AUTO_FREE char *path = path_join(kept, candidate);
		AUTO_CLOSE int from = folder_open(AT_FDCWD, path);

		if ((*found = from >= 0 && file_exists(from, agent)))
			return copy_entry(from, to, agent, err);
	}
	return 0;
}

/* It is copied beside its place first, so that a crash leaves no half of one. */
static int keep(int copy, const char *run_folder, const char *candidate, struct error *err)
{
	AUTO_FREE char *place = path_join(run_folder, candidate);
	AUTO_FREE char *aside = xasprintf("%s.new", place);
	AUTO_CLOSE int to = -1;

	if (tree_remove(AT_FDCWD, aside, err) < 0 || dir_make(AT_FDCWD, aside, 0700, err) < 0 ||
	    folder_open_root(&to, aside, err) < 0 || copy_entry(copy, to, ".", err) < 0 ||
	    tree_remove(AT_FDCWD, place, err) < 0)
		return -1;
	return rename(aside, place) < 0 ? error_errno(err, "cannot write '%s'", place) : 0;
}

/* Not its disk space: the copy of a sparse file or of a hard link takes its full size. */
static void add_size(UNUSED const char *path, const struct stat *st, void *bytes)
{
	if (S_ISREG(st->st_mode))
		*(uint64_t *)bytes += MIN((uint64_t)st->st_size, CONVERSATION_MAX + 1);
}

void conversation_keep(struct repo *repo, const char *run, const char *candidate,
		       const struct worktree *worktree)
{
	AUTO_FREE char *path = path_join(worktree_scratch(worktree), IN_SCRATCH);
	AUTO_FREE char *run_folder = folder_of(repo, run);
	AUTO_CLOSE int copy = folder_open(AT_FDCWD, path);
	AUTO(error) err = {};
	uint64_t bytes = 0;

	if (copy < 0)
		return;
	path_make_accessible(AT_FDCWD, path);
	path_walk(AT_FDCWD, path, add_size, &bytes);
	if (bytes && bytes <= CONVERSATION_MAX)
		error_ignore(keep(copy, run_folder, candidate, &err), &err);
}

int conversation_forget(struct repo *repo, const char *run, struct error *err)
{
	AUTO_FREE char *folder = folder_of(repo, run);

	return tree_remove(AT_FDCWD, folder, err);
}

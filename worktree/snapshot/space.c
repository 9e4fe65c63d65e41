/* The disk space that a role takes, told by the files' change times, which it cannot set. */
#include "lib/clock.h"
#include "lib/path.h"
#include "worktree/repo/paths.h"
#include "worktree/snapshot/driver.h"

struct written_file {
	char *path;
	uint64_t bytes;
	bool tracked, only_link;
};

struct written {
	const struct timespec *since;
	uint64_t bytes;
	bool listing;
	struct written_file *v;
	size_t nr;
};

static void written_release(struct written *written)
{
	for (size_t i = 0; i < written->nr; i++)
		free(written->v[i].path);
	free(written->v);
}

static void note(const char *path, const struct stat *st, void *data)
{
	struct written *written = data;

	if (clock_compare(&st->st_ctim, written->since) <= 0)
		return;
	written->bytes += file_disk_usage(st);
	if (written->listing && S_ISREG(st->st_mode))
		*ARRAY_APPEND(written->v, written->nr) =
			(struct written_file){ xstrdup(path), MAX(file_disk_usage(st), KIB), false,
					       st->st_nlink == 1 };
}

uint64_t worktree_written(const struct worktree *worktree, const struct timespec *since)
{
	struct written written = { since };

	path_walk(AT_FDCWD, worktree->root, note, &written);
	path_walk(AT_FDCWD, worktree->scratch, note, &written);
	if (worktree->home && !worktree->driver->layered)
		path_walk(AT_FDCWD, worktree->home, note, &written);
	return written.bytes;
}

static int most_wanted_first(const void *a, const void *b)
{
	const struct written_file *one = a, *other = b;

	if (one->tracked != other->tracked)
		return one->tracked ? -1 : 1;
	return (one->bytes > other->bytes) - (one->bytes < other->bytes);
}

static bool is_tracked(const struct worktree *worktree, const char *path)
{
	AUTO(error) err = {};
	unsigned mode;
	struct oid id;

	return !repo_find_path(&mode, &id, worktree->repo, &worktree->commit, path, &err) && mode;
}

/* An overlay that is still being unmounted would hold on to a file that is only unlinked. */
static void discard(int root, const struct written_file *file)
{
	AUTO_CLOSE int parent = folder_open_parent(root, file->path, false);

	if (file->only_link)
		close_fd(
			&(int){ openat(parent, path_name(file->path),
				       O_WRONLY | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) });
	unlinkat(parent, path_name(file->path), 0);
}

/* Appends what it removes to `gone`, unless that is NULL. */
static void shed_folder(struct strvec *gone, const struct worktree *worktree, const char *folder,
			const struct timespec *since, uint64_t keep)
{
	AUTO(written) written = { since, .listing = true };
	AUTO_CLOSE int root = -1;

	path_make_accessible(AT_FDCWD, folder);
	root = folder_open(AT_FDCWD, folder);
	path_walk(root, "", note, &written);
	for (size_t i = 0; keep && i < written.nr; i++)
		written.v[i].tracked = is_tracked(worktree, written.v[i].path);
	if (written.nr)
		qsort(written.v, written.nr, sizeof(*written.v), most_wanted_first);
	for (size_t i = 0; i < written.nr; i++) {
		if (written.v[i].bytes <= keep) {
			keep -= written.v[i].bytes;
			continue;
		}
		discard(root, &written.v[i]);
		if (gone && !path_is_within(written.v[i].path, ".git"))
			strvec_push(gone, written.v[i].path);
	}
}

void worktree_shed(struct worktree *worktree, const struct timespec *since, uint64_t keep)
{
	AUTO(error) err = {};

	shed_folder(NULL, worktree, worktree->scratch, since, 0);
	if (worktree->home && !worktree->driver->layered)
		shed_folder(NULL, worktree, worktree->home, since, 0);
	if (!worktree->owned) {
		shed_folder(NULL, worktree, worktree->root, since, 0);
		return;
	}
	shed_folder(&worktree->shed, worktree, worktree->root, since, keep);
	strvec_extend(&worktree->hidden, &worktree->shed);
	strvec_sort(&worktree->hidden);
	error_ignore(paths_save(&worktree->hidden, worktree->entry.data, "hidden", &err), &err);
}

/* What an evaluator left in its worktree: changes to protected files, and JUnit reports. */
#include "git-agent/worker/pass.h"
#include "lib/text.h"
#include "worktree/policy/files.h"
#include "worktree/repo/paths.h"

/* Each is a mount. A change to one of the rest is only found afterwards. */
#define SEALED_MAX 1000
#define REPORTS_MAX 100000

int protected_load(struct worker *worker, struct error *err)
{
	struct strvec *files = &worker->protected;

	if (worker->knows_protected)
		return 0;
	if (worker_open_snapshot(worker, err) < 0)
		return -1;
	strvec_for_each(guarded, &worker->settings->config.policy.guarded) {
		AUTO_FREE char *path = normalize_path(guarded);
		unsigned mode;
		struct oid id;

		if (repo_find_path(&mode, &id, worker->place->repo, &worker->job->base, path, err) <
		    0)
			return -1;
		if (S_ISREG(mode) && !policy_names_for_writing(worker->policy, path) &&
		    !policy_protects(worker->policy, path))
			strvec_push(files, path);
	}
	if (snapshot_list_protected(files, worker->snapshot, err) < 0)
		return -1;
	for (size_t i = 0; i < MIN(files->nr, SEALED_MAX); i++)
		strvec_push(&worker->sealed, files->v[i]);
	strvec_sort(files);
	worker->knows_protected = true;
	return 0;
}

const char *protected_find_touched(const struct worker *worker, const struct strvec *touched)
{
	strvec_for_each(path, touched)
		if (paths_have(&worker->protected, path) ||
		    paths_any_below(&worker->protected, path))
			return path;
	return NULL;
}

struct finder {
	const struct globs *globs;
	struct strvec *files;
};

static void note_match(const char *path, const struct stat *st, void *data)
{
	struct finder *finder = data;

	/* In an overlay's upper layer, a device stands for a file that was removed. */
	if (!S_ISDIR(st->st_mode) && !S_ISCHR(st->st_mode) && globs_match(finder->globs, path))
		strvec_push(finder->files, path);
}

static int read_report(json_object *tests, int root, const char *path, const char *prefix,
		       struct error *err)
{
	AUTO_CLOSE int folder = folder_open_parent(root, path, false);
	AUTO_CLOSE int fd =
		openat(folder, path_name(path), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	return fd < 0 ? error_errno(err, "it cannot be opened")
		      : junit_read(tests, fd, prefix, err);
}

/* Only what the evaluator wrote counts, and never a report that was committed or set up. */
int reports_read(json_object *tests, struct strvec *files, int root, const struct strvec *touched,
		 const struct strvec *patterns, const char *prefix, struct error *err)
{
	AUTO_PTR(globs) globs = NULL;

	if (globs_compile(&globs, patterns, err) < 0)
		return -1;
	strvec_for_each(path, touched)
		path_walk(root, path, note_match, &(struct finder){ globs, files });
	if (files->nr > REPORTS_MAX)
		return error_set(err, "more than %d files match '%s'", REPORTS_MAX, patterns->v[0]);
	strvec_sort(files);
	strvec_for_each(path, files) {
		AUTO_FREE char *shown = text_quote_path(path);

		if (read_report(tests, root, path, prefix, err) < 0)
			return error_prefix(err, "cannot read the test results in %s", shown);
	}
	return 0;
}

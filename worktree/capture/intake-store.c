/* From the files that a role left to their blobs. */
#include <sys/mman.h>

#include "lib/parallel.h"
#include "lib/path.h"
#include "worktree/capture/intake.h"
#include "worktree/repo/index.h"
#include "worktree/snapshot/copy.h"

/* Beyond these, git's one streamed pack is worth its process. */
#define FEW_FILES 100

#define FILES_A_PACK 1000
#define PACKS_MAX 4

/* The files that git is to store. They are divided into `shares` parts, stored side by side. */
struct batch {
	struct intake *intake;
	struct change *changes;
	size_t *v; /* places in `changes` */
	size_t nr, shares;
	struct strvec unstaged;
};

static void batch_release(struct batch *batch)
{
	free(batch->v);
	strvec_release(&batch->unstaged);
}

/* Line endings are converted on the way in only where there is a carriage return. */
static int might_convert(bool *out, struct intake *intake, const char *path,
			 const struct strbuf *content, struct error *err)
{
	bool has_cr = content->len && memchr(content->buf, '\r', content->len);

	if (rule_files_matter(out, &intake->attributes, path, err) < 0)
		return -1;
	*out = *out || has_cr;
	return 0;
}

/* A role's git has no filters, so `git checkout` there restores a file's unfiltered content. */
static bool is_taken_back(const struct intake *intake, const struct change *change,
			  const struct stat *st)
{
	AUTO_FREE char *path = path_join(intake->worktree->root, change->path);
	AUTO(error) err = {};
	size_t size;
	struct oid id;

	return S_ISREG(st->st_mode) && S_ISREG(change->old_mode) &&
	       !repo_object_size(&size, intake->worktree->repo, &change->old_id, &err) &&
	       size == (size_t)st->st_size && repo_hash_file(&id, path) &&
	       oid_equal(&id, &change->old_id) &&
	       !path_same_content(intake->root, intake->original, change->path);
}

static bool holds_secret(const struct secrets *secrets, int parent, const char *name, size_t size)
{
	AUTO_CLOSE int fd = openat(parent, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	void *content = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	bool found = false;

	if (content == MAP_FAILED)
		return false;
	strvec_for_each(secret, &secrets->values)
		found = found || memmem(content, size, secret, strlen(secret));
	munmap(content, size);
	return found;
}

/* A filter such as LFS stores content outside the blob, so secrets are struck before it runs. */
static int stage_struck(struct intake *intake, int parent, const char *path, const struct stat *st,
			struct error *err)
{
	AUTO(strbuf) content = {};
	AUTO_CLOSE int target = -1;

	if (intake_stage_rules(intake, &intake->attributes, err) < 0 ||
	    file_read_untrusted(&content, parent, path_name(path), st->st_size, err) < 0)
		return -1;
	secrets_strike(intake->secrets, &content);
	if (!intake->struck)
		intake->struck = xstrdup(path);
	target = folder_open_parent(intake->stage, path, true);
	return file_write(target, path_name(path), content.buf, content.len, st->st_mode & 0777,
			  err);
}

/* Stores a file itself, or leaves its id zero for git. */
static int store_file(struct batch *batch, struct change *change, bool few, struct error *err)
{
	struct intake *intake = batch->intake;
	AUTO_CLOSE int parent = folder_open_parent(intake->root, change->path, false);
	const char *name = path_name(change->path);
	AUTO(strbuf) content = {};
	struct stat st;
	bool by_git;

	if (fstatat(parent, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return error_errno(err, "cannot read '%s'", change->path);
	file_make_readable(parent, name, &st);
	few = few && (size_t)st.st_size <= LARGE_FILE;
	if ((few && path_read(&content, parent, name, st.st_mode, LARGE_FILE, err) < 0) ||
	    might_convert(&by_git, intake, change->path, &content, err) < 0)
		return -1;
	if (by_git && is_taken_back(intake, change, &st)) {
		change->new_id = change->old_id;
		return 0;
	}
	if (by_git && intake->secrets->values.nr &&
	    holds_secret(intake->secrets, parent, name, st.st_size))
		return stage_struck(intake, parent, change->path, &st, err);
	if (few && !by_git)
		return repo_write_blob(&change->new_id, intake->worktree->repo, content.buf,
				       content.len, err);
	strvec_push(&batch->unstaged, change->path);
	return intake_stage_rules(intake, &intake->attributes, err);
}

static int stage_files(size_t share, void *data, struct error *err)
{
	const struct batch *batch = data;
	const struct intake *intake = batch->intake;
	size_t nr = batch->unstaged.nr;

	for (size_t i = nr * share / batch->shares; i < nr * (share + 1) / batch->shares; i++) {
		const char *path = batch->unstaged.v[i], *name = path_name(path);
		AUTO_CLOSE int from = folder_open_parent(intake->root, path, false);
		AUTO_CLOSE int to = folder_open_parent(intake->stage, path, true);

		if (linkat(from, name, to, name, 0) < 0 &&
		    copy_path(intake->root, intake->stage, path, err) < 0)
			return -1;
	}
	return 0;
}

static struct change *staged(const struct batch *batch, size_t i)
{
	return &batch->changes[batch->v[i]];
}

/* git leaves the line endings of a file alone if its old version had carriage returns. */
static int write_old_index(const char *path, const struct batch *batch, size_t share,
			   struct error *err)
{
	AUTO(changes) old = {};

	for (size_t i = share; i < batch->nr; i += batch->shares)
		if (S_ISREG(staged(batch, i)->old_mode))
			changes_add(&old, staged(batch, i)->path, staged(batch, i)->old_mode,
				    &staged(batch, i)->old_id);
	return index_write(path, &(struct index){}, &old, -1, err);
}

static int read_new_ids(const char *path, const struct batch *batch, size_t share,
			struct error *err)
{
	AUTO(index) index = {};
	struct index_cursor entry = {};

	if (index_open(&index, path, err) < 0)
		return -1;
	for (size_t i = share; i < batch->nr; i += batch->shares) {
		if (!index_next(&entry, &index) || strcmp(entry.path, staged(batch, i)->path) != 0)
			return error_set(err, "git did not take the file '%s'",
					 staged(batch, i)->path);
		staged(batch, i)->new_id = entry.id;
	}
	return 0;
}

/* git streams each file above the threshold into one pack. */
static int store_by_git(size_t share, void *data, struct error *err)
{
	const struct batch *batch = data;
	AUTO_FREE char *index = xasprintf("%s/index.%zu", batch->intake->folder, share);
	AUTO(process) git = {};
	AUTO(strbuf) input = {};

	for (size_t i = share; i < batch->nr; i += batch->shares)
		strbuf_add(&input, staged(batch, i)->path, strlen(staged(batch, i)->path) + 1);
	host_git_command(&git, batch->intake->worktree->repo, batch->intake->stage_path, index);
	host_git_stream(&git);
	if (batch->nr > FEW_FILES)
		strvec_pushl(&git.argv, "-c", "core.bigFileThreshold=1", NULL);
	strvec_pushl(&git.argv, "-c", "pack.compression=1", "update-index", "--add", "-z",
		     "--stdin", NULL);
	if (write_old_index(index, batch, share, err) < 0 ||
	    host_git_run(&git, &input, NULL, err) < 0)
		return -1;
	return read_new_ids(index, batch, share, err);
}

int intake_store(struct intake *intake, struct changes *changes, struct error *err)
{
	AUTO(batch) batch = { .intake = intake, .changes = changes->v };
	size_t files = 0;

	changes_sort(changes);
	for (size_t i = 0; i < changes->nr; i++)
		files += !!changes->v[i].new_mode;
	for (size_t i = 0; i < changes->nr; i++) {
		struct change *change = &changes->v[i];

		if (change->new_mode && store_file(&batch, change, files <= FEW_FILES, err) < 0)
			return -1;
		if (change->new_mode && oid_is_zero(&change->new_id))
			*ARRAY_APPEND(batch.v, batch.nr) = i;
	}
	if (!batch.nr)
		return 0;
	batch.shares = parallel_shares(MIN(batch.nr / FILES_A_PACK, PACKS_MAX));
	if (parallel_run(batch.shares, stage_files, &batch, err) < 0)
		return -1;
	return parallel_run(batch.shares, store_by_git, &batch, err);
}

#include "worktree/repo/patch.h"

#include "lib/file.h"
#include "lib/path.h"
#include "worktree/repo/host.h"
#include "worktree/repo/private.h"

/* Comparing lines can take twenty times a file's size in memory, so larger ones count as binary. */
#define TEXT_MAX MIB
#define READ_MAX (1024 * MIB)
#define BYTES_A_LINE 64
#define FEW_FILES 16
/* Of the names of large files on git's command line. */
#define EXCLUDED_MAX (256 * KIB)
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+@"

DEFINE_AUTO_PTR(diff, git_diff, git_diff_free)
DEFINE_AUTO_PTR(hunks, git_patch, git_patch_free)

struct side {
	git_blob *blob; /* NULL unless it is text */
	size_t size;
	bool binary;
};

static void side_release(struct side *side)
{
	git_blob_free(side->blob);
}

static bool has_blob(unsigned mode)
{
	return S_ISREG(mode) || S_ISLNK(mode);
}

static int read_side(struct side *side, struct repo *repo, unsigned mode, const struct oid *id,
		     struct error *err)
{
	if (!has_blob(mode))
		return 0;
	if (repo_object_size(&side->size, repo, id, err) < 0 ||
	    (side->size <= TEXT_MAX && repo_lookup_blob(&side->blob, repo, id, err) < 0))
		return -1;
	side->binary = !side->blob || memchr(git_blob_rawcontent(side->blob), 0, side->size);
	return 0;
}

static const void *side_text(const struct side *side)
{
	return side->blob ? git_blob_rawcontent(side->blob) : "";
}

int change_count_lines(size_t *added, size_t *removed, struct repo *repo,
		       const struct change *change, struct error *err)
{
	git_diff_options options;
	AUTO(side) old = {};
	AUTO(side) new = {};
	AUTO_PTR(hunks) hunks = NULL;

	*added = *removed = 0;
	if (oid_equal(&change->old_id, &change->new_id))
		return 0;
	if (read_side(&old, repo, change->old_mode, &change->old_id, err) < 0 ||
	    read_side(&new, repo, change->new_mode, &change->new_id, err) < 0)
		return -1;
	if (old.binary || new.binary) {
		*added = (new.size + BYTES_A_LINE - 1) / BYTES_A_LINE;
		*removed = (old.size + BYTES_A_LINE - 1) / BYTES_A_LINE;
		return 1;
	}
	git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
	options.flags = GIT_DIFF_FORCE_TEXT;
	options.context_lines = 0;
	if (git_patch_from_buffers(&hunks, side_text(&old), old.size, NULL, side_text(&new),
				   new.size, NULL, &options) < 0 ||
	    git_patch_line_stats(NULL, added, removed, hunks) < 0)
		return error_libgit2(err, "cannot compare '%s'", change->path);
	return 0;
}

static int add_line(UNUSED const git_diff_delta *delta, UNUSED const git_diff_hunk *hunk,
		    const git_diff_line *line, void *out)
{
	if (strchr(" +-", line->origin))
		strbuf_addch(out, line->origin);
	strbuf_add(out, line->content, line->content_len);
	return 0;
}

/* Naming the paths keeps libgit2 out of the folders that did not change. */
static int write_by_libgit2(int fd, struct repo *repo, const struct oid *from, const struct oid *to,
			    const struct strvec *paths, struct error *err)
{
	git_diff_options options;
	AUTO_PTR(tree) old = NULL;
	AUTO_PTR(tree) new = NULL;
	AUTO_PTR(diff) diff = NULL;
	AUTO(strbuf) text = {};

	git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
	options.flags = GIT_DIFF_SHOW_BINARY | GIT_DIFF_DISABLE_PATHSPEC_MATCH;
	options.pathspec = (git_strarray){ paths->v, paths->nr };
	options.id_abbrev = OID_DIGITS;
	if (repo_lookup_tree(&old, repo, from, err) < 0 ||
	    repo_lookup_tree(&new, repo, to, err) < 0)
		return -1;
	if (git_diff_tree_to_tree(&diff, git_tree_owner(old), old, new, &options) < 0 ||
	    git_diff_print(diff, GIT_DIFF_FORMAT_PATCH, add_line, &text) < 0)
		return error_libgit2(err, "cannot make the patch");
	return fd_write_all(fd, text.buf, text.len, err);
}

/*
 * git is faster on a large change and right on an odd one; libgit2 spares a
 * process where a few ordinary files were edited or added.
 */
static bool is_ordinary(struct repo *repo, const struct change *change)
{
	AUTO(error) err = {};
	AUTO(side) old = {};
	AUTO(side) new = {};

	return S_ISREG(change->new_mode) && !change->path[strspn(change->path, PLAIN)] &&
	       (!change->old_mode || change->old_mode == change->new_mode) &&
	       !read_side(&old, repo, change->old_mode, &change->old_id, &err) &&
	       !read_side(&new, repo, change->new_mode, &change->new_id, &err) && new.size &&
	       !old.binary && !new.binary;
}

static int find_size(size_t *size, struct repo *repo, const struct change *change,
		     struct error *err)
{
	size_t old = 0, new = 0;

	if ((has_blob(change->old_mode) &&
	     repo_object_size(&old, repo, &change->old_id, err) < 0) ||
	    (has_blob(change->new_mode) && repo_object_size(&new, repo, &change->new_id, err) < 0))
		return -1;
	*size = MAX(old, new);
	return 0;
}

/* Excluding a path from git's diff also excludes a folder of the same name. */
static bool can_be_left_out(const struct changes *changes, const struct change *change)
{
	if ((change->old_mode && !S_ISREG(change->old_mode)) ||
	    (change->new_mode && !S_ISREG(change->new_mode)) ||
	    oid_equal(&change->old_id, &change->new_id))
		return false;
	for (size_t i = 0; i < changes->nr; i++)
		if (&changes->v[i] != change && path_is_within(changes->v[i].path, change->path))
			return false;
	return true;
}

/* A line of attributes, because with --binary git pays no heed to core.bigFileThreshold. */
static void mark_as_binary(struct strbuf *attributes, const struct change *change)
{
	strbuf_addch(attributes, '/');
	for (const char *c = change->path; *c; c++)
		strbuf_add(attributes, strchr(PLAIN, *c) ? c : "?", 1);
	strbuf_addstr(attributes, " -diff\n");
}

static int sort_by_size(struct patch *patch, struct strbuf *attributes,
			const struct changes *changes, struct error *err)
{
	size_t excluded = 0;

	for (size_t i = 0; i < changes->nr; i++) {
		const struct change *change = &changes->v[i];
		size_t size;

		if (find_size(&size, patch->repo, change, err) < 0)
			return -1;
		if (size > LARGE_FILE && can_be_left_out(changes, change) &&
		    (excluded += strlen(change->path) + 32) < EXCLUDED_MAX) {
			*ARRAY_APPEND(patch->large.v, patch->large.nr) = *change;
			patch->large.v[patch->large.nr - 1].path = xstrdup(change->path);
		} else if (size > TEXT_MAX) {
			mark_as_binary(attributes, change);
		}
	}
	return 0;
}

static int begin_by_git(struct patch *patch, const struct oid *from, const struct oid *to,
			const struct changes *changes, struct error *err)
{
	struct process *git = &patch->git;
	struct repo *repo = patch->repo;
	AUTO(strbuf) attributes = {};

	if (sort_by_size(patch, &attributes, changes, err) < 0)
		return -1;
	repo_git_command(git, repo);
	strvec_push(&git->env, "GIT_DIFF_OPTS");
	/* With the user's index, git would read the working files, which is slower. */
	strvec_pushf(&git->env, "GIT_INDEX_FILE=%s/no-index", repo->git_dir);
	strvec_pushl(&git->argv, "--no-replace-objects", "-c", "core.attributesFile=/dev/stdin",
		     "-c", "core.quotePath=true", "-c", "diff.suppressBlankEmpty=false",
		     "diff-tree", "-r", "-p", "-U3", "--binary", "--full-index", "--no-renames",
		     "--no-ext-diff", "--no-textconv", "--ignore-submodules=none", OID_HEX(from),
		     OID_HEX(to), "--", NULL);
	for (size_t i = 0; i < patch->large.nr; i++)
		strvec_pushf(&git->argv, ":(top,literal,exclude)%s", patch->large.v[i].path);
	git->fd[STDOUT_FILENO] = patch->fd;
	return process_begin(git, &attributes, err);
}

/* git may be left unstarted, which finish() takes for success. */
static int begin(struct patch *patch, struct repo *repo, const struct oid *from,
		 const struct oid *to, struct error *err)
{
	AUTO(changes) changes = {};
	AUTO(strvec) paths = {};

	if (changes_list(&changes, repo, from, to, err) < 0)
		return -1;
	while (changes.nr <= FEW_FILES && paths.nr < changes.nr &&
	       is_ordinary(repo, &changes.v[paths.nr]))
		strvec_push(&paths, changes.v[paths.nr].path);
	patch->repo = repo;
	if (paths.nr == changes.nr)
		return paths.nr ? write_by_libgit2(patch->fd, repo, from, to, &paths, err) : 0;
	return begin_by_git(patch, from, to, &changes, err);
}

static int finish(struct patch *patch, struct error *err)
{
	if (process_finish(&patch->git, err) < 0)
		return host_disk_is_full(patch->fd) ? error_errno(err, "write failed") : -1;
	for (size_t i = 0; i < patch->large.nr; i++)
		if (patch_write_literal(patch->fd, patch->repo, &patch->large.v[i], err) < 0)
			return -1;
	changes_release(&patch->large);
	return 0;
}

int patch_write(int fd, struct repo *repo, const struct oid *from, const struct oid *to,
		struct error *err)
{
	AUTO(patch) patch = { .fd = fcntl(fd, F_DUPFD_CLOEXEC, 0) };

	return begin(&patch, repo, from, to, err) < 0 ? -1 : finish(&patch, err);
}

int patch_read(struct strbuf *out, struct repo *repo, const struct oid *from, const struct oid *to,
	       struct error *err)
{
	AUTO_CLOSE int fd = -1;

	if (fd_from_memory(&fd, "", 0, err) < 0 || patch_write(fd, repo, from, to, err) < 0)
		return -1;
	lseek(fd, 0, SEEK_SET);
	return fd_read_all(out, fd, READ_MAX, err) < 0 ? error_prefix(err, "the patch") : 0;
}

int patch_begin(struct patch *patch, int fd, struct repo *repo, const struct oid *from,
		const struct oid *to, struct error *err)
{
	patch->fd = fd;
	return begin(patch, repo, from, to, err);
}

int patch_copy(int fd, struct patch *patch, struct error *err)
{
	return finish(patch, err) < 0 ? -1 : fd_write_file(fd, patch->fd, err);
}

void patch_release(struct patch *patch)
{
	process_release(&patch->git);
	changes_release(&patch->large);
	close_fd(&patch->fd);
}

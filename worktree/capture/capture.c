/* From the paths that a role touched to the tree that `git add -A` would give. */
#include "worktree/capture/capture.h"
#include "lib/path.h"
#include "lib/text.h"
#include "worktree/capture/intake.h"

#define NEW_FILES_MAX 50000
#define FILE_MAX ((uint64_t)1024 * MIB)
#define TOTAL_MAX (4 * FILE_MAX)
#define PATH_LEN_MAX 3072
#define LEFT_OUT_MAX 100

#define INSIDE_SUBMODULE "was changed inside a submodule, which a run cannot record"

/* What tools leave behind unasked. Only untracked paths are left out. */
static const char *const droppings[] = {
	"__pycache__",	      ".pytest_cache",		".mypy_cache",
	".ruff_cache",	      ".aider.chat.history.md", ".aider.input.history",
	".aider.llm.history", ".aider.tags.cache.v*",	".DS_Store",
};

struct walk {
	struct capture *out;
	struct worktree *worktree;
	struct intake intake;
	struct strbuf path;
	struct changes tracked, added;
	uint64_t bytes;
	size_t new_paths;
	char *flooded; /* the folder that held too many of them, and was given up */
	bool flooded_twice;
	struct error *err;
};

static void walk_release(struct walk *walk)
{
	intake_release(&walk->intake);
	strbuf_release(&walk->path);
	changes_release(&walk->tracked);
	changes_release(&walk->added);
	free(walk->flooded);
}

static int leave_out(struct walk *walk)
{
	if (walk->out->left_out.nr < LEFT_OUT_MAX)
		strvec_push(&walk->out->left_out, walk->path.buf);
	return 0;
}

static int refuse(struct walk *walk, const char *path, const char *why)
{
	AUTO_FREE char *shown = text_one_line(path, 200);

	if (!walk->out->refusal)
		walk->out->refusal = xasprintf("'%s' %s", shown, why);
	return 0;
}

static bool is_dropping(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(droppings); i++)
		if (!fnmatch(droppings[i], path_name(path), 0))
			return true;
	return path_is_within(path, ".claude/settings.local.json");
}

/* A whiteout is how an overlay's upper layer says that there is nothing. */
static bool exists(struct stat *st, int dir, const char *name)
{
	return !fstatat(dir, name, st, AT_SYMLINK_NOFOLLOW) &&
	       !(S_ISCHR(st->st_mode) && !st->st_rdev);
}

static bool is_file(const struct stat *st)
{
	return S_ISREG(st->st_mode) || S_ISLNK(st->st_mode);
}

/* Notes the file at the walk's path; `old_mode` is 0 where the commit has none. */
static int take_file(struct walk *walk, const struct stat *st, unsigned old_mode,
		     const struct oid *old_id)
{
	unsigned mode = S_ISLNK(st->st_mode)	? MODE_LINK
			: st->st_mode & S_IXUSR ? MODE_EXECUTABLE
						: MODE_FILE;
	struct change *change;

	if (!path_is_allowed(walk->path.buf, mode))
		return refuse(walk, walk->path.buf, "is a path that git refuses");
	if ((uint64_t)st->st_size > FILE_MAX)
		return refuse(walk, walk->path.buf, "is larger than the limit of 1 GiB");
	if (walk->bytes + st->st_size > TOTAL_MAX)
		return refuse(walk, walk->path.buf, "takes the change past the limit of 4 GiB");
	walk->bytes += st->st_size;
	change = changes_add(old_mode ? &walk->tracked : &walk->added, walk->path.buf, mode, NULL);
	change->old_mode = old_mode;
	if (old_mode)
		change->old_id = *old_id;
	return 0;
}

static int delete_all(struct walk *walk, unsigned mode, const struct oid *id)
{
	const struct strvec *hidden = &walk->worktree->hidden;
	AUTO(changes) below = {};

	if (!S_ISDIR(mode) || !hidden->nr) {
		if (!paths_have(hidden, walk->path.buf))
			changes_add(&walk->tracked, walk->path.buf, 0, NULL);
		return 0;
	}
	if (changes_list(&below, walk->worktree->repo, NULL, id, walk->err) < 0)
		return -1;
	for (size_t i = 0; i < below.nr; i++) {
		AUTO_FREE char *path = path_join(walk->path.buf, below.v[i].path);

		if (!paths_have(hidden, path))
			changes_add(&walk->tracked, path, 0, NULL);
	}
	return 0;
}

static int visit(struct walk *walk, int dir, int depth);

static bool is_inside_submodule(const struct walk *walk)
{
	AUTO_FREE char *parent = path_parent(walk->path.buf);

	return paths_cover(&walk->worktree->submodules, parent);
}

/* A submodule's own files are in the snapshot, but in no tree of this repository. */
static int add_submodule_names(struct strvec *names, struct walk *walk)
{
	AUTO_CLOSE int fd = -1;

	if (paths_cover(&walk->worktree->submodules, walk->path.buf))
		fd = folder_open_path(walk->intake.original, walk->path.buf, false);
	return fd < 0 ? 0 : dir_list(names, fd, ".", walk->err);
}

/* Visits all that the folder holds, and all that the tree `id`, which may be NULL, held. */
static int visit_folder(struct walk *walk, int dir, const struct stat *st, const struct oid *id,
			int depth)
{
	AUTO_CLOSE int fd = folder_open_forcibly(dir, path_name(walk->path.buf), st);
	AUTO(changes) entries = {};
	AUTO(strvec) names = {};

	if (dir_list(&names, fd, ".", walk->err) < 0 || add_submodule_names(&names, walk) < 0)
		return error_prefix(walk->err, "'%s'", walk->path.buf);
	if (id && tree_list(&entries, walk->worktree->repo, id, walk->err) < 0)
		return -1;
	for (size_t i = 0; i < entries.nr; i++)
		strvec_push(&names, entries.v[i].path);
	strvec_sort(&names);
	for (size_t i = 0; i < names.nr; i++) {
		size_t len = path_push(&walk->path, names.v[i]);

		if ((!i || strcmp(names.v[i], names.v[i - 1]) != 0) &&
		    visit(walk, fd, depth + 1) < 0)
			return -1;
		strbuf_setlen(&walk->path, len);
	}
	return 0;
}

static bool is_flooded(const struct walk *walk)
{
	return walk->flooded_twice ||
	       (walk->flooded && path_is_within(walk->path.buf, walk->flooded));
}

/* With too many new files, leaves out the topmost new folder above them, or else this folder. */
static int give_up_flood(struct walk *walk)
{
	AUTO_FREE char *folder = xstrdup(walk->path.buf);
	struct changes *added = &walk->added;
	unsigned mode;

	if (repo_find_topmost(&mode, folder, walk->worktree->repo, &walk->worktree->commit,
			      walk->err) < 0)
		return -1;
	if (!strcmp(folder, walk->path.buf))
		folder[path_name(folder) - folder] = '\0';
	walk->flooded_twice = walk->flooded || !*folder;
	while (added->nr && (!*folder || path_is_within(added->v[added->nr - 1].path, folder)))
		free(added->v[--added->nr].path);
	refuse(walk, *folder ? folder : ".", "takes the change past the limit of 50,000 new files");
	free(walk->flooded);
	walk->flooded = steal(folder);
	walk->new_paths = added->nr;
	return 0;
}

static int visit_untracked(struct walk *walk, int dir, const struct stat *st, int depth)
{
	const char *path = walk->path.buf;
	bool output = paths_cover(&walk->worktree->outputs, path), ignored, forced = false;

	if (is_flooded(walk))
		return 0;
	if (walk->path.len > PATH_LEN_MAX || depth > DEPTH_MAX)
		return refuse(walk, path,
			      "is past the limit of 3,072 bytes or 256 folders for a path");
	if (!strcmp(path_name(path), ".git"))
		return leave_out(walk);
	if (intake_is_ignored(&ignored, &walk->intake, path, S_ISDIR(st->st_mode), walk->err) < 0)
		return -1;
	/* The role's git ignores set-up output, so an index entry means it was forced. */
	if ((ignored || output) &&
	    intake_is_forced(&forced, &walk->intake, path, S_ISDIR(st->st_mode), walk->err) < 0)
		return -1;
	if (ignored && !forced)
		return 0;
	if (is_dropping(path) || (output && !forced) || !(is_file(st) || S_ISDIR(st->st_mode)))
		return leave_out(walk);
	if (++walk->new_paths > NEW_FILES_MAX)
		return give_up_flood(walk);
	if (S_ISDIR(st->st_mode))
		return visit_folder(walk, dir, st, NULL, depth);
	if (is_inside_submodule(walk))
		return refuse(walk, path, INSIDE_SUBMODULE);
	return take_file(walk, st, 0, NULL);
}

/* `st` is NULL where the path is gone. */
static int visit_in_submodule(struct walk *walk, int dir, const struct stat *st, int depth)
{
	const char *path = walk->path.buf;
	struct stat before;

	if (paths_cover(&walk->worktree->outputs, path) ||
	    !path_stat(&before, walk->intake.original, path))
		return st ? visit_untracked(walk, dir, st, depth) : 0;
	if (st && S_ISDIR(st->st_mode) && S_ISDIR(before.st_mode))
		return visit_folder(walk, dir, st, NULL, depth);
	if (st && path_same_content(walk->intake.root, walk->intake.original, path))
		return 0;
	return refuse(walk, path, INSIDE_SUBMODULE);
}

/* Compares what is at the walk's path, and all below it, with what the commit has there. */
static int visit(struct walk *walk, int dir, int depth)
{
	const struct worktree *worktree = walk->worktree;
	const char *path = walk->path.buf;
	struct stat st;
	bool there = exists(&st, dir, path_name(path));
	unsigned mode;
	struct oid id;

	if (is_inside_submodule(walk))
		return visit_in_submodule(walk, dir, there ? &st : NULL, depth);
	if (repo_find_path(&mode, &id, worktree->repo, &worktree->commit, path, walk->err) < 0)
		return -1;
	if (there && S_ISDIR(st.st_mode) && (S_ISDIR(mode) || mode == MODE_SUBMODULE))
		return visit_folder(walk, dir, &st, S_ISDIR(mode) ? &id : NULL, depth);
	if (there && is_file(&st) && mode && !S_ISDIR(mode))
		return take_file(walk, &st, mode, &id);
	if (mode && delete_all(walk, mode, &id) < 0)
		return -1;
	return there ? visit_untracked(walk, dir, &st, depth) : 0;
}

static int visit_touched(struct walk *walk, const char *path)
{
	AUTO_CLOSE int parent = folder_open_parent(walk->intake.root, path, false);
	int depth = 0;

	if (parent < 0)
		return error_errno(walk->err, "cannot open the folder of '%s'", path);
	for (const char *c = path; *c; c++)
		depth += *c == '/';
	strbuf_setlen(&walk->path, 0);
	strbuf_addstr(&walk->path, path);
	return visit(walk, parent, depth);
}

static int gather(struct walk *walk)
{
	struct worktree *worktree = walk->worktree;
	struct changes *changes = &walk->tracked;

	if (intake_open(&walk->intake, worktree, walk->err) < 0 ||
	    capture_find_parents(walk->out, worktree, walk->intake.root, walk->err) < 0)
		return -1;
	for (size_t i = worktree->shed.nr; i-- && walk->out->left_out.nr < LEFT_OUT_MAX;)
		strvec_push(&walk->out->left_out, worktree->shed.v[i]);
	strvec_for_each(path, &worktree->touched)
		if (visit_touched(walk, path) < 0)
			return -1;
	while (walk->added.nr)
		*ARRAY_APPEND(changes->v, changes->nr) = walk->added.v[--walk->added.nr];
	if (intake_store(&walk->intake, changes, walk->err) < 0)
		return -1;
	if (walk->intake.struck)
		refuse(walk, walk->intake.struck,
		       "holds a secret from host.env, which was struck out");
	if (walk->intake.oversized)
		refuse(walk, walk->intake.oversized, "is larger than the limit of 8 MiB");
	if (!changes->nr)
		return repo_tree_of(&walk->out->tree, worktree->repo, &worktree->commit, walk->err);
	return tree_apply(&walk->out->tree, worktree->repo, &worktree->commit, changes, walk->err);
}

int worktree_capture(struct capture *out, struct worktree *worktree, const struct secrets *secrets,
		     struct error *err)
{
	AUTO(walk) walk = { out, worktree, INTAKE_INIT, .err = err };
	int result;

	walk.intake.secrets = secrets;
	result = gather(&walk);
	if (worktree_check(worktree, err) < 0)
		return -1;
	if (result < 0)
		return error_prefix(err, "it stays in '%s' until the run is dropped",
				    worktree->root);
	return 0;
}

void capture_release(struct capture *capture)
{
	strvec_release(&capture->left_out);
	free(steal(capture->parents));
	free(steal(capture->refusal));
}

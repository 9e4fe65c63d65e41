/* Applying the policy's `read` and `hide` to every file of a snapshot. */
#include "lib/path.h"
#include "worktree/repo/paths.h"
#include "worktree/snapshot/driver.h"
#include "worktree/snapshot/view.h"

/* Smaller files, such as {"type": "module"}, are often identical without being copies. */
#define COPY_MIN 32

/* What was found at and below a path. */
enum {
	SOME_VISIBLE = 1,
	SOME_HIDDEN = 2
};

struct walk {
	struct hiding *out;
	const struct snapshot *snapshot;
	struct strbuf path;
	int root;
	bool in_output;
	struct strvec included;	  /* a set */
	struct strvec sizes, ids; /* sets: of the files that `hide` names, if there is output */
	struct error *err;
};

static void walk_release(struct walk *walk)
{
	strbuf_release(&walk->path);
	close_fd(&walk->root);
	strvec_release(&walk->included);
	strvec_release(&walk->sizes);
	strvec_release(&walk->ids);
}

/* The size of the regular file at the walk's path, as text; NULL if it is too small. */
static char *size_of(const struct walk *walk)
{
	struct stat st;

	if (!path_stat(&st, walk->root, walk->path.buf) || !S_ISREG(st.st_mode) ||
	    st.st_size < COPY_MIN)
		return NULL;
	return xasprintf("%jd", (intmax_t)st.st_size);
}

static char *id_of(const struct walk *walk)
{
	AUTO_FREE char *file = path_join(walk->snapshot->tree, walk->path.buf);
	struct oid id;

	return xstrdup(repo_hash_file(&id, file) ? OID_HEX(&id) : "");
}

static void note_original(struct walk *walk)
{
	char *size = NULL;

	if (walk->snapshot->spec.setup &&
	    policy_hides_by_name(walk->snapshot->spec.policy, walk->path.buf) &&
	    (size = size_of(walk))) {
		strvec_push_owned(&walk->sizes, size);
		strvec_push_owned(&walk->ids, id_of(walk));
	}
}

/* The set-up sees hidden files, and `pip install .` or a build's resources copy them. */
static bool is_copy(const struct walk *walk)
{
	AUTO_FREE char *size = walk->sizes.nr ? size_of(walk) : NULL;
	AUTO_FREE char *id = size && paths_have(&walk->sizes, size) ? id_of(walk) : NULL;

	return id && paths_have(&walk->ids, id);
}

static int judge_file(struct walk *walk)
{
	const struct policy *policy = walk->snapshot->spec.policy;
	const char *path = walk->path.buf;

	if (walk->in_output && !paths_cover(&walk->included, path)
		    ? policy_is_visible_output(policy, path) && !is_copy(walk)
		    : policy_is_visible(policy, path))
		return SOME_VISIBLE;
	strvec_push(&walk->out->masked, walk->path.buf);
	return SOME_HIDDEN;
}

/* One mask on a folder does for all those below it, which start at `first`. */
static int close_folder(struct walk *walk, int found, size_t first)
{
	struct strvec *masked = &walk->out->masked;

	if (found != SOME_HIDDEN || !walk->path.len)
		return found;
	for (; masked->nr > first; masked->nr--)
		free(steal(masked->v[masked->nr - 1]));
	strvec_push(masked, walk->path.buf);
	return found;
}

static int walk_files(struct walk *walk, int dir)
{
	AUTO_CLOSE int fd = folder_open(dir, path_name(walk->path.buf));
	AUTO(strvec) names = {};
	size_t first = walk->out->masked.nr;
	int found = 0;

	if (fd >= 0 && dir_list(&names, fd, ".", walk->err) < 0)
		return -1;
	if (!names.nr)
		return judge_file(walk);
	strvec_for_each(name, &names) {
		size_t len = path_push(&walk->path, name);

		if ((found |= walk_files(walk, fd)) < 0)
			return -1;
		strbuf_setlen(&walk->path, len);
	}
	return close_folder(walk, found, first);
}

/* For what no tree of ours lists: set-up output, and the inside of submodules. */
static int walk_untracked(struct walk *walk)
{
	AUTO_CLOSE int parent = folder_open_parent(walk->root, walk->path.buf, false);

	return walk_files(walk, parent);
}

static int walk_tree(struct walk *walk, const struct oid *id);

static int walk_entry(struct walk *walk, const struct change *entry)
{
	int found;

	if (entry->new_mode == MODE_TREE)
		return walk_tree(walk, &entry->new_id);
	found = entry->new_mode != MODE_SUBMODULE ? judge_file(walk) : walk_untracked(walk);
	if (found == SOME_HIDDEN) {
		strvec_push(&walk->out->hidden, walk->path.buf);
		note_original(walk);
	}
	return found < 0 || found == SOME_HIDDEN ? found : SOME_VISIBLE;
}

static int walk_tree(struct walk *walk, const struct oid *id)
{
	AUTO(changes) entries = {};
	size_t first = walk->out->masked.nr;
	int found = 0;

	if (tree_list(&entries, walk->snapshot->repo, id, walk->err) < 0)
		return -1;
	for (size_t i = 0; i < entries.nr; i++) {
		size_t len = path_push(&walk->path, entries.v[i].path);

		if ((found |= walk_entry(walk, &entries.v[i])) < 0)
			return -1;
		strbuf_setlen(&walk->path, len);
	}
	return close_folder(walk, found, first);
}

int hiding_find(struct hiding *out, const struct snapshot *snapshot, struct error *err)
{
	AUTO(walk) walk = { out, snapshot, .root = -1, .err = err };
	AUTO(strvec) tracked = {};

	if (folder_open_root(&walk.root, snapshot->tree, err) < 0 ||
	    walk_tree(&walk, &snapshot->commit) < 0)
		return -1;
	strvec_extend(&tracked, &out->masked);
	strvec_sort(&tracked);
	strvec_extend(&walk.included, &snapshot->included);
	strvec_sort(&walk.included);
	strvec_sort(&walk.sizes);
	strvec_sort(&walk.ids);
	walk.in_output = true;
	strvec_for_each(output, &snapshot->outputs) {
		if (paths_cover(&tracked, output) || paths_cover(&snapshot->submodules, output))
			continue;
		strbuf_setlen(&walk.path, 0);
		strbuf_addstr(&walk.path, output);
		if (walk_untracked(&walk) < 0)
			return -1;
	}
	strvec_sort(&out->masked);
	strvec_sort(&out->hidden);
	return 0;
}

/* A file that the role made itself is not hidden, whatever its name. */
static bool is_hidden_file(const struct worktree *worktree, int tree, const char *path)
{
	const struct snapshot *snapshot = worktree->snapshot;
	struct stat st;

	if (paths_cover(&worktree->outputs, path) && !strvec_has(&snapshot->included, path)
		    ? policy_is_visible_output(snapshot->spec.policy, path)
		    : policy_is_visible(snapshot->spec.policy, path))
		return false;
	return path_stat(&st, tree, path) && !S_ISDIR(st.st_mode);
}

bool worktree_gave_hidden(const struct worktree *worktree, const struct footprint *footprint)
{
	AUTO_CLOSE int tree = -1;

	if (worktree->view.restricted || !policy_hides_anything(worktree->snapshot->spec.policy))
		return false;
	if (!footprint->whole || worktree_used_history(worktree))
		return true;
	tree = folder_open(AT_FDCWD, worktree->original);
	for (size_t i = 0; i < footprint->nr; i++) {
		const struct footstep *step = &footprint->v[i];
		AUTO(error) err = {};
		unsigned mode;
		struct oid id;

		if (!(step->uses & USE_READ) || footstep_is_outside(step) ||
		    path_is_within(step->path, ".git"))
			continue;
		if (is_hidden_file(worktree, tree, step->path))
			return true;
		/* What was moved is no longer where the test above looks. */
		if (step->uses & USE_MOVED &&
		    (repo_find_path(&mode, &id, worktree->repo, &worktree->commit, step->path,
				    &err) < 0 ||
		     (mode && (mode == MODE_TREE ||
			       !policy_is_visible(worktree->snapshot->spec.policy, step->path)))))
			return true;
	}
	return false;
}

void hiding_release(struct hiding *hiding)
{
	strvec_release(&hiding->masked);
	strvec_release(&hiding->hidden);
}

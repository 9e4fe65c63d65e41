/* Applying the policy's `read` and `hide` to every file of a snapshot. */
#include "worktree/git/paths.h"
#include "worktree/git/view.h"

/* What was found at and below a path. */
enum {
	SOME_VISIBLE = 1,
	SOME_HIDDEN = 2
};

struct search {
	struct hiding *out;
	const struct snapshot *snapshot;
	struct strbuf path;
	int root;
	struct error *err;
};

static void search_release(struct search *search)
{
	strbuf_release(&search->path);
	close_fd(&search->root);
}

static int judge_file(struct search *search)
{
	if (policy_is_visible(search->snapshot->spec.policy, search->path.buf))
		return SOME_VISIBLE;
	strvec_push(&search->out->masked, search->path.buf);
	return SOME_HIDDEN;
}

/* One mask on a folder does for all those below it, which start at `first`. */
static int close_folder(struct search *search, int found, size_t first)
{
	struct strvec *masked = &search->out->masked;

	if (found != SOME_HIDDEN || !search->path.len)
		return found;
	for (; masked->nr > first; masked->nr--)
		free(steal(masked->v[masked->nr - 1]));
	strvec_push(masked, search->path.buf);
	return found;
}

static int search_files(struct search *search, int dir)
{
	AUTO_CLOSE int fd = folder_open(dir, path_name(search->path.buf));
	AUTO(strvec) names = { 0 };
	size_t first = search->out->masked.nr;
	int found = 0;

	if (fd >= 0 && dir_list(&names, fd, ".", search->err) < 0)
		return -1;
	if (!names.nr)
		return judge_file(search);
	strvec_for_each(name, &names) {
		size_t len = path_push(&search->path, name);

		if ((found |= search_files(search, fd)) < 0)
			return -1;
		strbuf_setlen(&search->path, len);
	}
	return close_folder(search, found, first);
}

/* For what no tree of ours lists: set-up output, and the inside of submodules. */
static int search_untracked(struct search *search)
{
	AUTO_CLOSE int parent = folder_open_parent(search->root, search->path.buf, false);

	return search_files(search, parent);
}

static int search_tree(struct search *search, const git_oid *id);

static int search_entry(struct search *search, const git_tree_entry *entry)
{
	git_object_t type = git_tree_entry_type(entry);
	int found;

	if (type == GIT_OBJECT_TREE)
		return search_tree(search, git_tree_entry_id(entry));
	found = type == GIT_OBJECT_BLOB ? judge_file(search) : search_untracked(search);
	if (found == SOME_HIDDEN)
		strvec_push(&search->out->hidden, search->path.buf);
	return found < 0 || found == SOME_HIDDEN ? found : SOME_VISIBLE;
}

static int search_tree(struct search *search, const git_oid *id)
{
	AUTO_PTR(tree) tree = NULL;
	size_t first = search->out->masked.nr;
	int found = 0;

	if (repo_lookup_tree(&tree, search->snapshot->repo, id, search->err) < 0)
		return -1;
	for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
		size_t len = path_push(&search->path, git_tree_entry_name(entry));

		if ((found |= search_entry(search, entry)) < 0)
			return -1;
		strbuf_setlen(&search->path, len);
	}
	return close_folder(search, found, first);
}

int hiding_find(struct hiding *out, const struct snapshot *snapshot, struct error *err)
{
	AUTO(search) search = { out, snapshot, .root = -1, .err = err };
	AUTO(strvec) tracked = { 0 };

	if (folder_open_root(&search.root, snapshot->tree, err) < 0 ||
	    search_tree(&search, &snapshot->commit) < 0)
		return -1;
	strvec_extend(&tracked, &out->masked);
	strvec_sort(&tracked);
	strvec_for_each(output, &snapshot->outputs) {
		if (paths_cover(&tracked, output) || paths_cover(&snapshot->submodules, output))
			continue;
		strbuf_setlen(&search.path, 0);
		strbuf_addstr(&search.path, output);
		if (search_untracked(&search) < 0)
			return -1;
	}
	strvec_sort(&out->masked);
	strvec_sort(&out->hidden);
	return 0;
}

void hiding_release(struct hiding *hiding)
{
	strvec_release(&hiding->masked);
	strvec_release(&hiding->hidden);
}

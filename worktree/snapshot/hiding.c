/* Applying the policy's `read` and `hide` to every file of a snapshot. */
#include <sys/stat.h>

#include "lib/path.h"
#include "worktree/repo/paths.h"
#include "worktree/snapshot/view.h"

/* A smaller file, such as {"type": "module"}, is the same as many that are no copy of it. */
#define COPY_MIN 32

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
	bool in_output;
	struct strvec included;	  /* a set */
	struct strvec sizes, ids; /* sets: of the files that `hide` names, if there is output */
	struct error *err;
};

static void search_release(struct search *search)
{
	strbuf_release(&search->path);
	close_fd(&search->root);
	strvec_release(&search->included);
	strvec_release(&search->sizes);
	strvec_release(&search->ids);
}

/* The size of the regular file at the search's path, as text; NULL if it is too small. */
static char *size_of(const struct search *search)
{
	struct stat st;

	if (!path_stat(&st, search->root, search->path.buf) || !S_ISREG(st.st_mode) ||
	    st.st_size < COPY_MIN)
		return NULL;
	return xasprintf("%jd", (intmax_t)st.st_size);
}

static char *id_of(const struct search *search)
{
	AUTO_FREE char *file = path_join(search->snapshot->tree, search->path.buf);
	struct oid id;

	return xstrdup(repo_hash_file(&id, file) ? OID_HEX(&id) : "");
}

static void note_original(struct search *search)
{
	char *size = NULL;

	if (search->snapshot->spec.setup_key &&
	    policy_hides_by_name(search->snapshot->spec.policy, search->path.buf) &&
	    (size = size_of(search))) {
		strvec_push_owned(&search->sizes, size);
		strvec_push_owned(&search->ids, id_of(search));
	}
}

/* The set-up sees hidden files, and `pip install .` or a build's resources copy them. */
static bool is_copy(const struct search *search)
{
	AUTO_FREE char *size = search->sizes.nr ? size_of(search) : NULL;
	AUTO_FREE char *id = size && paths_have(&search->sizes, size) ? id_of(search) : NULL;

	return id && paths_have(&search->ids, id);
}

static int judge_file(struct search *search)
{
	const struct policy *policy = search->snapshot->spec.policy;
	const char *path = search->path.buf;

	if (search->in_output && !paths_cover(&search->included, path)
		    ? policy_is_visible_output(policy, path) && !is_copy(search)
		    : policy_is_visible(policy, path))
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

static int search_tree(struct search *search, const struct oid *id);

static int search_entry(struct search *search, const struct change *entry)
{
	int found;

	if (entry->new_mode == MODE_TREE)
		return search_tree(search, &entry->new_id);
	found = entry->new_mode != MODE_SUBMODULE ? judge_file(search) : search_untracked(search);
	if (found == SOME_HIDDEN) {
		strvec_push(&search->out->hidden, search->path.buf);
		note_original(search);
	}
	return found < 0 || found == SOME_HIDDEN ? found : SOME_VISIBLE;
}

static int search_tree(struct search *search, const struct oid *id)
{
	AUTO(changes) entries = { 0 };
	size_t first = search->out->masked.nr;
	int found = 0;

	if (tree_list(&entries, search->snapshot->repo, id, search->err) < 0)
		return -1;
	for (size_t i = 0; i < entries.nr; i++) {
		size_t len = path_push(&search->path, entries.v[i].path);

		if ((found |= search_entry(search, &entries.v[i])) < 0)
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
	strvec_extend(&search.included, &snapshot->included);
	strvec_sort(&search.included);
	strvec_sort(&search.sizes);
	strvec_sort(&search.ids);
	search.in_output = true;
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

#include "lib/clock.h"
#include "lib/file.h"
#include "lib/path.h"
#include "worktree/repo/host.h"
#include "worktree/repo/paths.h"
#include "worktree/repo/shown.h"
#include "worktree/snapshot/copy.h"
#include "worktree/snapshot/evict.h"
#include "worktree/snapshot/lender.h"

/* git slows down with many packs, so after this many the differences become one. */
#define CHAIN_MAX 16
/* How many entries are kept of those that start a chain, and of the others. */
#define STARTS_KEPT 4
#define LINKS_KEPT 16
/* A chain starts this far back, so that a rebase or another branch can build on it too. */
#define START_DEPTH "100"

/* A cache entry, as its state describes it. */
struct link {
	char *path;
	bool exact;	/* it was made for this very base and these refs */
	int64_t length; /* of the chain before it */
	struct timespec made;
};

struct packer {
	const struct snapshot *snapshot;
	const struct view *view;
	struct repo *repo;
	struct oid base;    /* as the role knows it */
	struct strvec refs; /* a set of ids */
	struct cache_key family, goal;
	struct link *links; /* newest first */
	size_t links_nr;
	struct cache_entry held; /* the newest that holds nothing but what is wanted */
	struct strvec held_tips; /* a set: it holds what these reach */
};

static void packer_release(struct packer *packer)
{
	for (size_t i = 0; i < packer->links_nr; i++)
		free(packer->links[i].path);
	free(packer->links);
	cache_entry_release(&packer->held);
	strvec_release(&packer->refs);
	strvec_release(&packer->held_tips);
}

static void add_alternate(struct strbuf *list, const char *folder)
{
	strbuf_addstr(list, list->len ? ":\"" : "\"");
	for (const char *c = folder; *c; c++)
		strbuf_addf(list, "%s%c", strchr("\\\"", *c) ? "\\" : "", *c);
	strbuf_addch(list, '"');
}

static void git_on_store(struct process *git, const struct packer *packer, const char *store)
{
	AUTO(strbuf) alternates = {};

	add_alternate(&alternates, packer->repo->objects_dir);
	if (packer->view->restricted)
		add_alternate(&alternates, packer->view->twins.data);
	repo_git_plain(git, packer->repo);
	strvec_pushf(&git->env, "GIT_OBJECT_DIRECTORY=%s", store ?: packer->repo->objects_dir);
	strvec_pushf(&git->env, "GIT_ALTERNATE_OBJECT_DIRECTORIES=%s", alternates.buf);
}

/* A git that lists the objects of the revisions on its stdin. */
static void list_objects(struct process *git, const struct packer *packer, const char *store)
{
	git_on_store(git, packer, store);
	strvec_pushl(&git->argv, "rev-list", "--objects", "--no-object-names", "--stdin",
		     repo_is_partial_clone(packer->repo) ? "--missing=allow-any"
							 : "--missing=error",
		     NULL);
}

/* The revisions for what `tips` reach and the set `known` does not; none if it has them all. */
static void add_difference(struct strbuf *revisions, const struct strvec *tips,
			   const struct strvec *known)
{
	strvec_for_each(tip, tips)
		if (!paths_have(known, tip))
			strbuf_addf(revisions, "%s\n", tip);
	for (size_t i = 0; revisions->len && i < known->nr; i++)
		strbuf_addf(revisions, "^%s\n", known->v[i]);
}

/* With no window, git searches for no deltas and copies those that it has. */
static int add_pack(const char *store, const struct packer *packer, const struct strbuf *revisions,
		    bool durable, struct error *err)
{
	AUTO(process) list = {};
	AUTO(process) pack = { .fd = { [1] = PROCESS_NULL } };
	AUTO_CLOSE int from = -1, to = -1;

	if (!revisions->len)
		return 0;
	if (process_pipe(&from, &to, err) < 0)
		return -1;
	list_objects(&list, packer, store);
	list.fd[STDOUT_FILENO] = to;

	git_on_store(&pack, packer, store);
	host_git_stream(&pack);
	strvec_pushl(&pack.argv, "-c", durable ? "core.fsync=committed" : "core.fsync=none",
		     "pack-objects", "-q", "--window=0", "--compression=1", "--delta-base-offset",
		     "--non-empty", NULL);
	strvec_pushf(&pack.argv, "%s/pack/pack", store);
	pack.fd[STDIN_FILENO] = from;

	if (process_begin(&list, revisions, err) < 0 || process_begin(&pack, NULL, err) < 0)
		return -1;
	close_fd(&from);
	close_fd(&to);
	return process_finish(&pack, err) < 0 ? -1 : process_finish(&list, err);
}

static int open_packs(int *fd, const char *store, struct error *err)
{
	AUTO_FREE char *folder = path_join(store, "pack");

	return dir_make(AT_FDCWD, folder, 0777, err) < 0 ? -1 : folder_open_root(fd, folder, err);
}

static int share_held(const char *store, const struct packer *packer, struct error *err)
{
	AUTO_CLOSE int from = -1, to = -1;
	AUTO(strvec) names = {};

	if (open_packs(&to, store, err) < 0 ||
	    (packer->held.path && (open_packs(&from, packer->held.data, err) < 0 ||
				   dir_list(&names, from, ".", err) < 0)))
		return -1;
	strvec_for_each(name, &names)
		if (linkat(from, name, to, name, 0) < 0 && copy_entry(from, to, name, err) < 0)
			return -1;
	return 0;
}

/* A partial clone may have got the base's files since its commit was packed. */
static void add_checked_out(struct strbuf *revisions, const struct packer *packer)
{
	const char *earlier = json_get_string(packer->held.state, "base");

	strbuf_addf(revisions, "%s^{tree}\n", OID_HEX(&packer->base));
	if (earlier)
		strbuf_addf(revisions, "^%s^{tree}\n", earlier);
}

/* Makes an entry from the held one and `tips`, and holds it instead. The `last` reaches the goal.
 */
static int extend(struct packer *packer, const struct strvec *tips, bool last, struct error *err)
{
	AUTO(strbuf) revisions = {}, files = {};
	AUTO(cache_entry) entry = {};
	AUTO(error) ignored = {};
	json_object *state;

	add_difference(&revisions, tips, &packer->held_tips);
	if (!revisions.len && !last)
		return 0;
	if (last && packer->held.path && repo_is_partial_clone(packer->repo))
		add_checked_out(&files, packer);
	for (size_t i = 0, known = packer->held_tips.nr; i < tips->nr; i++)
		if (!paths_have(&(struct strvec){ packer->held_tips.v, known }, tips->v[i]))
			strvec_push(&packer->held_tips, tips->v[i]);
	strvec_sort(&packer->held_tips);
	if (cache_create(&entry, packer->snapshot->cache, CACHE_PACKS, packer->repo, err) < 0 ||
	    share_held(entry.data, packer, err) < 0 ||
	    add_pack(entry.data, packer, &revisions, true, err) < 0 ||
	    add_pack(entry.data, packer, &files, true, err) < 0 ||
	    paths_save(&packer->held_tips, entry.data, "tips", err) < 0) {
		error_ignore(cache_remove(&entry, &ignored), &ignored);
		return -1;
	}
	state = cache_new_state(&entry, packer->repo);
	json_set_string(state, "family", packer->family.hex);
	json_set_string(state, "goal", last ? packer->goal.hex : NULL);
	json_set_string(state, "base",
			last ? OID_HEX(&packer->base)
			     : json_get_string(packer->held.state, "base"));
	json_set_int(state, "length", json_get_int(packer->held.state, "length", -1) + 1);
	json_set_int(state, "files", (int64_t)path_measure(AT_FDCWD, entry.data).files);
	if (cache_save(&entry, err) < 0)
		return -1;

	cache_share(&entry);
	cache_entry_release(&packer->held);
	packer->held = entry;
	entry = (struct cache_entry){};
	return 0;
}

static int newest_first(const void *a, const void *b)
{
	return clock_compare(&((const struct link *)b)->made, &((const struct link *)a)->made);
}

static int list_links(struct packer *packer, struct error *err)
{
	AUTO(strvec) paths = {};

	if (cache_list(&paths, packer->snapshot->cache, CACHE_PACKS, packer->repo, err) < 0)
		return -1;
	strvec_for_each(path, &paths) {
		AUTO(cache_entry) entry = {};
		struct stat st;

		if (!cache_take(&entry, path, CACHE_PEEK) || stat(path, &st) < 0 ||
		    !text_equal(json_get_string(entry.state, "family"), packer->family.hex))
			continue;
		*ARRAY_APPEND(packer->links, packer->links_nr) = (struct link){
			.path = xstrdup(path),
			.exact = text_equal(json_get_string(entry.state, "goal"), packer->goal.hex),
			.length = json_get_int(entry.state, "length", 0),
			.made = st.st_mtim,
		};
	}
	if (packer->links_nr)
		qsort(packer->links, packer->links_nr, sizeof(*packer->links), newest_first);
	return 0;
}

/* False after a branch was deleted or rewritten, since a role must not find its objects. */
static bool holds_only_wanted(const struct packer *packer)
{
	AUTO(process) git = {};
	AUTO(strvec) wanted = {};
	AUTO(strbuf) revisions = {}, others = {};
	AUTO(error) err = {};

	strvec_extend(&wanted, &packer->refs);
	strvec_push(&wanted, OID_HEX(&packer->base));
	strvec_sort(&wanted);
	add_difference(&revisions, &packer->held_tips, &wanted);
	list_objects(&git, packer, NULL);
	strvec_pushl(&git.argv, "--max-count=1", NULL);
	return !revisions.len || (!process_run(&git, &revisions, &others, &err) && !others.len);
}

/* It also fails where a cleaner of old files has been at the entry. */
static bool hold(struct packer *packer, const struct link *link)
{
	struct cache_entry *entry = &packer->held;
	AUTO(error) err = {};

	if (cache_take(entry, link->path, CACHE_SHARED) &&
	    json_get_int(entry->state, "files", -1) ==
		    (int64_t)path_measure(AT_FDCWD, entry->data).files &&
	    !paths_load(&packer->held_tips, entry->data, "tips", &err) &&
	    (link->exact || holds_only_wanted(packer))) {
		futimens(entry->lock, NULL);
		return true;
	}
	cache_entry_release(entry);
	strvec_release(&packer->held_tips);
	return false;
}

static void hold_nearest(struct packer *packer)
{
	bool too_long = false;

	for (size_t i = 0; i < packer->links_nr; i++) {
		const struct link *link = &packer->links[i];

		too_long |= link->length >= CHAIN_MAX;
		if ((!too_long || link->length <= 1) && hold(packer, link))
			return;
	}
}

/* Makes the entry for the base's ancestor so many commits back, if there is one. */
static int extend_to_ancestor(struct packer *packer, const char *back, struct error *err)
{
	AUTO(process) git = {};
	AUTO(strbuf) hex = {};
	AUTO(strvec) tips = {};

	git_on_store(&git, packer, NULL);
	strvec_pushl(&git.argv, "rev-list", "--first-parent", "-1", "--skip", back,
		     OID_HEX(&packer->base), "--", NULL);
	if (process_run(&git, NULL, &hex, err) < 0)
		return -1;
	strvec_split(&tips, strbuf_str(&hex), "\n");
	return extend(packer, &tips, false, err);
}

/* What changes least comes first. The entry for the base's parent outlasts an amended commit. */
static int pack_wanted(struct packer *packer, struct error *err)
{
	AUTO(strvec) base = {};

	hold_nearest(packer);
	strvec_push(&base, OID_HEX(&packer->base));
	if ((!packer->held.path && extend_to_ancestor(packer, START_DEPTH, err) < 0) ||
	    extend(packer, &packer->refs, false, err) < 0 ||
	    extend_to_ancestor(packer, "1", err) < 0)
		return -1;
	return extend(packer, &base, true, err);
}

static int describe_wanted(struct packer *packer, struct error *err)
{
	const struct snapshot *snapshot = packer->snapshot;
	const struct view *view = packer->view;
	AUTO(strvec) refs = {};

	if (view_list_refs(&refs, view, snapshot, err) < 0)
		return -1;
	packer->base = view->restricted ? view->head : snapshot->spec.base;
	shown_list_ids(&packer->refs, &refs);
	strvec_sort(&packer->refs);

	cache_key_init(&packer->goal);
	cache_key_add(&packer->goal, OID_HEX(&packer->base));
	strvec_for_each(id, &packer->refs)
		cache_key_add(&packer->goal, id);
	cache_key_end(&packer->goal);

	cache_key_init(&packer->family);
	cache_key_add(&packer->family, snapshot->repo->common_dir);
	cache_key_add(&packer->family, snapshot->gitdir.shallow.buf);
	cache_key_add(&packer->family, view->twins.path);
	cache_key_end(&packer->family);
	return 0;
}

/* Holds the entry for the base and the refs, which is made if need be. */
static int prepare(struct packer *packer, struct error *err)
{
	AUTO_CLOSE int turn = -1;
	size_t starts = 0, others = 0;

	if (describe_wanted(packer, err) < 0 ||
	    cache_take_turn(&turn, packer->snapshot->cache, packer->family.hex, err) < 0 ||
	    list_links(packer, err) < 0)
		return -1;
	for (size_t i = 0; i < packer->links_nr; i++)
		if (packer->links[i].exact && hold(packer, &packer->links[i]))
			return 0;
	if (pack_wanted(packer, err) < 0)
		return -1;

	for (size_t i = 0; i < packer->links_nr; i++)
		if (packer->links[i].length ? ++others > LINKS_KEPT : ++starts > STARTS_KEPT)
			evict_unless_used(packer->links[i].path);
	evict_to_limit(packer->snapshot);
	return 0;
}

int snapshot_pack_history(struct snapshot *snapshot, struct error *err)
{
	AUTO(packer) packer = { snapshot, &(struct view){}, snapshot->repo };

	return prepare(&packer, err) < 0 ? error_prefix(err, "cannot pack the base's history") : 0;
}

int packs_provide(const char *store, const struct snapshot *snapshot, const struct view *view,
		  const struct oid *head, struct error *err)
{
	AUTO(packer) packer = { snapshot, view, snapshot->repo };
	AUTO(strbuf) revisions = {};
	AUTO(strvec) tips = {};

	if (prepare(&packer, err) < 0 || share_held(store, &packer, err) < 0)
		return -1;
	strvec_push(&tips, OID_HEX(head));
	add_difference(&revisions, &tips, &packer.held_tips);
	return add_pack(store, &packer, &revisions, false, err);
}

#include "worktree/snapshot/lender.h"

#include "lib/clock.h"
#include "lib/file.h"
#include "lib/path.h"
#include "worktree/repo/host.h"
#include "worktree/repo/paths.h"
#include "worktree/snapshot/copy.h"
#include "worktree/snapshot/evict.h"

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
	struct oid commit;
	struct oid top; /* what was packed: the commit, or the visible part of its tree */
	int64_t length; /* of the chain before it */
	struct timespec made;
};

struct packer {
	const struct snapshot *snapshot;
	const struct view *view;
	struct repo *repo;
	struct cache_key family;
	struct link *links; /* newest first */
	size_t links_nr;
	struct cache_entry held; /* the newest that is known to lead to the base */
	struct oid held_commit, held_top;
};

static void packer_release(struct packer *packer)
{
	for (size_t i = 0; i < packer->links_nr; i++)
		free(packer->links[i].path);
	free(packer->links);
	cache_entry_release(&packer->held);
}

/* A role's git has neither grafts nor replacements, so it sees the commits as they are. */
static void plain_git(struct process *git, const struct repo *repo)
{
	repo_git_command(git, repo);
	strvec_pushl(&git->env, "GIT_NO_REPLACE_OBJECTS=1", "GIT_GRAFT_FILE=/dev/null/none", NULL);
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
	if (packer->view->store)
		add_alternate(&alternates, packer->view->store);
	plain_git(git, packer->repo);
	strvec_pushf(&git->env, "GIT_OBJECT_DIRECTORY=%s", store);
	strvec_pushf(&git->env, "GIT_ALTERNATE_OBJECT_DIRECTORIES=%s", alternates.buf);
}

static bool is_partial_clone(struct repo *repo)
{
	size_t nr;
	const struct repo_setting *settings = repo_config_all(&nr, repo);

	for (size_t i = 0; i < nr; i++)
		if (ends_with(settings[i].key, ".promisor"))
			return true;
	return repo_config(repo, "extensions.partialclone");
}

/*
 * Adds a pack of what `top` reaches and the held entry lacks. With no window, git
 * searches for no deltas and copies those that it has.
 */
static int pack_difference(const char *store, const struct packer *packer, const struct oid *top,
			   bool durable, struct error *err)
{
	AUTO(process) list = {};
	AUTO(process) pack = { .fd = { [1] = PROCESS_NULL } };
	AUTO_CLOSE int from = -1, to = -1;

	if (process_pipe(&from, &to, err) < 0)
		return -1;
	git_on_store(&list, packer, store);
	strvec_pushl(&list.argv, "rev-list", "--objects", "--no-object-names",
		     is_partial_clone(packer->repo) ? "--missing=allow-any" : "--missing=error",
		     OID_HEX(top), NULL);
	if (packer->held.path)
		strvec_pushl(&list.argv, "--not", OID_HEX(&packer->held_top), NULL);
	strvec_push(&list.argv, "--");
	list.fd[STDOUT_FILENO] = to;

	git_on_store(&pack, packer, store);
	host_git_stream(&pack);
	strvec_pushl(&pack.argv, "-c", durable ? "core.fsync=committed" : "core.fsync=none",
		     "pack-objects", "-q", "--window=0", "--compression=1", "--delta-base-offset",
		     "--non-empty", NULL);
	strvec_pushf(&pack.argv, "%s/pack/pack", store);
	pack.fd[STDIN_FILENO] = from;

	if (process_begin(&list, NULL, err) < 0 || process_begin(&pack, NULL, err) < 0)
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

/* Makes the entry for `commit` from the held one, and holds it instead. */
static int extend(struct packer *packer, const struct oid *commit, const struct oid *top,
		  struct error *err)
{
	int64_t length = json_get_int(packer->held.state, "length", -1) + 1;
	AUTO(cache_entry) entry = {};
	AUTO(error) ignored = {};
	json_object *state;

	if (packer->held.path && oid_equal(&packer->held_commit, commit))
		return 0;
	if (cache_create(&entry, packer->snapshot->cache, CACHE_PACKS, packer->repo, err) < 0 ||
	    share_held(entry.data, packer, err) < 0 ||
	    pack_difference(entry.data, packer, top, true, err) < 0) {
		error_ignore(cache_remove(&entry, &ignored), &ignored);
		return -1;
	}
	state = cache_new_state(&entry, packer->repo);
	json_set_string(state, "family", packer->family.hex);
	json_set_string(state, "commit", OID_HEX(commit));
	json_set_string(state, "top", OID_HEX(top));
	json_set_int(state, "length", length);
	json_set_int(state, "files", (int64_t)path_measure(AT_FDCWD, entry.data).files);
	if (cache_save(&entry, err) < 0)
		return -1;
	cache_share(&entry);
	cache_entry_release(&packer->held);
	packer->held = entry;
	entry = (struct cache_entry){};
	packer->held_commit = *commit;
	packer->held_top = *top;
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
		struct link link;
		struct stat st;

		if (!cache_take(&entry, path, CACHE_PEEK) || stat(path, &st) < 0 ||
		    !text_equal(json_get_string(entry.state, "family"), packer->family.hex) ||
		    !oid_parse(&link.commit, json_get_string(entry.state, "commit")) ||
		    !oid_parse(&link.top, json_get_string(entry.state, "top")))
			continue;
		link.path = xstrdup(path);
		link.length = json_get_int(entry.state, "length", 0);
		link.made = st.st_mtim;
		*ARRAY_APPEND(packer->links, packer->links_nr) = link;
	}
	if (packer->links_nr)
		qsort(packer->links, packer->links_nr, sizeof(*packer->links), newest_first);
	return 0;
}

/* Packs cannot be reused if a hidden file is new or changed: it may hold a once visible blob. */
static bool hides_no_more(const struct packer *packer, const struct oid *then)
{
	const struct snapshot_spec *spec = &packer->snapshot->spec;
	AUTO(changes) changes = {};
	AUTO(error) err = {};

	if (changes_list(&changes, packer->repo, then, &spec->base, &err) < 0)
		return false;
	for (size_t i = 0; i < changes.nr; i++)
		if (changes.v[i].new_mode && !policy_is_visible(spec->policy, changes.v[i].path))
			return false;
	return true;
}

static bool leads_to_base(const struct packer *packer, const struct link *link)
{
	AUTO(process) git = {};
	AUTO(error) err = {};

	plain_git(&git, packer->repo);
	strvec_pushl(&git.argv, "merge-base", "--is-ancestor", OID_HEX(&link->commit),
		     OID_HEX(&packer->snapshot->spec.base), NULL);
	return !process_run(&git, NULL, NULL, &err) &&
	       (!packer->view->store || hides_no_more(packer, &link->commit));
}

/* Fails where a cleaner of old files has been at the entry. */
static bool hold(struct packer *packer, const struct link *link)
{
	struct cache_entry *entry = &packer->held;

	if (!cache_take(entry, link->path, CACHE_SHARED) ||
	    json_get_int(entry->state, "files", -1) !=
		    (int64_t)path_measure(AT_FDCWD, entry->data).files) {
		cache_entry_release(entry);
		return false;
	}
	packer->held_commit = link->commit;
	packer->held_top = link->top;
	futimens(entry->lock, NULL);
	return true;
}

static bool hold_base(struct packer *packer)
{
	for (size_t i = 0; i < packer->links_nr; i++)
		if (oid_equal(&packer->links[i].commit, &packer->snapshot->spec.base) &&
		    hold(packer, &packer->links[i]))
			return true;
	return false;
}

static void hold_ancestor(struct packer *packer)
{
	bool too_long = false;

	for (size_t i = 0; i < packer->links_nr; i++) {
		const struct link *link = &packer->links[i];

		if ((too_long && link->length) || !leads_to_base(packer, link))
			continue;
		too_long = link->length >= CHAIN_MAX;
		if (!too_long && hold(packer, link))
			return;
	}
}

/* Makes the entry for the base's ancestor so many commits back, if there is one. */
static int extend_to_ancestor(struct packer *packer, const char *back, struct error *err)
{
	AUTO(process) git = {};
	AUTO(strbuf) hex = {};
	struct oid commit;

	plain_git(&git, packer->repo);
	strvec_pushl(&git.argv, "rev-list", "--first-parent", "-1", "--skip", back,
		     OID_HEX(&packer->snapshot->spec.base), "--", NULL);
	if (process_run(&git, NULL, &hex, err) < 0)
		return -1;
	strbuf_rtrim(&hex);
	return oid_parse(&commit, hex.buf) ? extend(packer, &commit, &commit, err) : 0;
}

/*
 * The base's parent gets an entry too, which outlasts an amended commit or a base of
 * uncommitted work. A partial clone may lack files of any commit that was not checked out.
 */
static int pack_base(struct packer *packer, const struct oid *top, struct error *err)
{
	hold_ancestor(packer);
	if (!packer->view->store && !is_partial_clone(packer->repo) &&
	    ((!packer->held.path && extend_to_ancestor(packer, START_DEPTH, err) < 0) ||
	     extend_to_ancestor(packer, "1", err) < 0))
		return -1;
	return extend(packer, &packer->snapshot->spec.base, top, err);
}

/* A view's own objects are few. To pack them, git would first walk all of the visible tree. */
static int add_own_objects(const char *store, const struct packer *packer, const struct oid *head,
			   struct error *err)
{
	AUTO_CLOSE int from = -1, to = -1;
	struct oid view_head = {};

	if (packer->view->store && view_read_id(&view_head, packer->view, VIEW_HEAD, err) < 0)
		return -1;
	if (!oid_equal(head, &view_head))
		return pack_difference(store, packer, head, false, err);
	if (folder_open_root(&from, packer->view->store, err) < 0 ||
	    folder_open_root(&to, store, err) < 0)
		return -1;
	return copy_in_parallel(from, to, err);
}

/* Holds the entry for the base, which is made if need be. */
static int prepare(struct packer *packer, struct error *err)
{
	const struct snapshot *snapshot = packer->snapshot;
	bool restricted = packer->view->store;
	AUTO_CLOSE int turn = -1;
	struct oid top = snapshot->spec.base;
	size_t starts = 0, others = 0;

	cache_key_init(&packer->family);
	cache_key_add(&packer->family, snapshot->repo->common_dir);
	cache_key_add(&packer->family, snapshot->gitdir.shallow.buf);
	cache_key_add(&packer->family,
		      restricted ? policy_visibility_key(snapshot->spec.policy) : NULL);
	if ((restricted && view_read_id(&top, packer->view, VIEW_TREE, err) < 0) ||
	    cache_take_turn(&turn, snapshot->cache, cache_key_end(&packer->family), err) < 0 ||
	    list_links(packer, err) < 0)
		return -1;
	if (hold_base(packer))
		return 0;
	if (pack_base(packer, &top, err) < 0)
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

	if (prepare(&packer, err) < 0 || share_held(store, &packer, err) < 0)
		return -1;
	return oid_equal(head, &packer.held_top) ? 0 : add_own_objects(store, &packer, head, err);
}

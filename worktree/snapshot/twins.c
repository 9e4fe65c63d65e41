/*
 * Keeping the history that hides paths (repo/history.h) in the cache, so that a new base costs
 * only its difference. An entry is a folder of objects, with these files beside them:
 *
 *	twins	pairs of ids: a commit, and its twin
 *	names	the earlier names of hidden files
 *	tips	commits whose history has been dealt with
 *
 * It only ever grows. No role sees it: each gets packs of what its own refs reach.
 */
#include "lib/file.h"
#include "lib/path.h"
#include "worktree/repo/paths.h"
#include "worktree/repo/shown.h"
#include "worktree/snapshot/evict.h"
#include "worktree/snapshot/view.h"

/* Marks an entry that only the views which have it already may use. */
#define SUPERSEDED "superseded"

/* From so many new commits on, their objects are worth packing. */
#define PACKED_FROM 500

struct update {
	const struct snapshot *snapshot;
	struct cache_entry *entry;
	struct cache_key family, names;
	struct history history;
	struct strvec known;   /* a set of tips */
	struct strvec commits; /* those that need a twin */
};

static void update_release(struct update *update)
{
	history_release(&update->history);
	strvec_release(&update->known);
	strvec_release(&update->commits);
}

int twins_load(struct history *history, const char *store, struct error *err)
{
	AUTO_FREE char *path = path_join(store, "twins");
	AUTO(strbuf) pairs = {};

	if (file_read(&pairs, AT_FDCWD, path, SIZE_MAX, err) < 0 ||
	    paths_load(&history->names, store, "names", err) < 0)
		return -1;
	history->nr = pairs.len / sizeof(struct twin);
	history->twins = (struct twin *)strbuf_detach(&pairs);
	return 0;
}

bool twins_take(struct cache_entry *entry, const char *path)
{
	if (cache_take(entry, path, CACHE_SHARED) && entry->state &&
	    cache_has_all_files(entry->data))
		return true;
	cache_entry_release(entry);
	return false;
}

static int take_earlier(struct update *update, struct error *err)
{
	const struct snapshot *snapshot = update->snapshot;
	struct cache_entry *entry = update->entry;
	AUTO(strvec) paths = {};

	if (cache_list(&paths, snapshot->cache, CACHE_HISTORY, snapshot->repo, err) < 0)
		return -1;
	strvec_for_each(path, &paths) {
		if (!twins_take(entry, path) || folder_has(entry->data, SUPERSEDED) ||
		    !text_equal(json_get_string(entry->state, "family"), update->family.hex))
			continue;
		if (twins_load(&update->history, entry->data, err) < 0)
			return -1;
		return paths_load(&update->known, entry->data, "tips", err);
	}
	cache_entry_release(entry);
	return 0;
}

/* The base comes first, so that newer branches cannot push its history past the limit. */
static int survey(struct update *update, struct error *err)
{
	struct history *history = &update->history;
	AUTO(strvec) base = {}, refs = {};
	AUTO(strbuf) names = {};

	strvec_push(&base, OID_HEX(&history->base));
	shown_list_ids(&refs, &update->snapshot->gitdir.refs);
	if (history_list(&update->commits, history, &base, &update->known, err) < 0)
		return -1;
	strvec_extend(&update->known, &base);
	strvec_sort(&update->known);
	if (history_list(&update->commits, history, &refs, &update->known, err) < 0 ||
	    history_find_names(history, &update->commits, err) < 0 ||
	    history_describe_names(&names, history, err) < 0)
		return -1;
	strvec_release(&update->known);
	strvec_extend(&update->known, &base);
	strvec_extend(&update->known, &refs);
	strvec_sort(&update->known);

	cache_key_init(&update->names);
	cache_key_add(&update->names, names.buf);
	cache_key_end(&update->names);
	return 0;
}

static int start_anew(struct update *update, struct error *err)
{
	const struct snapshot *snapshot = update->snapshot;
	struct cache_entry *entry = update->entry;
	AUTO(strbuf) alternates = {};
	AUTO_CLOSE int data = -1;

	if (entry->path) {
		AUTO_FREE char *mark = path_join(entry->data, SUPERSEDED),
			       *path = xstrdup(entry->path);

		if (file_write(AT_FDCWD, mark, "", 0, 0600, err) < 0 ||
		    cache_count_files(entry->data, err) < 0)
			return -1;
		cache_entry_release(entry);
		evict_unless_used(path);
		update_release(update);
		if (survey(update, err) < 0)
			return -1;
	}
	strbuf_addf(&alternates, "%s\n", snapshot->repo->objects_dir);
	if (cache_create(entry, snapshot->cache, CACHE_HISTORY, snapshot->repo, err) < 0 ||
	    folder_open_root(&data, entry->data, err) < 0 || dir_make(data, "pack", 0777, err) < 0)
		return -1;
	return path_write(data, "info/alternates", &alternates, err);
}

static void add_loose_object(const char *path, UNUSED const struct stat *st, void *ids)
{
	if (strlen(path) == OID_DIGITS + 1 && path[2] == '/')
		strbuf_addf(ids, "%.2s%s\n", path, path + 3);
}

static int pack_loose_objects(const char *store, struct repo *repo, struct error *err)
{
	AUTO(process) pack = { .fd = { [1] = PROCESS_NULL } }, prune = {};
	AUTO_CLOSE int root = folder_open(AT_FDCWD, store);
	AUTO(strvec) names = {};
	AUTO(strbuf) ids = {};

	if (dir_list(&names, root, ".", err) < 0)
		return -1;
	strvec_for_each(name, &names)
		path_walk(root, name, add_loose_object, &ids);
	repo_git_plain(&pack, repo);
	strvec_pushf(&pack.env, "GIT_OBJECT_DIRECTORY=%s", store);
	strvec_pushl(&pack.argv, "pack-objects", "-q", "--non-empty", "--delta-base-offset", NULL);
	strvec_pushf(&pack.argv, "%s/pack/pack", store);
	repo_git_plain(&prune, repo);
	strvec_pushf(&prune.env, "GIT_OBJECT_DIRECTORY=%s", store);
	strvec_pushl(&prune.argv, "prune-packed", "-q", NULL);
	return process_run(&pack, &ids, NULL, err) < 0 ? -1 : process_run(&prune, NULL, NULL, err);
}

static int save(struct update *update, struct error *err)
{
	struct cache_entry *entry = update->entry;
	const struct history *history = &update->history;
	AUTO_FREE char *twins = path_join(entry->data, "twins"), *boot = cache_boot_id();

	if ((update->commits.nr >= PACKED_FROM &&
	     pack_loose_objects(entry->data, history->repo, err) < 0) ||
	    file_replace(AT_FDCWD, twins, history->twins, history->nr * sizeof(struct twin), 0600,
			 err) < 0 ||
	    paths_save(&update->known, entry->data, "tips", err) < 0 ||
	    (!entry->state && paths_save(&history->names, entry->data, "names", err) < 0) ||
	    cache_count_files(entry->data, err) < 0)
		return -1;
	futimens(entry->lock, NULL);
	if (entry->state)
		return 0;
	cache_new_state(entry, history->repo);
	json_set_string(entry->state, "boot", boot);
	json_set_string(entry->state, "family", update->family.hex);
	json_set_string(entry->state, "names", update->names.hex);
	if (cache_save(entry, err) < 0)
		return -1;
	cache_share(entry);
	evict_to_limit(update->snapshot);
	return 0;
}

static int translate_refs(struct strvec *out, struct update *update, struct error *err)
{
	strvec_for_each(ref, &update->snapshot->gitdir.refs) {
		struct oid id, shown;

		if (!shown_id(&id, ref))
			strvec_push(out, ref);
		else if (history_translate(&shown, &update->history, &id, err) < 0)
			return -1;
		else if (!oid_is_zero(&shown))
			strvec_pushf(out, "%s %s", OID_HEX(&shown), shown_name(ref));
	}
	return 0;
}

int twins_update(struct cache_entry *entry, struct oid *head, struct strvec *refs,
		 const struct snapshot *snapshot, struct error *err)
{
	AUTO(update) update = { snapshot, entry,
				.history = { snapshot->repo, snapshot->spec.policy,
					     snapshot->commit } };
	AUTO_FREE char *boot = cache_boot_id();
	AUTO_CLOSE int turn = -1;

	cache_key_init(&update.family);
	cache_key_add(&update.family, snapshot->repo->common_dir);
	cache_key_add(&update.family, snapshot->gitdir.shallow.buf);
	cache_key_add(&update.family, policy_visibility_key(snapshot->spec.policy));
	cache_key_add(&update.family, boot);
	if (cache_take_turn(&turn, snapshot->cache, cache_key_end(&update.family), err) < 0 ||
	    take_earlier(&update, err) < 0 || survey(&update, err) < 0 ||
	    (!text_equal(json_get_string(entry->state, "names"), update.names.hex) &&
	     start_anew(&update, err) < 0) ||
	    history_open(&update.history, entry->data, NULL, err) < 0 ||
	    history_extend(&update.history, &update.commits, err) < 0 ||
	    history_translate(head, &update.history, &snapshot->commit, err) < 0 ||
	    translate_refs(refs, &update, err) < 0 || save(&update, err) < 0)
		return error_prefix(err, "cannot hide paths in the history");
	return 0;
}

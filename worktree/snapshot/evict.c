#include "worktree/snapshot/evict.h"

#include "lib/clock.h"
#include "lib/path.h"
#include "worktree/repo/paths.h"

#define LIMIT_DEFAULT ((uint64_t)10 * KIB * MIB)
#define TRIFLE (4 * MIB)

int evict_read_limit(uint64_t *limit, struct repo *repo, struct error *err)
{
	const char *text = repo_config(repo, "agent.cachesize");

	*limit = LIMIT_DEFAULT;
	if (text && !repo_parse_size(limit, text))
		return error_usage(err, "agent.cacheSize is '%s', not a size such as 500m or 20g",
				   text);
	return 0;
}

static bool is_gone(const char *path)
{
	return path && access(path, F_OK) < 0 && errno == ENOENT;
}

/* A home folder may be shared with other machines, whose entries are not ours to judge. */
static bool is_from_earlier_boot(json_object *state)
{
	const char *then = json_get_string(state, "boot");
	AUTO_FREE char *now = then ? cache_boot_id() : NULL;

	return then && !strncmp(then, now, strcspn(now, " ") + 1) && strcmp(then, now) != 0;
}

static bool is_orphan(json_object *state)
{
	return is_gone(json_get_string(state, "repository"));
}

static bool is_dispensable(json_object *state)
{
	return !json_get(state, "owner");
}

static bool is_useless(json_object *state)
{
	return is_dispensable(state) &&
	       (!state || is_orphan(state) || is_from_earlier_boot(state) ||
		is_gone(json_get_string(state, "snapshot")));
}

/* Unsaved work is kept when its repository is missing, since that may only be unmounted. */
static bool is_garbage(json_object *state)
{
	return is_useless(state) || is_orphan(state);
}

/* Takes an unused entry if `unwanted` says so, or what remains of a broken one. */
static bool condemn(struct cache_entry *entry, const char *path, bool (*unwanted)(json_object *))
{
	AUTO_FREE char *folder = path_parent(path);
	AUTO_CLOSE int hold = -1;

	if (cache_take(entry, path, CACHE_PEEK) && !unwanted(entry->state))
		return false;
	if (!entry->state && (hold = cache_hold_creation(folder)) < 0)
		return false;
	if (cache_take(entry, path, CACHE_PEEK))
		return cache_take(entry, path, CACHE_ALONE) && unwanted(entry->state);
	entry->path = xstrdup(path);
	return hold >= 0;
}

static bool evict(const char *path, bool (*unwanted)(json_object *))
{
	AUTO(cache_entry) entry = {};
	AUTO(error) err = {};

	return condemn(&entry, path, unwanted) && !cache_remove(&entry, &err);
}

void evict_unless_used(const char *path)
{
	evict(path, is_dispensable);
}

void evict_debris(const char *folder, const struct repo *repo)
{
	AUTO(strvec) paths = {};
	AUTO(error) err = {};

	if (!cache_list(&paths, folder, CACHE_WORKTREE, repo, &err))
		strvec_for_each(path, &paths)
			evict(path, is_useless);
}

struct weight {
	const char *path;
	uint64_t bytes;
	struct timespec used; /* zero if it is useless */
};

static void weigh(struct weight *weight, const char *path)
{
	AUTO(cache_entry) entry = {};
	AUTO_CLOSE int data = -1;
	struct stat st;

	weight->path = path;
	if (!cache_take(&entry, path, CACHE_PEEK) || fstat(entry.lock, &st) < 0)
		return;
	/* These two change while the state stays: views are added, and packs lose links. */
	data = folder_open(AT_FDCWD, entry.data);
	weight->bytes = json_get_int(entry.state, "bytes", 0) + path_measure(data, "views").bytes +
			path_measure(data, "pack").bytes;
	if (!is_useless(entry.state))
		weight->used = st.st_mtim;
}

static int by_last_use(const void *a, const void *b)
{
	return clock_compare(&((const struct weight *)a)->used, &((const struct weight *)b)->used);
}

void evict_to_limit(const struct snapshot *snapshot)
{
	AUTO(strvec) paths = {};
	AUTO(error) err = {};
	AUTO_FREE struct weight *weights = NULL;
	uint64_t total = 0,
		 affordable = 2 * json_get_int(snapshot->entry.state, "bytes", 0) + TRIFLE;

	if (cache_list(&paths, snapshot->cache, NULL, NULL, &err) < 0)
		return;
	weights = xcalloc(paths.nr, sizeof(*weights));
	for (size_t i = 0; i < paths.nr; i++) {
		weigh(&weights[i], paths.v[i]);
		total += weights[i].bytes;
	}
	qsort(weights, paths.nr, sizeof(*weights), by_last_use);
	for (size_t i = 0; i < paths.nr; i++) {
		bool useless = !weights[i].used.tv_sec;

		if ((total > snapshot->cache_limit ||
		     (useless && weights[i].bytes <= affordable)) &&
		    evict(weights[i].path, useless ? is_useless : is_dispensable))
			total -= weights[i].bytes;
	}
}

int worktree_gc(uint64_t *bytes, struct repo *repo, bool dry_run, struct error *err)
{
	AUTO_FREE char *folder = NULL;
	AUTO(strvec) all = {};
	AUTO(strvec) ours = {};

	*bytes = 0;
	if (cache_folder(&folder, err) < 0 || cache_list(&all, folder, NULL, NULL, err) < 0 ||
	    cache_list(&ours, folder, NULL, repo, err) < 0)
		return -1;
	strvec_for_each(path, &all) {
		AUTO(cache_entry) entry = {};

		if (!condemn(&entry, path, strvec_has(&ours, path) ? is_dispensable : is_garbage))
			continue;
		*bytes += path_measure(AT_FDCWD, path).bytes;
		if (!dry_run && cache_remove(&entry, err) < 0)
			return -1;
	}
	return 0;
}

/* Finding the cheapest way to a snapshot: one that is there, one that can move, or a new one. */
#include "worktree/snapshot/snapshot.h"

#include "lib/path.h"
#include "worktree/repo/host.h"
#include "worktree/repo/paths.h"
#include "worktree/snapshot/evict.h"

/* Part of every snapshot's name, so that no other layout is taken for this one. */
#define LAYOUT "4"

/* How far a busy snapshot may be from the base, and still be cheaper than a new one. */
#define BORROW_MAX 200

/* All that decides what a checkout of a given commit holds. */
static void name_family(struct snapshot *snapshot)
{
	struct repo *repo = snapshot->repo;
	struct cache_key *key = &snapshot->family;
	AUTO_FREE char *boot = cache_boot_id();
	AUTO(strbuf) attributes = {};

	const struct repo_setting *settings;
	size_t nr;

	host_read_rules(&attributes, repo, RULES_ATTRIBUTES);
	cache_key_init(key);
	cache_key_add(key, LAYOUT);
	cache_key_add(key, boot);
	cache_key_add(key, attributes.buf);
	cache_key_add(key, repo_config(repo, "core.autocrlf"));
	cache_key_add(key, repo_config(repo, "core.eol"));
	settings = repo_config_all(&nr, repo);
	for (size_t i = 0; i < nr; i++) {
		if (!starts_with(settings[i].key, "filter."))
			continue;
		cache_key_add(key, settings[i].key);
		cache_key_add(key, settings[i].value);
	}
	if (snapshot->spec.setup) {
		cache_key_add(key, snapshot->spec.backend->provides.relocation ? repo->top : "own");
		cache_key_add(key, snapshot->spec.setup->grants);
	}
	cache_key_end(key);
}

static bool state_has(const struct snapshot *snapshot, const char *name, const char *value)
{
	return text_equal(json_get_string(snapshot->entry.state, name), value);
}

static void forget_entry(struct snapshot *snapshot)
{
	cache_entry_release(&snapshot->entry);
	free(steal(snapshot->tree));
	free(steal(snapshot->index));
	free(steal(snapshot->home));
	strvec_release(&snapshot->outputs);
	strvec_release(&snapshot->submodules);
	json_replace(&snapshot->lessons, NULL);
	footprint_release(&snapshot->inputs);
	snapshot->inputs_loaded = false;
}

static void name_parts(struct snapshot *snapshot)
{
	snapshot->tree = path_join(snapshot->entry.data, "tree");
	snapshot->index = path_join(snapshot->entry.data, "index");
	snapshot->home = path_join(snapshot->entry.data, HOME_FOLDER);
}

/* Others that use it may finish, but nobody takes it again, and eviction removes it. */
static bool condemn_if_damaged(struct snapshot *snapshot)
{
	AUTO(error) err = {};

	if (snapshot_is_whole(snapshot))
		return false;
	error_ignore(cache_invalidate(&snapshot->entry, &err), &err);
	return true;
}

bool snapshot_take(struct snapshot *snapshot, const char *path, enum cache_access access)
{
	AUTO(error) err = {};
	struct cache_key modules;

	forget_entry(snapshot);
	if (!cache_take(&snapshot->entry, path, access) ||
	    !state_has(snapshot, "family", snapshot->family.hex))
		return false;
	name_parts(snapshot);
	json_replace(&snapshot->lessons, json_get(snapshot->entry.state, "lessons"));
	return oid_parse(&snapshot->commit, json_get_string(snapshot->entry.state, "commit")) &&
	       file_exists(AT_FDCWD, snapshot->tree) && file_exists(AT_FDCWD, snapshot->index) &&
	       !paths_load(&snapshot->outputs, snapshot->entry.data, "outputs", &err) &&
	       !paths_load(&snapshot->submodules, snapshot->entry.data, "submodules", &err) &&
	       state_has(snapshot, "submodules", submodules_key(&modules, snapshot)) &&
	       (access == CACHE_PEEK || !condemn_if_damaged(snapshot));
}

static bool is_prepared_alike(const struct snapshot *snapshot)
{
	/* A set-up that asks git may have taken its version number from a tag. */
	if (json_get_bool(snapshot->lessons, "used_history", false) &&
	    !text_equal(json_get_string(snapshot->lessons, "tags"), snapshot->gitdir.tags.hex))
		return false;
	return state_has(snapshot, "setup", snapshot->setup.hex) &&
	       state_has(snapshot, "includes", snapshot->includes.hex) &&
	       (!snapshot->spec.setup ||
		toolchain_is_unchanged(json_get(snapshot->lessons, "toolchain")));
}

static bool is_ready(const struct snapshot *snapshot)
{
	return oid_equal(&snapshot->commit, &snapshot->spec.base) && is_prepared_alike(snapshot);
}

static bool take_ready(struct snapshot *snapshot, const struct strvec *paths)
{
	strvec_for_each(path, paths)
		if (snapshot_take(snapshot, path, CACHE_PEEK) &&
		    oid_equal(&snapshot->commit, &snapshot->spec.base) &&
		    snapshot_take(snapshot, path, CACHE_SHARED) && is_ready(snapshot))
			return true;
	forget_entry(snapshot);
	return false;
}

/* New attributes can alter any file, and a submodule's difference is not in ours. */
bool snapshot_can_move_by(const struct changes *changes)
{
	for (const struct change *c = changes->v; changes->nr && c < changes->v + changes->nr; c++)
		if (!strcmp(path_name(c->path), ".gitattributes") ||
		    c->old_mode == MODE_SUBMODULE || c->new_mode == MODE_SUBMODULE)
			return false;
	return true;
}

static bool find_way(struct changes *changes, const struct snapshot *snapshot)
{
	AUTO(error) err = {};

	changes_release(changes);
	return !changes_list(changes, snapshot->repo, &snapshot->commit, &snapshot->spec.base,
			     &err) &&
	       snapshot_can_move_by(changes);
}

/* A set-up that ran on an executor's work may have left anything, and only that line keeps it. */
static bool would_carry_agents_output(const struct snapshot *snapshot, const struct oid *commit)
{
	AUTO(strbuf) left_behind = {};
	AUTO(error) err = {};

	if (!snapshot->spec.setup)
		return false;
	return repo_git(&left_behind, snapshot->repo, &err, "rev-list", "-1", "--fixed-strings",
			"--grep=" RUN_TRAILER, OID_HEX(commit), "--not",
			OID_HEX(&snapshot->spec.base), "--", NULL) < 0 ||
	       left_behind.len;
}

static bool take_movable(struct changes *changes, struct snapshot *snapshot,
			 const struct strvec *paths)
{
	strvec_for_each(path, paths)
		if (snapshot_take(snapshot, path, CACHE_ALONE) && find_way(changes, snapshot) &&
		    !would_carry_agents_output(snapshot, &snapshot->commit))
			return true;
	return false;
}

/* Not where the other commit could show in set-up output or in a restricted object store. */
static bool take_borrowed(struct snapshot *snapshot, const struct strvec *paths)
{
	AUTO(changes) changes = {};

	if (snapshot->spec.setup ||
	    (snapshot->spec.policy && policy_hides_anything(snapshot->spec.policy)))
		return false;
	strvec_for_each(path, paths)
		if (snapshot_take(snapshot, path, CACHE_SHARED) && is_prepared_alike(snapshot) &&
		    find_way(&changes, snapshot) && changes.nr <= BORROW_MAX)
			return true;
	return false;
}

int snapshot_create(struct snapshot *snapshot, struct error *err)
{
	forget_entry(snapshot);
	if (cache_create(&snapshot->entry, snapshot->cache, CACHE_SNAPSHOT, snapshot->repo, err) <
	    0)
		return -1;
	name_parts(snapshot);
	return 0;
}

int snapshot_conclude(struct snapshot *snapshot, int result)
{
	AUTO(error) ignored = {};

	if (result < 0) {
		error_ignore(cache_remove(&snapshot->entry, &ignored), &ignored);
		return -1;
	}
	cache_share(&snapshot->entry);
	evict_to_limit(snapshot);
	return 0;
}

/* Whether the base goes on from the snapshot's commit, or from below its uncommitted work. */
static bool is_on_same_branch(const struct snapshot *snapshot)
{
	AUTO(commit_info) info = {};
	AUTO(error) err = {};

	if (repo_read_commit(&info, snapshot->repo, &snapshot->commit, &err) < 0)
		return false;
	return repo_is_ancestor(snapshot->repo,
				starts_with(info.message, UNCOMMITTED_MESSAGE) ? &info.first_parent
									       : &snapshot->commit,
				&snapshot->spec.base);
}

static int move(struct snapshot *snapshot, const struct changes *changes, struct error *err)
{
	enum redo redo = snapshot->spec.setup ? REDO_ALL : REDO_NOTHING;

	if (snapshot->spec.setup && is_prepared_alike(snapshot) &&
	    inputs_judge(&redo, snapshot, changes, &snapshot->spec.base, err) < 0)
		return -1;
	if (redo == REDO_ON_TOP && !is_on_same_branch(snapshot))
		redo = REDO_ALL;
	return snapshot_move(snapshot, changes, redo, err);
}

/* From a snapshot that could not be moved, as it is in use or too different. */
static int inherit_downloads(struct snapshot *snapshot, const struct strvec *paths,
			     struct error *err)
{
	for (size_t i = 0; snapshot->spec.setup && i < paths->nr; i++) {
		AUTO(cache_entry) other = {};
		AUTO_FREE char *home = NULL;
		struct oid commit;

		if (!cache_take(&other, paths->v[i], CACHE_SHARED) ||
		    !text_equal(json_get_string(other.state, "family"), snapshot->family.hex) ||
		    !oid_parse(&commit, json_get_string(other.state, "commit")) ||
		    would_carry_agents_output(snapshot, &commit))
			continue;
		home = path_join(other.data, HOME_FOLDER);
		return home_copy_downloads(home, snapshot->home, err);
	}
	return 0;
}

static int prepare(struct snapshot *snapshot, const struct strvec *paths, struct error *err)
{
	AUTO(changes) changes = {};

	if (take_movable(&changes, snapshot, paths))
		return snapshot_conclude(snapshot, move(snapshot, &changes, err));
	if (take_borrowed(snapshot, paths))
		return 0;
	return snapshot_conclude(snapshot,
				 snapshot_create(snapshot, err) < 0 ||
						 inherit_downloads(snapshot, paths, err) < 0
					 ? -1
					 : snapshot_build(snapshot, err));
}

static int find_or_prepare(struct snapshot *snapshot, struct error *err)
{
	AUTO(strvec) paths = {};
	AUTO_CLOSE int turn = -1;
	struct cache_key key;

	if (cache_list(&paths, snapshot->cache, CACHE_SNAPSHOT, snapshot->repo, err) < 0)
		return -1;
	if (take_ready(snapshot, &paths))
		return 0;
	strvec_release(&paths);
	cache_key_init(&key);
	cache_key_add(&key, snapshot->repo->common_dir);
	cache_key_add(&key, snapshot->setup.hex);
	cache_key_add(&key, OID_HEX(&snapshot->spec.base));
	if (cache_take_turn(&turn, snapshot->cache, cache_key_end(&key), err) < 0 ||
	    cache_list(&paths, snapshot->cache, CACHE_SNAPSHOT, snapshot->repo, err) < 0)
		return -1;
	return take_ready(snapshot, &paths) ? 0 : prepare(snapshot, &paths, err);
}

int snapshot_new(struct snapshot **out, struct repo *repo, const struct snapshot_spec *spec,
		 struct error *err)
{
	struct snapshot *snapshot = *out = xcalloc(1, sizeof(*snapshot));

	snapshot->repo = repo;
	snapshot->spec = *spec;
	if (evict_read_limit(&snapshot->cache_limit, repo, err) < 0 ||
	    cache_folder(&snapshot->cache, err) < 0 || includes_find(snapshot, err) < 0)
		return -1;
	name_family(snapshot);
	cache_key_init(&snapshot->setup);
	if (spec->setup) {
		cache_key_add(&snapshot->setup, spec->setup->key);
		strvec_for_each(glob, spec->setup->inputs)
			cache_key_add(&snapshot->setup, glob);
	}
	cache_key_end(&snapshot->setup);
	return gitdir_describe(&snapshot->gitdir, repo, spec->backend->provides.relocation, err);
}

int snapshot_open(struct snapshot **out, struct repo *repo, const struct snapshot_spec *spec,
		  struct error *err)
{
	AUTO_PTR(snapshot) snapshot = NULL;

	if (snapshot_new(&snapshot, repo, spec, err) < 0)
		return -1;
	evict_debris(snapshot->cache, repo);
	if (find_or_prepare(snapshot, err) < 0)
		return -1;
	futimens(snapshot->entry.lock, NULL);
	*out = steal(snapshot);
	return 0;
}

void snapshot_free(struct snapshot *snapshot)
{
	forget_entry(snapshot);
	gitdir_release(&snapshot->gitdir);
	strvec_release(&snapshot->included);
	free(snapshot->cache);
	free(snapshot);
}

#include "worktree/snapshot/worktree.h"

#include "lib/path.h"
#include "worktree/repo/checkout.h"
#include "worktree/repo/index.h"
#include "worktree/snapshot/driver.h"

/* Where a bare repository's worktrees are mounted, for want of a checkout's path. */
#define BARE_PATH "/worktree"

const struct worktree_driver *worktree_find_driver(const char *name)
{
	static const struct worktree_driver *const drivers[] = { &overlay_driver,
								 &checkout_driver };

	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++)
		if (text_equal(drivers[i]->name, name))
			return drivers[i];
	return NULL;
}

int worktree_choose(const struct worktree_driver **out, const char *name,
		    const struct sandbox_backend *backend, struct error *err)
{
	AUTO_FREE char *cache = NULL;

	*out = name ? worktree_find_driver(name) : &overlay_driver;
	if (!*out)
		return error_usage(err, "'%s' is no worktree driver; use overlay or checkout",
				   name);
	if (!(*out)->layered)
		return 0;
	if (cache_folder(&cache, err) < 0)
		return -1;
	if (sandbox_can_overlay(backend, cache))
		return 0;
	if (name && backend->provides.confinement)
		return error_set(err, "%s cannot mount overlays from '%s'; use --worktree checkout",
				 backend->name, cache);
	*out = &checkout_driver;
	return 0;
}

int worktree_enter(struct worktree *worktree, struct error *err)
{
	free(worktree->root);
	free(worktree->scratch);
	worktree->root = path_join(worktree->entry.data, worktree->driver->methods->root);
	worktree->scratch = path_join(worktree->entry.data, "scratch");
	return dir_make(AT_FDCWD, worktree->scratch, 0700, err);
}

int worktree_create_entry(struct worktree *worktree, struct error *err)
{
	if (cache_create(&worktree->entry, worktree->snapshot->cache, CACHE_WORKTREE,
			 worktree->repo, err) < 0)
		return -1;
	return worktree_enter(worktree, err);
}

static int write_index(const struct worktree *worktree, const struct changes *changes,
		       const char *folder, int root, struct error *err)
{
	AUTO_FREE char *git_dir = path_join(folder, ".git"), *path = path_join(git_dir, "index");
	AUTO(index) base = {};

	/*
	 * A link to the view's index is safe only in a layer, where no role writes through
	 * it. That of a borrowed snapshot would name the files of another run's base.
	 */
	if (worktree->layer &&
	    oid_equal(&worktree->snapshot->commit, &worktree->snapshot->spec.base))
		return index_derive(git_dir, worktree->view.index, changes, root, err);
	if (index_open(&base, worktree->view.index, err) < 0)
		return -1;
	return index_write(path, &base, changes, root, err);
}

int worktree_advance(struct worktree *worktree, struct changes *changes, struct strvec *written,
		     struct error *err)
{
	const struct checkout checkout = {
		.repo = worktree->repo,
		.commit = &worktree->commit,
		.changes = changes,
		.folder = worktree->layer ? worktree->layer : worktree->root,
		.scratch = worktree->entry.data,
		.whiteouts = worktree->layer,
		.outputs = &worktree->outputs,
		.backdate = !worktree->snapshot->spec.setup,
		.written = written,
	};
	AUTO_CLOSE int root = -1;
	struct oid *head = &worktree->lender.head;

	if (checkout_changes(&checkout, err) < 0 ||
	    folder_open_root(&root, checkout.folder, err) < 0)
		return -1;
	if (view_translate(head, &worktree->view, worktree->snapshot, &worktree->commit,
			   worktree->lender.store, err) < 0 ||
	    gitdir_write_head(root, &worktree->snapshot->gitdir, head, err) < 0)
		return -1;
	return write_index(worktree, changes, checkout.folder, root, err);
}

/* Moves the changes to hidden paths out of the list, and notes their files as hidden. */
static int drop_hidden(struct changes *changes, struct worktree *worktree, struct error *err)
{
	size_t kept = 0;

	if (worktree->owned &&
	    paths_load(&worktree->hidden, worktree->view.folder, "hidden", err) < 0)
		return -1;
	for (size_t i = 0; i < changes->nr; i++)
		if (policy_is_visible(worktree->snapshot->spec.policy, changes->v[i].path))
			changes->v[kept++] = changes->v[i];
		else
			strvec_push_owned(&worktree->hidden, changes->v[i].path);
	changes->nr = kept;
	strvec_sort(&worktree->hidden);
	return 0;
}

static struct worktree *worktree_new(struct snapshot *snapshot,
				     const struct worktree_driver *driver, const struct oid *commit)
{
	struct worktree *worktree = xcalloc(1, sizeof(*worktree));

	worktree->repo = snapshot->repo;
	worktree->snapshot = snapshot;
	worktree->driver = driver;
	worktree->commit = *commit;
	worktree->lender = (struct lender){ snapshot, &worktree->view, *commit };
	worktree->original = xstrdup(snapshot->tree);
	worktree->branch = xstrdup_or_null(snapshot->gitdir.branch);
	strvec_extend(&worktree->outputs, &snapshot->outputs);
	strvec_extend(&worktree->submodules, &snapshot->submodules);
	return worktree;
}

static void choose_path(struct worktree *worktree)
{
	const char *top = worktree->repo->top ? worktree->repo->top : BARE_PATH;

	worktree->path = xstrdup(worktree->snapshot->gitdir.relocated ? top : worktree->root);
}

int worktree_open(struct worktree **out, struct snapshot *snapshot,
		  const struct worktree_spec *spec, struct error *err)
{
	AUTO_PTR(worktree) worktree = worktree_new(snapshot, snapshot->spec.driver, &spec->commit);
	AUTO(changes) changes = {};
	const struct policy *policy = snapshot->spec.policy;
	bool restricted = spec->restricted && policy && policy_hides_anything(policy);

	worktree->owned = spec->owner;
	worktree->inspected = spec->inspected;
	if (cache_check(&snapshot->entry, err) < 0 ||
	    view_open(&worktree->view, snapshot, restricted, err) < 0)
		return -1;
	worktree->lender.head = worktree->view.head;
	if (changes_list(&changes, snapshot->repo, &snapshot->commit, &spec->commit, err) < 0 ||
	    (restricted && drop_hidden(&changes, worktree, err) < 0) ||
	    worktree->driver->methods->open(worktree, &changes, err) < 0 ||
	    home_lend(worktree, err) < 0 ||
	    (spec->owner && worktree_sign(worktree, spec->owner, err) < 0) ||
	    cache_check(&snapshot->entry, err) < 0) {
		worktree->owned = false;
		return -1;
	}
	worktree->twins = xstrdup_or_null(worktree->view.twins.data);
	choose_path(worktree);
	*out = steal(worktree);
	return 0;
}

int worktree_open_in_place(struct worktree **out, struct snapshot *snapshot, struct error *err)
{
	struct worktree *worktree = *out =
		worktree_new(snapshot, &checkout_driver, &snapshot->commit);

	if (worktree_create_entry(worktree, err) < 0 ||
	    dir_make(AT_FDCWD, snapshot->home, 0700, err) < 0 ||
	    lender_open(&worktree->lender, worktree->entry.data, err) < 0)
		return -1;
	text_replace(&worktree->root, snapshot->tree);
	worktree->home = xstrdup(snapshot->home);
	choose_path(worktree);
	return 0;
}

const char *worktree_path(const struct worktree *worktree)
{
	return worktree->path;
}

const char *worktree_scratch(const struct worktree *worktree)
{
	return worktree->scratch;
}

/* A tracked .venv came with the clone, and its author must not choose what is shown. */
static bool may_track_venv(struct repo *repo)
{
	AUTO(error) err = {};
	struct oid head, id;
	unsigned mode;

	return repo_resolve(&head, repo, "HEAD", &err) < 0 ||
	       repo_find_path(&mode, &id, repo, &head, ".venv", &err) < 0 || mode;
}

static void show_pythons(struct sandbox_spec *spec, struct repo *repo)
{
	const char *active = getenv("VIRTUAL_ENV");
	AUTO_FREE char *usual = path_join(repo->top, ".venv");

	if (active && path_is_within(active, repo->top))
		sandbox_spec_show_python(spec, active);
	else if (file_exists(AT_FDCWD, usual) && !may_track_venv(repo))
		sandbox_spec_show_python(spec, usual);
}

void worktree_mount(const struct worktree *worktree, struct sandbox_spec *spec)
{
	const struct snapshot *snapshot = worktree->snapshot;
	AUTO(strvec) stores = {};

	if (worktree->repo->top) {
		sandbox_spec_conceal(spec, worktree->repo->top);
		show_pythons(spec, worktree->repo);
	}
	sandbox_spec_conceal(spec, worktree->repo->common_dir);
	sandbox_spec_conceal(spec, snapshot->cache);
	objects_list_stores(&stores, worktree->repo->objects_dir);
	strvec_for_each(store, &stores)
		sandbox_spec_conceal(spec, store);
	worktree->driver->methods->mount(worktree, spec);
	sandbox_spec_mount(spec, MOUNT_READ, worktree->lender.store,
			   snapshot->gitdir.relocated ? GITDIR_STORE : NULL);
	text_replace(&spec->cwd, worktree->path);
}

int worktree_tend(bool *packing, struct worktree *worktree, struct error *err)
{
	return lender_tend(packing, &worktree->lender, err);
}

bool worktree_used_history(const struct worktree *worktree)
{
	return worktree->lender.state != LENDER_WAITING;
}

int worktree_list_touched(const struct strvec **touched, int *root, struct worktree *worktree,
			  struct error *err)
{
	*touched = &worktree->touched;
	file_try_mode(AT_FDCWD, worktree->root, S_IRWXU);
	return folder_open_root(root, worktree->root, err) < 0
		       ? -1
		       : worktree_scan(worktree, *root, err);
}

int worktree_scan(struct worktree *worktree, int root, struct error *err)
{
	if (worktree->scanned)
		return 0;
	strvec_release(&worktree->touched);
	if (worktree->driver->methods->scan(worktree, root, err) < 0)
		return -1;
	strvec_sort(&worktree->touched);
	worktree->scanned = true;
	return 0;
}

int worktree_check(const struct worktree *worktree, struct error *err)
{
	if (worktree->snapshot && cache_check(&worktree->snapshot->entry, err) < 0)
		return -1;
	return cache_check(&worktree->entry, err);
}

int worktree_remove(struct worktree *worktree, struct error *err)
{
	if (!worktree->entry.path)
		return 0;
	worktree->owned = false;
	process_release(&worktree->lender.packer);
	if (worktree_check(worktree, err) < 0)
		return -1;
	if (worktree->snapshot && worktree->driver->methods->keep &&
	    error_ignore(worktree->driver->methods->keep(worktree, err), err))
		cache_entry_release(&worktree->entry);
	else
		/* What cannot be removed now is left for eviction. */
		error_ignore(cache_remove(&worktree->entry, err), err);
	return 0;
}

void worktree_free(struct worktree *worktree)
{
	AUTO(error) err = {};

	lender_release(&worktree->lender);
	if (!worktree->owned)
		error_ignore(cache_remove(&worktree->entry, &err), &err);
	cache_entry_release(&worktree->entry);
	view_release(&worktree->view);
	inventory_release(&worktree->inventory);
	strvec_release(&worktree->hidden);
	strvec_release(&worktree->outputs);
	strvec_release(&worktree->submodules);
	strvec_release(&worktree->shed);
	strvec_release(&worktree->touched);
	strvec_release(&worktree->stirred);
	strvec_release(&worktree->foreign);
	free(worktree->root);
	free(worktree->original);
	free(worktree->path);
	free(worktree->scratch);
	free(worktree->layer);
	free(worktree->twins);
	free(worktree->branch);
	free(worktree->home);
	free(worktree);
}

/*
 * The place where a role runs. A snapshot is a cached, read-only checkout of a
 * run's base plus what its set-up built; a worktree is one writable view of
 * it, at that commit or any other.
 *
 *	snapshot_open()		in any number of processes at once; one builds
 *	worktree_open()
 *	worktree_mount()	into each sandbox that is to see it
 *	worktree_tend()		again and again while that runs
 *	worktree_capture()	once the sandbox is dead; see capture/capture.h
 *	worktree_remove()
 */
#pragma once

#include "worktree/policy/policy.h"
#include "worktree/repo/repo.h"
#include "worktree/sandbox/footprint.h"
#include "worktree/sandbox/sandbox.h"

/* How worktrees are made from a snapshot. driver.h has the functions. */
struct worktree_driver {
	const char *name;
	bool layered; /* a worktree is a layer over the snapshot, and costs nothing to make */
	const struct driver_methods *methods;
};

extern const struct worktree_driver overlay_driver, checkout_driver;

/* NULL if `name`, which may be NULL, is no driver's. */
const struct worktree_driver *worktree_find_driver(const char *name);

/* The driver that `name` names; for NULL, overlay where it works, else checkout. */
MUST_USE int worktree_choose(const struct worktree_driver **out, const char *name,
			     const struct sandbox_backend *backend, struct error *err);

struct cache_key;

/* Appends the user's ignored files that .worktreeinclude names. `key` sums up their state. */
MUST_USE int worktree_list_included(struct strvec *paths, struct cache_key *key, struct repo *repo,
				    struct error *err);

/* The user's own clone of the submodule at `path`, or NULL if it is not initialised. */
MUST_USE char *worktree_find_submodule(const struct repo *repo, const char *path);

struct snapshot;
struct worktree;

/* One start of the set-up. */
struct setup_call {
	struct worktree *worktree; /* its untracked files then join the snapshot */
	bool of_candidate, without_hidden;
	bool on_top; /* of earlier output. If it fails, say so in `failed`: it gets a clean start */

	/* To be filled in. */
	bool failed;
	bool private; /* its output may hold what was hidden */
	struct footprint footprint;
	struct strvec reached; /* HOST:PORT */
};

struct setup_spec {
	char *key;		      /* text that changes when the set-up does */
	char *grants;		      /* its output is never reused for a set-up with other ones */
	const struct strvec *inputs;  /* globs, in place of what it is seen to use; may be empty */
	const struct strvec *scripts; /* the files that its command starts */
	const struct strvec *granted; /* the paths of the host that it may read */
	int (*run)(struct setup_call *call, void *data, struct error *err);
	void *data;
};

/* What it points to must outlive the snapshot, as the snapshot must its worktrees. */
struct snapshot_spec {
	struct oid base;
	const struct sandbox_backend *backend;
	const struct worktree_driver *driver;
	const struct policy *policy; /* says which paths are hidden */

	/* For a repository without a checkout: the submodule commits that it holds, or NULL. */
	const struct strvec *modules;
	/*
	 * Likewise, a copy of the included files, or NULL: a folder that holds them in "tree",
	 * lists them in "included", and has another path if they change.
	 */
	const char *included;

	const struct setup_spec *setup; /* or NULL */
	const char *run;		/* only snapshot_follow() sets this */
};

MUST_USE int snapshot_open(struct snapshot **out, struct repo *repo,
			   const struct snapshot_spec *spec, struct error *err);

struct following {
	const char *run;
	struct oid commit, parent;
	bool without_hidden; /* the set-up is not to see hidden paths */
};

/*
 * Gives the caller a snapshot whose output fits a candidate's commit, or NULL if that of `base`
 * does. It is made from the parent's, if that has one, and no other run will use it.
 */
MUST_USE int snapshot_follow(struct snapshot **out, struct snapshot *base,
			     const struct following *following, struct error *err);

/* Removes those that a run has made. */
void snapshot_forget_run(struct repo *repo, const char *run);

/* What the set-up did: the hosts that it reached, and whether it may have kept hidden content. */
void snapshot_list_hosts(struct strvec *hosts, const struct snapshot *snapshot);
bool snapshot_is_private(const struct snapshot *snapshot);

/* These lend: its use of tracked paths, the set of its topmost outputs, and their folder. */
MUST_USE int snapshot_inputs(const struct footprint **out, struct snapshot *snapshot,
			     struct error *err);
const struct strvec *snapshot_outputs(const struct snapshot *snapshot);
const char *snapshot_tree(const struct snapshot *snapshot);

/* Where to keep a finding that holds until the snapshot changes. The caller frees the path. */
MUST_USE int snapshot_note_path(char **out, const struct snapshot *snapshot, const char *key,
				struct error *err);

/* Appends the base's regular files that `paths.protect` matches. */
MUST_USE int snapshot_list_protected(struct strvec *files, const struct snapshot *snapshot,
				     struct error *err);

/*
 * The host's programs that a command ran, and the files that it read below `granted`; beside
 * those in `earlier`, which may be NULL.
 */
json_object *toolchain_describe(const struct footprint *footprint, const struct strvec *granted,
				json_object *earlier);
bool toolchain_is_unchanged(json_object *toolchain);

/* Does now the slow part of what a role's git would wait for in worktree_tend(). */
MUST_USE int snapshot_pack_history(struct snapshot *snapshot, struct error *err);

void snapshot_free(struct snapshot *snapshot);
DEFINE_AUTO_PTR(snapshot, struct snapshot, snapshot_free)

struct worktree_spec {
	struct oid commit;
	bool restricted; /* hidden paths are absent */
	/*
	 * Such as "RUN/1.2", for a worktree whose changes will be captured. NULL
	 * means that its writes are thrown away, and that it is mounted only once.
	 */
	const char *owner;
	bool inspected; /* without an owner: worktree_list_touched() will be called */
};

MUST_USE int worktree_open(struct worktree **out, struct snapshot *snapshot,
			   const struct worktree_spec *spec, struct error *err);

/* The worktree's root as a role sees it. */
const char *worktree_path(const struct worktree *worktree);

/* A private folder on the host for the caller's files; it goes with the worktree. */
const char *worktree_scratch(const struct worktree *worktree);

/* Adds the worktree and its private git directory, sets `cwd` and conceals the real ones. */
void worktree_mount(const struct worktree *worktree, struct sandbox_spec *spec);

/* Has "../NAME" lead to what `spec` grants beside the checkout. The caller removes the `links`. */
void worktree_link_neighbours(struct strvec *links, const struct worktree *worktree,
			      struct sandbox_spec *spec);

/* For a path beside a worktree in the cache: the one beside the checkout, which the caller frees.
 */
MUST_USE char *worktree_find_neighbour(const struct repo *repo, const char *path);

/* Gives it the HOME that the set-up left, if there is one. Call this before any use of `home`. */
void worktree_mount_home(const struct worktree *worktree, struct sandbox_spec *spec);

/*
 * Serves the role's git, which waits for this the first time that it needs an object.
 * `packing` says that it is waiting now, while the objects are gathered.
 */
MUST_USE int worktree_tend(bool *packing, struct worktree *worktree, struct error *err);

/* Whether the role's git has asked for an object. */
bool worktree_used_history(const struct worktree *worktree);

/* Whether a role with this footprint may have read what is hidden from executors. */
bool worktree_gave_hidden(const struct worktree *worktree, const struct footprint *footprint);

/*
 * Once the sandbox is dead: lends the set of the topmost paths that were written or removed.
 * What is now at and below them is found from the folder `root`, which the caller closes.
 */
MUST_USE int worktree_list_touched(const struct strvec **touched, int *root,
				   struct worktree *worktree, struct error *err);

/* The disk space of what was written after `since`, in the worktree and its scratch folder. */
uint64_t worktree_written(const struct worktree *worktree, const struct timespec *since);

/*
 * Gives that space back at once, once the sandbox is dead. Up to `keep` bytes stay for
 * capture, tracked and small files first; capture lists the others as left out.
 */
void worktree_shed(struct worktree *worktree, const struct timespec *since, uint64_t keep);

/* Fails if the cache was deleted meanwhile. What a role found in the worktree then counts for
 * nothing. */
MUST_USE int worktree_check(const struct worktree *worktree, struct error *err);

/* Checks it and gives it up. Without this, one with an owner stays for worktree_adopt(). */
MUST_USE int worktree_remove(struct worktree *worktree, struct error *err);
void worktree_free(struct worktree *worktree);
DEFINE_AUTO_PTR(worktree, struct worktree, worktree_free)

/*
 * Takes over what a dead process left, for capture and removal, once the last
 * process that used it is gone. *out is NULL if there is nothing.
 */
MUST_USE int worktree_adopt(struct worktree **out, struct repo *repo, const char *owner,
			    struct error *err);

/*
 * Removes this repository's snapshots and spare worktrees, but none that is in
 * use or waits for salvage, and those of repositories that are gone.
 */
MUST_USE int worktree_gc(uint64_t *bytes, struct repo *repo, bool dry_run, struct error *err);

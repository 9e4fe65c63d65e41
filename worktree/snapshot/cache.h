/*
 * The folders under XDG_CACHE_HOME that hold snapshots, worktrees and packs.
 *
 * An entry is locked by whoever uses it, and counts for nothing until its state
 * is saved. The state is its lock file, which a recursive removal reaches
 * before any of the content: while that file is there, the entry is whole.
 */
#pragma once

#include <sha1.h>

#include "worktree/repo/repo.h"

/* Of one length, so that one's path can be overwritten with the other's inside a file. */
#define CACHE_SNAPSHOT "snapshot"
#define CACHE_WORKTREE "worktree"
#define CACHE_PACKS "packs"
#define CACHE_HISTORY "history"

struct cache_entry {
	char *path, *lock_path;
	char *data;	    /* the folder for the content */
	int lock;	    /* open while `lock_path` is set */
	json_object *state; /* NULL where none was saved */
};

/* A name for whatever is added to it. */
struct cache_key {
	SHA1_CTX sum;
	char hex[SHA1_DIGEST_STRING_LENGTH];
};

void cache_key_init(struct cache_key *key);
void cache_key_add(struct cache_key *key, const char *text);
const char *cache_key_end(struct cache_key *key);

/* The real path of the folder that holds the entries, which is made if need be. */
MUST_USE int cache_folder(char **out, struct error *err);

/* An empty file on the cache's disk, which goes when it is closed. */
MUST_USE int cache_open_unnamed(int *fd, struct error *err);

/* Appends the paths of a repository's entries of a kind; NULL for either is any. */
MUST_USE int cache_list(struct strvec *paths, const char *folder, const char *kind,
			const struct repo *repo, struct error *err);

/* A new entry, locked for us alone. */
MUST_USE int cache_create(struct cache_entry *entry, const char *folder, const char *kind,
			  const struct repo *repo, struct error *err);

enum cache_access {
	CACHE_PEEK, /* takes no lock */
	CACHE_SHARED,
	CACHE_ALONE,
};

/* Opens an entry and reads its state, in place of what `entry` held. It never waits. */
bool cache_take(struct cache_entry *entry, const char *path, enum cache_access access);

/* Says, until we let go of an entry, that we soon will; and asks that of one we peek at. */
void cache_promise_release(struct cache_entry *entry);
bool cache_release_promised(const struct cache_entry *entry);

/* Lets others in beside us. */
void cache_share(struct cache_entry *entry);

/* Gives the entry a state that names only its repository, and lends it. */
json_object *cache_new_state(struct cache_entry *entry, const struct repo *repo);

/* Notes a folder without which the entry is useless. */
void cache_depend_on(json_object *state, const char *name, const char *path);

/* Stores `state`. Invalidating undoes that on disk, and comes before any change of content. */
MUST_USE int cache_save(struct cache_entry *entry, struct error *err);
MUST_USE int cache_invalidate(struct cache_entry *entry, struct error *err);

/* Fails if someone has begun to delete the entry. */
MUST_USE int cache_check(const struct cache_entry *entry, struct error *err);

/*
 * Cleaners such as systemd-tmpfiles remove single files by their age, so what was
 * found whole within the hour is taken to be so still. The time is a file's in `folder`.
 */
bool cache_is_due_for_check(const char *folder);
void cache_mark_checked(const char *folder);

/* Notes how many files a finished folder has; says whether it is finished and still has them. */
MUST_USE int cache_count_files(const char *folder, struct error *err);
bool cache_has_all_files(const char *folder);

/* Removes and releases an entry that we hold alone. */
MUST_USE int cache_remove(struct cache_entry *entry, struct error *err);
void cache_entry_release(struct cache_entry *entry);

/* Waits until nobody else is building what `key` names; closing `*fd` ends our turn. */
MUST_USE int cache_take_turn(int *fd, const char *folder, const char *key, struct error *err);

/* A descriptor that holds off the making of entries, or -1 if one is being made. */
int cache_hold_creation(const char *folder);

/* Differs after a reboot, which may have lost what was not yet on disk. The caller frees it. */
ALLOCATES char *cache_boot_id(void);

#include "worktree/snapshot/cache.h"

#include "worktree/repo/paths.h"

#include <sys/utsname.h>

#include "lib/path.h"
#include "lib/text.h"
#include "worktree/repo/paths.h"

#define STATE_MAX (16 * MIB)

/* The bytes that are locked, in an entry's state file and in the file of turns. */
#define USE_BYTE 0
#define PROMISE_BYTE 1
#define CREATION_BYTE 0

#define TURN_POLL_MS 5
#define CHECKED_NAME "checked"
#define CHECKED_SECONDS 3600
#define COUNT_NAME "done"

void cache_key_init(struct cache_key *key)
{
	SHA1Init(&key->sum);
}

void cache_key_add(struct cache_key *key, const char *text)
{
	text = text ? text : "";
	SHA1Update(&key->sum, (const uint8_t *)text, strlen(text) + 1);
}

const char *cache_key_end(struct cache_key *key)
{
	return SHA1End(&key->sum, key->hex);
}

int cache_folder(char **out, struct error *err)
{
	AUTO_FREE char *cache = path_xdg("XDG_CACHE_HOME", ".cache");
	AUTO_FREE char *folder = path_join(cache, "trees");
	struct stat st;

	if (dir_make(AT_FDCWD, folder, 0700, err) < 0)
		return error_prefix(err, "no cache (XDG_CACHE_HOME chooses its place)");
	*out = realpath(folder, NULL);
	if (!*out || stat(*out, &st) < 0)
		return error_errno(err, "cannot find '%s'", folder);
	if (st.st_uid != geteuid())
		return error_set(err, "the cache '%s' is another user's; set XDG_CACHE_HOME",
				 folder);
	return 0;
}

int cache_open_unnamed(int *fd, struct error *err)
{
	AUTO_FREE char *folder = NULL, *path = NULL;

	if (cache_folder(&folder, err) < 0)
		return -1;
	path = path_join(folder, "unnamed-XXXXXX");
	if ((*fd = mkostemp(path, O_CLOEXEC)) < 0)
		return error_errno(err, "cannot make a file in '%s'", folder);
	unlink(path);
	return 0;
}

static char *name_prefix(const char *kind, const struct repo *repo)
{
	struct cache_key key;

	if (!repo)
		return xasprintf("%s-", kind);
	cache_key_init(&key);
	cache_key_add(&key, repo->common_dir);
	return xasprintf("%s-%.12s-", kind, cache_key_end(&key));
}

int cache_list(struct strvec *paths, const char *folder, const char *kind, const struct repo *repo,
	       struct error *err)
{
	static const char *const kinds[] = { CACHE_SNAPSHOT, CACHE_WORKTREE, CACHE_PACKS,
					     CACHE_HISTORY };
	AUTO(strvec) prefixes = {};
	AUTO(strvec) names = {};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!kind || !strcmp(kind, kinds[i]))
			strvec_push_owned(&prefixes, name_prefix(kinds[i], repo));
	if (dir_list(&names, AT_FDCWD, folder, err) < 0)
		return -1;
	strvec_for_each(name, &names)
		strvec_for_each(prefix, &prefixes)
			if (starts_with(name, prefix))
				strvec_push_owned(paths, path_join(folder, name));
	return 0;
}

/* These locks belong to the descriptor, work over NFS, and change type without a gap. */
static bool lock_byte(int fd, int command, short type, off_t byte)
{
	struct flock range = { .l_type = type, .l_start = byte, .l_len = 1 };

	return !TEMP_FAILURE_RETRY(fcntl(fd, command, &range));
}

static int open_turns(const char *folder)
{
	AUTO_FREE char *path = path_join(folder, "turns");

	return open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

int cache_hold_creation(const char *folder)
{
	int fd = open_turns(folder);

	if (fd >= 0 && !lock_byte(fd, F_OFD_SETLK, F_WRLCK, CREATION_BYTE))
		close_fd(&fd);
	return fd;
}

/* The caller may have blocked these signals to read them from a descriptor. */
static bool nap_unless_interrupted(void)
{
	sigset_t pending;

	return !poll(NULL, 0, TURN_POLL_MS) && !sigpending(&pending) &&
	       !sigismember(&pending, SIGINT) && !sigismember(&pending, SIGTERM) &&
	       !sigismember(&pending, SIGHUP);
}

int cache_take_turn(int *fd, const char *folder, const char *key, struct error *err)
{
	AUTO_FREE char *digits = xstrndup(key, 7);
	off_t byte = CREATION_BYTE + 1 + strtol(digits, NULL, 16);

	*fd = open_turns(folder);
	while (*fd < 0 || !lock_byte(*fd, F_OFD_SETLK, F_WRLCK, byte)) {
		if (*fd < 0 || errno != EAGAIN)
			return error_errno(err, "cannot lock the cache in '%s'", folder);
		if (!nap_unless_interrupted())
			return error_set(err,
					 "interrupted while another run prepared the snapshot");
	}
	return 0;
}

/* The lock goes in whichever of the two folders is listed first, which `rm -r` removes first. */
static bool open_entry(struct cache_entry *entry, const char *path, int flags)
{
	AUTO(strvec) halves = {};
	AUTO(error) err = {};
	AUTO_FREE char *lock_path = NULL;

	entry->path = xstrdup(path);
	if (dir_list(&halves, AT_FDCWD, path, &err) < 0 || halves.nr != 2)
		return false;
	lock_path = xasprintf("%s/%s/state", path, halves.v[0]);
	entry->data = path_join(path, halves.v[1]);
	entry->lock = open(lock_path, O_RDWR | O_CLOEXEC | flags, 0600);
	if (entry->lock >= 0)
		entry->lock_path = steal(lock_path);
	return entry->lock >= 0;
}

static bool make_halves(const char *path)
{
	AUTO_CLOSE int fd = folder_open(AT_FDCWD, path);

	return fd >= 0 && !mkdirat(fd, "0", 0700) && !mkdirat(fd, "1", 0700);
}

int cache_create(struct cache_entry *entry, const char *folder, const char *kind,
		 const struct repo *repo, struct error *err)
{
	AUTO_FREE char *prefix = name_prefix(kind, repo);
	AUTO_FREE char *path = xasprintf("%s/%sXXXXXX", folder, prefix);
	AUTO_CLOSE int turns = open_turns(folder);

	cache_entry_release(entry);
	if (turns < 0 || !lock_byte(turns, F_OFD_SETLKW, F_RDLCK, CREATION_BYTE) ||
	    !mkdtemp(path) || !make_halves(path) || !open_entry(entry, path, O_CREAT) ||
	    !lock_byte(entry->lock, F_OFD_SETLKW, F_WRLCK, USE_BYTE))
		return error_errno(err, "cannot make a %s in '%s'", kind, folder);
	return 0;
}

static void read_state(struct cache_entry *entry)
{
	AUTO(strbuf) text = {};
	AUTO(error) err = {};

	if (fd_read_all(&text, entry->lock, STATE_MAX, &err) < 0 || !text.len ||
	    json_parse(&entry->state, text.buf, text.len, &err) < 0)
		entry->state = NULL;
}

bool cache_take(struct cache_entry *entry, const char *path, enum cache_access access)
{
	short type = access == CACHE_ALONE ? F_WRLCK : F_RDLCK;
	AUTO(error) err = {};

	cache_entry_release(entry);
	if (open_entry(entry, path, 0) &&
	    (access == CACHE_PEEK || lock_byte(entry->lock, F_OFD_SETLK, type, USE_BYTE)) &&
	    !cache_check(entry, &err)) {
		read_state(entry);
		return true;
	}
	cache_entry_release(entry);
	return false;
}

void cache_promise_release(struct cache_entry *entry)
{
	lock_byte(entry->lock, F_OFD_SETLK, F_WRLCK, PROMISE_BYTE);
}

bool cache_release_promised(const struct cache_entry *entry)
{
	struct flock range = { .l_type = F_RDLCK, .l_start = PROMISE_BYTE, .l_len = 1 };

	return !fcntl(entry->lock, F_OFD_GETLK, &range) && range.l_type != F_UNLCK;
}

void cache_share(struct cache_entry *entry)
{
	lock_byte(entry->lock, F_OFD_SETLK, F_RDLCK, USE_BYTE);
}

void cache_depend_on(json_object *state, const char *name, const char *path)
{
	/* JSON would alter a name that is not UTF-8, and the folder would then seem to be gone. */
	if (text_is_utf8(path, strlen(path)))
		json_set_string(state, name, path);
}

json_object *cache_new_state(struct cache_entry *entry, const struct repo *repo)
{
	json_object_put(entry->state);
	entry->state = json_object_new_object();
	cache_depend_on(entry->state, "repository", repo->common_dir);
	return entry->state;
}

static int write_state(struct cache_entry *entry, const char *text, struct error *err)
{
	lseek(entry->lock, 0, SEEK_SET);
	if (fd_write_all(entry->lock, text, strlen(text), err) < 0)
		return error_prefix(err, "cannot write '%s'", entry->lock_path);
	if (ftruncate(entry->lock, (off_t)strlen(text)) < 0)
		return error_errno(err, "cannot write '%s'", entry->lock_path);
	return 0;
}

int cache_save(struct cache_entry *entry, struct error *err)
{
	if (cache_check(entry, err) < 0)
		return -1;
	return write_state(entry, json_compact(entry->state), err);
}

int cache_invalidate(struct cache_entry *entry, struct error *err)
{
	return write_state(entry, "null", err);
}

int cache_check(const struct cache_entry *entry, struct error *err)
{
	struct stat held, named;

	if (fstat(entry->lock, &held) < 0 || stat(entry->lock_path, &named) < 0 ||
	    held.st_ino != named.st_ino)
		return error_set(err, "the cache was deleted while '%s' was in use; run again",
				 entry->path);
	return 0;
}

bool cache_is_due_for_check(const char *folder)
{
	AUTO_FREE char *path = path_join(folder, CHECKED_NAME);
	struct stat st;

	return stat(path, &st) < 0 || imaxabs(time(NULL) - st.st_mtime) >= CHECKED_SECONDS;
}

void cache_mark_checked(const char *folder)
{
	AUTO_FREE char *path = path_join(folder, CHECKED_NAME);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	if (fd >= 0)
		futimens(fd, NULL);
}

static char *count_files(const char *folder, bool with_count)
{
	return xasprintf("%ju", (uintmax_t)path_measure(AT_FDCWD, folder).files + !with_count);
}

int cache_count_files(const char *folder, struct error *err)
{
	AUTO_FREE char *path = path_join(folder, COUNT_NAME), *count = NULL;

	cache_mark_checked(folder);
	count = count_files(folder, file_exists(AT_FDCWD, path));
	return file_replace(AT_FDCWD, path, count, strlen(count), 0600, err);
}

bool cache_has_all_files(const char *folder)
{
	AUTO_FREE char *path = path_join(folder, COUNT_NAME), *count = NULL;
	AUTO(strbuf) expected = {};
	AUTO(error) err = {};

	if (file_read(&expected, AT_FDCWD, path, KIB, &err) < 0 || !expected.len)
		return false;
	if (!cache_is_due_for_check(folder))
		return true;
	count = count_files(folder, true);
	if (strcmp(count, expected.buf) != 0)
		return false;
	cache_mark_checked(folder);
	return true;
}

int cache_remove(struct cache_entry *entry, struct error *err)
{
	int result = 0;

	/* Unlike a write, this works on a full disk. */
	if (entry->lock_path && lseek(entry->lock, 0, SEEK_END) > 0 &&
	    ftruncate(entry->lock, 1) < 0)
		result = error_errno(err, "cannot write '%s'", entry->lock_path);
	if (!result && entry->data)
		result = tree_remove(AT_FDCWD, entry->data, err);
	if (!result && entry->path)
		result = tree_remove(AT_FDCWD, entry->path, err);
	cache_entry_release(entry);
	return result;
}

void cache_entry_release(struct cache_entry *entry)
{
	if (entry->lock_path)
		close(entry->lock);
	json_object_put(entry->state);
	entry->state = NULL;
	free(steal(entry->path));
	free(steal(entry->lock_path));
	free(steal(entry->data));
}

char *cache_boot_id(void)
{
	AUTO(strbuf) id = {};
	AUTO(error) err = {};
	struct utsname host = {};

	uname(&host);
	strbuf_addf(&id, "%s ", host.nodename);
	if (file_read(&id, AT_FDCWD, "/proc/sys/kernel/random/boot_id", KIB, &err) < 0)
		strbuf_addf(&id, "%ld", (long)getpid());
	strbuf_rtrim(&id);
	return strbuf_detach(&id);
}

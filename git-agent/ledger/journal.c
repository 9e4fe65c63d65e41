#include "git-agent/ledger/journal.h"

#include "git-agent/ledger/files.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/path.h"

#define SUFFIX ".journal"
#define AWAIT_MILLISECONDS 25
#define WRITABLE (O_RDWR | O_APPEND | O_CLOEXEC)

/* The bytes of the journal that are locked. The locks last until the last descriptor closes. */
enum {
	LOCK_ALIVE,
	LOCK_WRITER
};

static const char *const entry_names[JOURNAL_ENTRIES] = { "record", "update", "secrets", "moving" };

/* Each user has a folder, because only the owner of a run can reach its worktrees. */
static char *folder_of(const struct repo *repo)
{
	return xasprintf("%s/agent-live-%lu", repo->common_dir, (unsigned long)geteuid());
}

char *journal_stem(const struct repo *repo, const char *id)
{
	AUTO_FREE char *folder = folder_of(repo);

	return path_join(folder, id);
}

void journal_list(struct strvec *ids, const struct repo *repo)
{
	AUTO_FREE char *folder = folder_of(repo);
	AUTO(strvec) names = {};
	AUTO(error) absent = {};

	if (dir_list(&names, AT_FDCWD, folder, &absent) < 0)
		return;
	strvec_for_each(name, &names) {
		AUTO_FREE char *id = xstrndup(name, strcspn(name, "."));

		if (run_id_is_valid(id) && !strcmp(name + strlen(id), SUFFIX))
			strvec_push(ids, id);
	}
}

static int open_journal(const char *stem, int flags)
{
	AUTO_FREE char *path = xasprintf("%s" SUFFIX, stem);

	return open(path, flags, 0600);
}

static int lock_byte(int fd, int command, int byte)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = byte, .l_len = 1 };

	if (TEMP_FAILURE_RETRY(fcntl(fd, command, &lock)) < 0)
		return -1;
	return command == F_OFD_GETLK && lock.l_type != F_UNLCK;
}

static bool is_alive(int fd)
{
	return lock_byte(fd, F_OFD_GETLK, LOCK_ALIVE) > 0;
}

static bool is_linked(int fd)
{
	struct stat st;

	return !fstat(fd, &st) && st.st_nlink;
}

bool journal_is_empty(const struct repo *repo, const char *id)
{
	AUTO_FREE char *stem = journal_stem(repo, id);
	AUTO_CLOSE int fd = open_journal(stem, O_RDONLY | O_CLOEXEC);

	return lseek(fd, 0, SEEK_END) <= 0;
}

bool journal_is_alive(const struct repo *repo, const char *id)
{
	AUTO_FREE char *stem = journal_stem(repo, id);
	AUTO_CLOSE int fd = open_journal(stem, O_RDONLY | O_CLOEXEC);

	return fd >= 0 && is_alive(fd);
}

void journal_await(const struct repo *repo, const char *id, double seconds)
{
	double deadline = seconds > 0 ? clock_now() + seconds : 0;

	while (journal_is_alive(repo, id) && clock_poll_timeout(deadline))
		poll(NULL, 0, AWAIT_MILLISECONDS);
}

int journal_stop(const struct repo *repo, const char *id, struct error *err)
{
	AUTO_FREE char *stem = journal_stem(repo, id), *path = xasprintf("%s" JOURNAL_STOP, stem);

	if (file_write(AT_FDCWD, path, "", 0, 0600, err) < 0 && journal_is_alive(repo, id))
		return -1;
	error_release(err);
	journal_await(repo, id, 0);
	/* The run may have ended just before it was asked. */
	unlink(path);
	return 0;
}

/* Fails with ENOENT where another command's tidying took the journal or the folder away. */
static int try_to_lock(struct journal *journal, const char *folder)
{
	close_fd(&journal->writer);
	close_fd(&journal->alive);
	if ((mkdir(folder, 0700) < 0 && errno != EEXIST) ||
	    (journal->writer = open_journal(journal->stem, WRITABLE | O_CREAT)) < 0 ||
	    (journal->alive = open_journal(journal->stem, WRITABLE)) < 0 ||
	    lock_byte(journal->alive, F_OFD_SETLK, LOCK_ALIVE) < 0 ||
	    lock_byte(journal->writer, F_OFD_SETLKW, LOCK_WRITER) < 0)
		return -1;
	errno = ENOENT;
	return is_linked(journal->writer) ? 0 : -1;
}

int journal_lock(struct journal *journal, const struct repo *repo, const char *id,
		 struct error *err)
{
	AUTO_FREE char *folder = folder_of(repo);

	journal->stem = journal_stem(repo, id);
	for (int tries = 1; try_to_lock(journal, folder) < 0; tries++) {
		if (errno == EAGAIN)
			return error_usage(
				err, "run %s is still running; 'git agent log -f' follows it", id);
		if (errno != ENOENT || tries == 100)
			return error_errno(err, "cannot write to the repository at '%s'",
					   repo->common_dir);
	}
	return 0;
}

/* It polls because the holder may turn out to be a coordinator that is only just starting. */
bool journal_adopt(struct journal *journal, const struct repo *repo, const char *id)
{
	journal->stem = journal_stem(repo, id);
	journal->writer = open_journal(journal->stem, WRITABLE);
	while (journal->writer >= 0 && !is_alive(journal->writer)) {
		if (!lock_byte(journal->writer, F_OFD_SETLK, LOCK_WRITER))
			return is_linked(journal->writer);
		if (errno != EAGAIN)
			break;
		poll(NULL, 0, 5);
	}
	return false;
}

int journal_write(struct journal *journal, enum journal_entry entry, json_object *value,
		  struct error *err)
{
	AUTO_FREE char *name = xasprintf("%s %lld", entry_names[entry], (long long)time(NULL));
	const char *text = json_compact(value);

	journal->written += strlen(text);
	if (spool_append(journal->writer, name, text, strlen(text), err) < 0)
		return error_prefix(err, "cannot write '%s" SUFFIX "'", journal->stem);
	return 0;
}

/* A record that is being put together from a journal. */
struct replay {
	json_object *record;
	json_object *places; /* the index of each round and candidate in its list */
};

static void replay_release(struct replay *replay)
{
	json_object_put(replay->record);
	json_object_put(replay->places);
}

/* Replaces the item with the same round and id, or appends it. A round has no id. */
static void merge_item(json_object *list, json_object *places, json_object *item)
{
	AUTO_FREE char *key = xasprintf("%" PRId64 " %s", json_get_int(item, "round", 0),
					json_get_text(item, "id"));
	json_object *known = json_object_object_get(places, key);
	int64_t place = json_get_int(known, "", (int64_t)json_length(list));

	json_set_int(places, key, place);
	json_object_array_put_idx(list, place, json_object_get(item));
}

static void apply_update(struct replay *replay, json_object *update)
{
	json_object_object_foreach(update, key, value) {
		json_object *list = json_get_array(replay->record, key);

		if (strcmp(key, "candidates") != 0 && strcmp(key, "rounds") != 0) {
			json_share(replay->record, key, value);
			continue;
		}
		list = list ?: json_set(replay->record, key, json_object_new_array());
		json_for_each(item, value)
			merge_item(list, replay->places, item);
	}
}

static bool read_entry(struct journal_state *out, struct replay *replay,
		       const struct spool_reader *piece)
{
	bool whole = starts_with(piece->name, entry_names[JOURNAL_RECORD]);
	const char *when = strchr(piece->name, ' ');
	AUTO_PTR(json) value = NULL;
	AUTO(error) damage = {};

	if (!when || json_parse(&value, piece->data, piece->len, &damage) < 0)
		return false;
	out->active_at = strtoll(when, NULL, 10);
	if (whole || json_get(value, "seconds"))
		out->timed_at = out->active_at;
	if (whole) {
		replay_release(replay);
		*replay = (struct replay){ json_object_new_object(), json_object_new_object() };
	}
	if (starts_with(piece->name, entry_names[JOURNAL_SECRETS]))
		json_replace(&out->secrets, value);
	else if (starts_with(piece->name, entry_names[JOURNAL_MOVING]))
		json_replace(&out->moving, value);
	else if (replay->record && json_get_object(value, ""))
		apply_update(replay, value);
	return true;
}

void journal_read(struct journal_state *out, const struct repo *repo, const char *id)
{
	AUTO_FREE char *stem = journal_stem(repo, id);
	AUTO_FREE char *output = xasprintf("%s" JOURNAL_OUTPUT, stem);
	AUTO(spool_reader) reader = spool_open(stem, SUFFIX);
	AUTO(replay) replay = {};
	AUTO(error) damage = {};
	struct stat st;

	while (spool_next(&reader) && read_entry(out, &replay, &reader))
		out->length = spool_offset(&reader);
	if (replay.record && !record_from_json(&out->run, replay.record, &damage) &&
	    !stat(output, &st))
		out->active_at = MAX(out->active_at, st.st_mtime);
}

void journal_state_close_run(struct journal_state *state)
{
	struct run *run = state->run;

	if (run->status != STATUS_RUNNING)
		return;
	run_interrupt(run);
	free(run->finished);
	run->finished = clock_format_time(state->active_at ? state->active_at : time(NULL));
	run->seconds += MAX(0, difftime(state->active_at, state->timed_at));
}

void journal_state_release(struct journal_state *state)
{
	run_free(state->run);
	json_object_put(state->secrets);
	json_object_put(state->moving);
}

int journal_remove(struct journal *journal, struct error *err)
{
	static const char *const suffixes[] = { JOURNAL_STOP,  JOURNAL_OLD_OUTPUT, JOURNAL_OUTPUT,
						JOURNAL_FILES, JOURNAL_RELAYED,	   SUFFIX };
	AUTO_FREE char *folder = path_parent(journal->stem);

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		AUTO_FREE char *path = xasprintf("%s%s", journal->stem, suffixes[i]);

		if (unlink(path) < 0 && errno != ENOENT)
			return error_errno(err, "cannot remove '%s'", path);
	}
	close_fd(&journal->writer);
	close_fd(&journal->alive);
	rmdir(folder);
	return 0;
}

void journal_release(struct journal *journal)
{
	close_fd(&journal->writer);
	close_fd(&journal->alive);
	free(steal(journal->stem));
}

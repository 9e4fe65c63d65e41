#include "git-agent/ledger/live.h"

#include <sys/param.h>
#include <sys/stat.h>

#include "git-agent/ledger/branch.h"
#include "git-agent/ledger/intact.h"
#include "git-agent/ledger/store.h"
#include "git-agent/worker/fingerprint.h"

#define OUTPUT_MAX ((off_t)(8 * MIB))

/* Leaves room in a file name for a suffix of ours and one of git's. */
#define CHOSEN_BRANCH_MAX 200

struct live {
	struct journal journal;
	struct store store;
	int files, output;
	size_t settled_rounds;
	size_t measure_at; /* the record cannot be full before the journal has had this much */
	bool unstored;	   /* the last commit failed */
};

/* The last round may yet be asked whether it reached the goal. */
static void settle_rounds(struct live *live)
{
	live->settled_rounds = MAX(json_length(json_get(live->store.record, "rounds")), 1) - 1;
}

/* The caller read its record before the lock was ours, and another may have gone on since. */
static int go_on(struct live *live, const char *id, struct error *err)
{
	struct store *store = &live->store;
	AUTO_PTR(json) stored = NULL;

	if (store_attach(store, err) < 0)
		return -1;
	if (oid_is_zero(&store->commit))
		return 0;
	if (record_read(&stored, store->repo, &store->commit, id, err) < 0)
		return -1;
	if (json_length(json_get(stored, "candidates")) >
	    json_length(json_get(store->record, "candidates")))
		return error_set(err, "run %s has just been resumed by another command", id);
	store_settle(store);
	settle_rounds(live);
	return 0;
}

static int start_journal(struct live *live, const char *id, struct error *err)
{
	json_object *record = live->store.record;
	AUTO_PTR(json) secrets = NULL;
	secrets = fingerprints_take(record);
	if (json_length(json_get(record, "candidates")) && go_on(live, id, err) < 0)
		return -1;
	if (journal_write(&live->journal, JOURNAL_RECORD, record, err) < 0)
		return -1;
	return json_length(secrets) ? journal_write(&live->journal, JOURNAL_SECRETS, secrets, err)
				    : 0;
}

int live_begin(struct live **out, struct repo *repo, json_object *record, struct error *err)
{
	AUTO_PTR(live) live = xcalloc(1, sizeof(*live));
	const char *id = json_get_text(record, "id");
	AUTO(error) ignored = { 0 };

	*live = (struct live){
		.journal = JOURNAL_INIT, .files = -1, .output = -1, .measure_at = RECORD_FULL
	};
	live->store.repo = repo;
	live->store.journal = &live->journal;
	live->store.record = json_object_get(record);
	if (!run_id_is_valid(id))
		return error_set(err, "'%s' is not a run's id", id);
	if (journal_lock(&live->journal, repo, id, err) < 0)
		return -1;
	if (lseek(live->journal.writer, 0, SEEK_END) > 0)
		return error_set(err, "run %s has yet to be recovered; 'git agent gc' tries again",
				 id);
	if (start_journal(live, id, err) < 0) {
		error_ignore(journal_remove(&live->journal, &ignored), &ignored);
		return -1;
	}
	*out = steal(live);
	return 0;
}

/* Of the lists that grow with the run, only the part that can have changed. */
static void add_key(json_object *update, const struct live *live, const char *key)
{
	json_object *value = json_get(live->store.record, key), *tail;
	bool rounds = !strcmp(key, "rounds");

	if (!rounds && strcmp(key, "candidates") != 0) {
		json_share(update, key, value);
		return;
	}
	tail = json_set(update, key, json_object_new_array());
	for (size_t i = rounds ? live->settled_rounds : live->store.settled; i < json_length(value);
	     i++)
		json_append(tail, json_object_get(json_object_array_get_idx(value, i)));
}

int live_note_candidate(struct live *live, json_object *candidate, struct error *err)
{
	AUTO_PTR(json) update = json_object_new_object();

	json_append(json_set(update, "candidates", json_object_new_array()),
		    json_object_get(candidate));
	return journal_write(&live->journal, JOURNAL_UPDATE, update, err);
}

int live_note_key(struct live *live, const char *key, struct error *err)
{
	AUTO_PTR(json) update = json_object_new_object();

	add_key(update, live, key);
	return journal_write(&live->journal, JOURNAL_UPDATE, update, err);
}

static int note_everything(struct live *live, struct error *err)
{
	AUTO_PTR(json) update = json_object_new_object();

	json_object_object_foreach(live->store.record, key, value) {
		if (!value || strcmp(key, "config") != 0)
			add_key(update, live, key);
	}
	return journal_write(&live->journal, JOURNAL_UPDATE, update, err);
}

static int append(struct live *live, int *fd, const char *suffix, const char *file,
		  const char *data, size_t len, struct error *err)
{
	AUTO_FREE char *path = xasprintf("%s%s", live->journal.stem, suffix);

	if (!run_file_name_is_valid(file))
		return error_set(err, "'%s' is no name for a file in the ledger", file);
	if (*fd < 0 && (*fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)) < 0)
		return error_errno(err, "cannot write '%s'", path);
	if (spool_append(*fd, file, data, len, err) < 0)
		return error_prefix(err, "cannot write '%s'", path);
	return 0;
}

static int rotate_output(struct live *live, struct error *err)
{
	AUTO_FREE char *path = xasprintf("%s" JOURNAL_OUTPUT, live->journal.stem);
	AUTO_FREE char *old = xasprintf("%s" JOURNAL_OLD_OUTPUT, live->journal.stem);

	close_fd(&live->output);
	return rename(path, old) < 0 ? error_errno(err, "cannot write '%s'", old) : 0;
}

int live_note_output(struct live *live, const char *file, const char *text, struct error *err)
{
	if (live->output >= 0 && lseek(live->output, 0, SEEK_END) > OUTPUT_MAX &&
	    rotate_output(live, err) < 0)
		return -1;
	return append(live, &live->output, JOURNAL_OUTPUT, file, text, strlen(text), err);
}

int live_add_file(struct live *live, const char *file, const char *data, size_t len,
		  struct error *err)
{
	return append(live, &live->files, JOURNAL_FILES, file, data, len, err);
}

/* The journal comes first: whichever later step is the last, recovery can do them all again. */
int live_commit(struct live *live, struct error *err)
{
	struct store *store = &live->store;
	bool intact = intact_record(store->repo, store->record, store->settled);
	AUTO(run_files) files = { 0 };

	live->unstored = true;
	run_files_read_waiting(&files, live->journal.stem);
	if (note_everything(live, err) < 0 || store_commit(store, &files, err) < 0)
		return error_set(err, "%s\nThe next 'git agent' command will try again.",
				 err->message);
	live->unstored = false;
	settle_rounds(live);
	if (!intact)
		return error_set(err, "%s", json_get_text(store->record, "error"));
	if (live->files >= 0 && record_is(store->record, "status", "running") &&
	    ftruncate(live->files, 0) < 0)
		return error_errno(err, "cannot write '%s" JOURNAL_FILES "'", live->journal.stem);
	return 0;
}

/* All that joins the record goes through the journal, so it is seldom measured. */
bool live_is_full(struct live *live)
{
	size_t size;

	if (live->journal.written < live->measure_at)
		return false;
	size = strlen(json_compact(live->store.record));
	if (size >= RECORD_FULL)
		return true;
	live->measure_at = live->journal.written + MAX(RECORD_FULL - size, RECORD_FULL / 8);
	return false;
}

int live_end(struct live *live, struct error *err)
{
	close_fd(&live->files);
	close_fd(&live->output);
	if (!live->unstored)
		return journal_remove(&live->journal, err);
	journal_release(&live->journal);
	return 0;
}

void live_free(struct live *live)
{
	if (!live)
		return;
	close_fd(&live->files);
	close_fd(&live->output);
	journal_release(&live->journal);
	json_object_put(live->store.record);
	free(live);
}

int live_check_branch(struct repo *repo, const char *branch, struct error *err)
{
	AUTO_FREE char *obstacle = NULL;
	bool in_use;

	if (!branch_name_is_valid(branch))
		return error_usage(err, "'%s' is not a valid branch name", branch);
	if (strlen(branch) > CHOSEN_BRANCH_MAX)
		return error_usage(err, "the branch name '%s' is longer than %d bytes", branch,
				   CHOSEN_BRANCH_MAX);
	if (branch_find_obstacle(&obstacle, repo, branch, err) < 0 ||
	    branch_is_in_use(&in_use, repo, branch, err) < 0)
		return -1;
	if (in_use)
		return error_usage(err, "the branch '%s' is checked out; choose a new name",
				   branch);
	if (obstacle && !strcmp(obstacle, branch))
		return error_usage(err, "the branch '%s' already exists; choose a new name",
				   branch);
	if (obstacle)
		return error_usage(err,
				   "the branch '%s' is in the way of '%s'; choose another name",
				   obstacle, branch);
	return 0;
}

#include "git-agent/ledger/live.h"

#include "git-agent/ledger/store.h"
#include "git-agent/worker/fingerprint.h"
#include "lib/file.h"

#define OUTPUT_MAX ((off_t)(8 * MIB))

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
	live->settled_rounds = MAX(live->store.run->rounds.nr, 1) - 1;
}

/* The record was read before we had the lock, so another command may have resumed it since. */
static int go_on(struct live *live, const char *id, struct error *err)
{
	struct store *store = &live->store;
	AUTO_PTR(run) stored = NULL;
	size_t read = 0; /* the candidates that were in the record then */

	list_for_each(candidate, &store->run->candidates)
		read += candidate->stored != NULL;
	if (store_attach(store, err) < 0)
		return -1;
	if (oid_is_zero(&store->commit))
		return 0;
	if (record_read(&stored, store->repo, &store->commit, id, err) < 0)
		return -1;
	if (stored->candidates.nr > read)
		return error_set(err, "run %s has just been resumed by another command", id);
	store->settled = MIN(read, run_first_pending(store->run, 0));
	settle_rounds(live);
	return 0;
}

static int start_journal(struct live *live, const char *id, struct error *err)
{
	const struct run *run = live->store.run;
	AUTO_PTR(json) record = record_to_json(run);
	AUTO_PTR(json) fingerprints = NULL;
	AUTO(secrets) secrets = {};

	run_add_secrets(&secrets, run);
	fingerprints = fingerprints_take(&secrets, id);
	if ((run->candidates.nr && go_on(live, id, err) < 0) ||
	    journal_write(&live->journal, JOURNAL_RECORD, record, err) < 0)
		return -1;
	return secrets.values.nr ? journal_write(&live->journal, JOURNAL_SECRETS, fingerprints, err)
				 : 0;
}

int live_begin(struct live **out, struct repo *repo, struct run *run, struct error *err)
{
	AUTO_PTR(live) live = xcalloc(1, sizeof(*live));
	const char *id = run->id;
	AUTO(error) ignored = {};

	*live = (struct live){
		.journal = JOURNAL_INIT, .files = -1, .output = -1, .measure_at = RECORD_FULL
	};
	live->store.repo = repo;
	live->store.journal = &live->journal;
	live->store.run = run;
	assert(run_id_is_valid(id));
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

/* Takes `value`. */
static int note(struct live *live, const char *key, json_object *value, struct error *err)
{
	AUTO_PTR(json) update = json_object_new_object();

	json_set(update, key, value);
	return journal_write(&live->journal, JOURNAL_UPDATE, update, err);
}

int live_note_candidate(struct live *live, const struct candidate *candidate, struct error *err)
{
	json_object *list = json_object_new_array();

	json_append(list, record_candidate_to_json(candidate));
	return note(live, "candidates", list, err);
}

int live_note_round(struct live *live, const struct round *round, struct error *err)
{
	AUTO_PTR(json) update = json_object_new_object();

	json_append(json_set(update, "rounds", json_object_new_array()),
		    record_round_to_json(round));
	json_set_int(update, "part_round", live->store.run->part_round);
	return journal_write(&live->journal, JOURNAL_UPDATE, update, err);
}

int live_note_usage(struct live *live, struct error *err)
{
	return note(live, "usage", usage_to_json(&live->store.run->usage), err);
}

int live_note_seconds(struct live *live, struct error *err)
{
	return note(live, "seconds", json_new_number(live->store.run->seconds), err);
}

int live_note_run(struct live *live, struct error *err)
{
	const struct run *run = live->store.run;
	AUTO_PTR(json) update = record_head_to_json(run);
	json_object *rounds = json_set(update, "rounds", json_object_new_array());
	json_object *candidates = json_set(update, "candidates", json_object_new_array());

	for (size_t i = live->settled_rounds; i < run->rounds.nr; i++)
		json_append(rounds, record_round_to_json(run->rounds.v[i]));
	for (size_t i = live->store.settled; i < run->candidates.nr; i++)
		if (!run->candidates.v[i]->settled)
			json_append(candidates, record_candidate_to_json(run->candidates.v[i]));

	json_object_object_del(update, "config");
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

/* The journal is written first, so that recovery can repeat the later steps after a crash. */
int live_commit(struct live *live, struct error *err)
{
	struct store *store = &live->store;
	bool intact = intact_check(store->repo, store->run, store->settled);
	AUTO(run_files) files = {};

	live->unstored = true;
	run_files_read_waiting(&files, live->journal.stem);
	if (live_note_run(live, err) < 0 || store_commit(store, &files, err) < 0)
		return error_set(err, "%s\nThe next 'git agent' command will try again.",
				 err->message);
	live->unstored = false;
	settle_rounds(live);
	if (!intact)
		return error_set(err, "%s", store->run->error);
	if (live->files >= 0 && store->run->status == STATUS_RUNNING &&
	    ftruncate(live->files, 0) < 0)
		return error_errno(err, "cannot write '%s" JOURNAL_FILES "'", live->journal.stem);
	return 0;
}

int live_set_aside(struct live *live, size_t end, struct error *err)
{
	struct store *store = &live->store;
	struct run *run = store->run;

	for (size_t i = 0; i < run->candidates.nr; i++) {
		struct candidate *candidate = run->candidates.v[i];

		if (candidate->wanted)
			candidate->wanted = false;
		else if (i < MIN(end, store->settled) && candidate != run->stand_in &&
			 shelf_put(&store->shelf, run, i, err) < 0)
			return -1;
	}
	return 0;
}

bool live_is_asked_to_stop(const struct live *live)
{
	AUTO_FREE char *path = xasprintf("%s" JOURNAL_STOP, live->journal.stem);

	return file_exists(AT_FDCWD, path);
}

/* Takes `json`. */
static size_t measure(json_object *json)
{
	AUTO_PTR(json) taken = json;

	return strlen(json_compact(taken));
}

/* The record grows no faster than the journal, so it is measured only when it could be full. */
bool live_is_full(struct live *live)
{
	const struct run *run = live->store.run;
	size_t size = (size_t)live->store.shelf.size;

	if (live->journal.written < live->measure_at)
		return false;
	size += measure(record_head_to_json(run));
	list_for_each(round, &run->rounds)
		size += measure(record_round_to_json(round));
	list_for_each(candidate, &run->candidates)
		size += candidate == run->stand_in ? 0
						   : measure(record_candidate_to_json(candidate));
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
	shelf_release(&live->store.shelf);
	free(live);
}

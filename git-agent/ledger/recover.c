/*
 * Recovery can itself be killed at any step, so each can be done twice. Nothing
 * is removed until git has what it held: the worktrees go next, the journal last.
 */
#include "git-agent/ledger/ledger.h"
#include "git-agent/ledger/refs.h"
#include "git-agent/ledger/salvage.h"
#include "git-agent/ledger/store.h"

/* After a power cut git may have more than the journal, which is never synced. */
static int choose_record(struct journal_state *state, size_t *kept, struct repo *repo,
			 const char *id, struct error *err)
{
	AUTO_PTR(run) stored = NULL;
	AUTO(error) damage = {};
	struct oid commit;

	if (refs_read(&commit, repo, LEDGER_REFS, id, err) < 0)
		return -1;
	if (oid_is_zero(&commit) || record_read(&stored, repo, &commit, id, &damage) < 0)
		return 0;
	*kept = run_first_pending(stored, 0);
	if (state->run ? stored->candidates.nr > state->run->candidates.nr
		       : stored->status == STATUS_RUNNING) {
		run_free(state->run);
		state->run = steal(stored);
	}
	return 0;
}

static int store_remains(struct journal *journal, struct journal_state *state, size_t kept,
			 struct repo *repo, struct error *err)
{
	struct store store = { .repo = repo, .journal = journal, .run = state->run };
	AUTO(salvage) salvage = { .repo = repo, .run = state->run, .fingerprints = state->secrets };
	AUTO(spool_reader) output = { .fd = -1 };
	AUTO(run_files) files = {};
	AUTO_PTR(json) record = NULL;

	if (ftruncate(journal->writer, state->length) < 0)
		return error_errno(err, "cannot write '%s'", journal->stem);
	journal_state_close_run(state);
	intact_check(repo, state->run, kept);
	salvage_work(&salvage);
	run_files_read_output(&files, &output, journal->stem);
	run_files_read_waiting(&files, journal->stem);
	record = record_to_json(state->run);
	if (journal_write(journal, JOURNAL_RECORD, record, err) < 0 ||
	    store_attach(&store, err) < 0 || store_commit(&store, &files, err) < 0)
		return -1;
	return salvage_finish(&salvage, err);
}

static int recover_run(struct repo *repo, const char *id, struct error *err)
{
	AUTO(journal) journal = JOURNAL_INIT;
	AUTO(journal_state) state = {};
	const char *moving;
	size_t kept = 0; /* candidates whose work the ledger keeps */

	if (!journal_adopt(&journal, repo, id))
		return 0;
	journal_read(&state, repo, id);
	moving = json_get_string(state.moving, "");
	if (moving && (!*moving || branch_name_is_valid(moving)))
		transaction_clear_locks(repo, id, moving, state.active_at);
	if (choose_record(&state, &kept, repo, id, err) < 0 ||
	    (state.run && store_remains(&journal, &state, kept, repo, err) < 0))
		return -1;
	return journal_remove(&journal, err);
}

int ledger_recover(struct repo *repo, struct error *err)
{
	AUTO(strvec) ids = {};
	int result = 0;

	journal_list(&ids, repo);
	strvec_for_each(id, &ids) {
		AUTO(error) failure = {};

		if (recover_run(repo, id, &failure) < 0)
			result = error_set(err, "cannot recover run %s: %s", id, failure.message);
	}
	return result;
}

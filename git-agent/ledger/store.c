#include "git-agent/ledger/store.h"

#include "git-agent/ledger/branch.h"
#include "git-agent/ledger/review.h"
#include "git-agent/worker/keep.h"
#include "lib/text.h"

#define ATTEMPTS 4
#define SMALL_RECORD (32 * KIB)
#define FRESH_NAMES_MAX 1000

struct parents {
	struct oid *v;
	size_t nr;
};

static void parents_release(struct parents *parents)
{
	free(parents->v);
}

static void add_parent(struct parents *parents, const struct oid *commit)
{
	for (size_t i = 0; i < parents->nr; i++)
		if (oid_equal(&parents->v[i], commit))
			return;
	if (!oid_is_zero(commit))
		*ARRAY_APPEND(parents->v, parents->nr) = *commit;
}

/* The branch that the run's result is to be on; NULL if it has none. */
static const char *wanted_branch(const struct store *store)
{
	return run_has_result(store->run) ? store->run->branch : NULL;
}

static int read_ledger_ref(struct store *store, struct error *err)
{
	if (refs_read(&store->ref, store->repo, LEDGER_REFS, store->run->id, err) < 0)
		return -1;
	if (oid_is_zero(&store->ref) || !oid_is_zero(&store->commit))
		return 0;
	store->commit = store->ref;
	return repo_tree_of(&store->tree, store->repo, &store->commit, err);
}

int store_attach(struct store *store, struct error *err)
{
	AUTO_FREE char *branch = naming_branch(store->run);
	struct oid tip;

	if (read_ledger_ref(store, err) < 0 ||
	    refs_read(&tip, store->repo, BRANCH_REFS, branch, err) < 0)
		return -1;
	if (review_may_move(store->repo, store->run, &tip))
		store->branch = tip;
	return 0;
}

/* Finds `name` free, or already ours: an earlier try may have got as far as creating it. */
static int try_branch(bool *usable, struct store *store, const char *name, struct error *err)
{
	AUTO_FREE char *obstacle = NULL;
	bool in_use;
	struct oid tip;

	if (branch_find_obstacle(&obstacle, store->repo, name, err) < 0 ||
	    branch_is_in_use(&in_use, store->repo, name, err) < 0 ||
	    refs_read(&tip, store->repo, BRANCH_REFS, name, err) < 0)
		return -1;
	*usable = (!obstacle && !in_use) || oid_equal(&tip, &store->run->commit);
	if (*usable)
		store->branch = tip;
	return 0;
}

/* Takes the first free name that begins with `stem`. */
static int give_way(struct store *store, const char *stem, const char *why, struct error *err)
{
	AUTO_FREE char *old = xstrdup(store->run->branch);

	for (int number = 1; number <= FRESH_NAMES_MAX; number++) {
		AUTO_FREE char *name =
			number == 1 ? xstrdup(stem) : xasprintf("%s-%d", stem, number);
		bool usable = false;

		if (strcmp(name, old) != 0 && try_branch(&usable, store, name, err) < 0)
			return -1;
		if (!usable)
			continue;
		text_replace(&store->run->branch, name);
		free(store->run->branch_note);
		store->run->branch_note =
			xasprintf("'%s' %s, so the result is on '%s'", old, why, name);
		store->record_size = 0;
		return 0;
	}
	return error_set(err, "'%s' %s, and no other name is free", old, why);
}

/* To a name like the old one, which ends in the run's id. */
static int step_aside(struct store *store, const char *why, struct error *err)
{
	const char *old = store->run->branch;
	const char *id = run_id_short(store->run->id), *found = strstr(old, id);
	AUTO_FREE char *stem =
		found ? xstrndup(old, found - old + strlen(id)) : xasprintf("%s-%s", old, id);

	return give_way(store, stem, why, err);
}

/* No name under "agent/" can be had while a branch is called "agent". */
static int go_to_top(struct store *store, const char *obstacle, struct error *err)
{
	AUTO_FREE char *stem = xasprintf("agent-%s", store->run->id);
	AUTO_FREE char *why =
		obstacle ? xasprintf("cannot be made while '%s' is in the way", obstacle)
			 : xstrdup("cannot be written");

	return give_way(store, stem, why, err);
}

/* After a transaction has failed with `complaint`: learns what the refs really are. */
static int reconsider(struct store *store, const char *complaint, bool last_chance,
		      struct error *err)
{
	AUTO_FREE char *obstacle = NULL;
	struct oid tip;
	const char *branch = wanted_branch(store);

	if (read_ledger_ref(store, err) < 0)
		return -1;
	if (!branch)
		return 0;
	if (refs_read(&tip, store->repo, BRANCH_REFS, branch, err) < 0 ||
	    branch_find_obstacle(&obstacle, store->repo, branch, err) < 0)
		return -1;
	if (obstacle && strcmp(obstacle, branch) != 0)
		return go_to_top(store, obstacle, err);
	if (obstacle && !oid_equal(&tip, &store->branch) &&
	    (!oid_equal(&tip, &store->run->commit) || branch_is_the_users(store->repo, branch)))
		return step_aside(
			store, oid_is_zero(&store->branch) ? "holds other work" : "has been moved",
			err);
	store->branch = tip;
	return last_chance && strstr(complaint, BRANCH_REFS) ? go_to_top(store, NULL, err) : 0;
}

static int avoid_checked_out_branch(struct store *store, struct error *err)
{
	const char *branch = wanted_branch(store);
	bool in_use;

	store->opened = false;
	if (!branch || oid_equal(&store->run->commit, &store->branch))
		return 0;
	if (branch_is_in_use(&in_use, store->repo, branch, err) < 0)
		return -1;
	store->opened = in_use && review_can_follow(store->repo, store->run, &store->branch);
	return in_use && !store->opened ? step_aside(store, "is checked out", err) : 0;
}

/*
 * Writing a long record after every round would make a run quadratic. While it
 * is live the journal has the rest, so run.json waits until it has grown by a quarter.
 */
static bool record_is_due(const struct store *store)
{
	return store->record_size < SMALL_RECORD || store->run->status != STATUS_RUNNING ||
	       store->run->candidates.nr > store->record_candidates + store->record_candidates / 4;
}

static int add_record(struct store *store, struct run_files *files, struct error *err)
{
	struct run_file *file = run_files_get(files, RECORD_FILE);
	AUTO_PTR(json) record = NULL;

	file->partial = false;
	store->record_candidates = store->run->candidates.nr;
	if (store->run->stand_in)
		return shelf_store_record(&file->blob, &store->record_size, &store->shelf,
					  store->run, store->repo, err);
	record = record_to_json(store->run);
	strbuf_release(&file->data);
	strbuf_addstr(&file->data, json_readable(record));
	strbuf_addch(&file->data, '\n');
	store->record_size = file->data.len;
	return 0;
}

static int write_commit(struct oid *commit, const struct store *store, const struct oid *tree,
			struct error *err)
{
	AUTO_FREE char *task = text_one_line(store->run->task ?: "", 200);
	AUTO_FREE char *message = xasprintf(RECORD_SUBJECT "%s: %s\n%s%s%s", store->run->id,
					    statuses[store->run->status].name, *task ? "\n" : "",
					    task, *task ? "\n" : "");
	AUTO(parents) parents = {};
	const struct run *run = store->run;

	/* Earlier candidates are reachable through the earlier commit. */
	add_parent(&parents, &store->commit);
	add_parent(&parents, &store->ref);
	if (!parents.nr && repo_has_object(store->repo, &run->base))
		add_parent(&parents, &run->base);
	for (size_t i = store->settled; i < run->candidates.nr; i++)
		if (!run->candidates.v[i]->settled)
			add_parent(&parents, &run->candidates.v[i]->commit);
	return repo_commit(commit, store->repo, tree, parents.v, parents.nr, message, err);
}

/* Notes in the journal that refs are about to move, so that recovery can clear our ref locks. */
static int announce(struct store *store, struct error *err)
{
	const struct run *run = store->run;
	AUTO_PTR(json) moving = json_new_string(run->branch ?: "");
	AUTO_PTR(json) update = json_object_new_object();

	json_set_string(update, "branch", run->branch);
	json_set_string(update, "branch_note", run->branch_note);
	if (run->branch_note && journal_write(store->journal, JOURNAL_UPDATE, update, err) < 0)
		return -1;
	return journal_write(store->journal, JOURNAL_MOVING, moving, err);
}

static int move_refs(struct store *store, const struct oid *commit, struct error *err)
{
	AUTO(transaction) transaction = { .lock_fd = store->journal->writer };
	AUTO_FREE char *reason = xasprintf(RUN_REFLOG "%s", store->run->id);
	AUTO(error) unnoted = {};
	const char *branch = wanted_branch(store);
	time_t began;
	int result;

	transaction_move(&transaction, LEDGER_REFS, store->run->id, &store->ref, commit);
	if (branch && !oid_equal(&store->run->commit, &store->branch))
		transaction_move(&transaction, BRANCH_REFS, branch, &store->branch,
				 &store->run->commit);
	began = time(NULL);
	result = transaction_commit(&transaction, store->repo, reason, err);
	if (transaction.killed)
		transaction_clear_locks(store->repo, store->run->id, branch ? branch : "", began);
	error_ignore(journal_write(store->journal, JOURNAL_MOVING, NULL, &unnoted), &unnoted);
	if (result < 0)
		return -1;
	store->ref = store->commit = *commit;
	/* If this fails, `git status` there shows the difference, and nothing is lost. */
	if (store->opened)
		error_ignore(review_follow(store->repo, store->run, &store->branch, &unnoted),
			     &unnoted);
	if (branch)
		store->branch = store->run->commit;
	return 0;
}

static int prepare(struct oid *commit, struct oid *tree, struct store *store,
		   struct run_files *files, struct error *err)
{
	bool with_record, stored;

	*commit = store->commit;
	*tree = store->tree;
	if (avoid_checked_out_branch(store, err) < 0)
		return -1;
	with_record = record_is_due(store) || run_files_find(files, RECORD_FILE);
	if ((with_record && add_record(store, files, err) < 0) ||
	    run_files_write(tree, store->repo, files, err) < 0)
		return -1;
	/* If run.json was left out, an unchanged tree may still have new candidates. */
	stored = with_record && oid_equal(tree, &store->tree) &&
		 oid_equal(&store->commit, &store->ref);
	if (!stored && write_commit(commit, store, tree, err) < 0)
		return -1;
	return announce(store, err);
}

/* One slow candidate must not have all those after it stored again and again. */
static void settle(struct store *store)
{
	const struct candidates *all = &store->run->candidates;

	for (size_t i = store->settled; i < all->nr; i++)
		all->v[i]->settled = all->v[i]->outcome.verdict != VERDICT_PENDING;
	store->settled = run_first_pending(store->run, store->settled);
}

int store_commit(struct store *store, struct run_files *files, struct error *err)
{
	struct oid commit, tree;

	for (int attempt = 1;; attempt++) {
		AUTO_FREE char *complaint = NULL;

		if (prepare(&commit, &tree, store, files, err) < 0)
			break;
		if (!move_refs(store, &commit, err)) {
			store->tree = tree;
			settle(store);
			return 0;
		}
		if (attempt == ATTEMPTS)
			break;
		complaint = steal(err->message);
		if (reconsider(store, complaint, attempt == ATTEMPTS - 1, err) < 0)
			break;
	}
	store->record_size = 0;
	return error_prefix(err, "cannot store run %s", store->run->id);
}

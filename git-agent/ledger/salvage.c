#include "git-agent/ledger/salvage.h"

#include <sys/file.h>

#include "git-agent/config/settings.h"
#include "git-agent/ledger/files.h"
#include "git-agent/worker/keep.h"

static int adopt(struct worktree **out, struct repo *repo, const struct run *run,
		 const struct candidate *candidate, struct error *err)
{
	AUTO_FREE char *owner = keep_owner(run->id, candidate->id);

	return worktree_adopt(out, repo, owner, err);
}

static bool is_unsaved(const struct candidate *candidate)
{
	return candidate && candidate->outcome.verdict == VERDICT_INTERRUPTED &&
	       !candidate_has_commit(candidate);
}

/* The candidate's last turn if that is its executor's, or NULL. */
static const struct turn *executors_turn(const struct candidate *candidate)
{
	const struct turn *last =
		candidate->activity.turns.nr ? list_last(&candidate->activity.turns) : NULL;

	return last && text_equal(last->role, role_name(ROLE_EXECUTOR)) ? last : NULL;
}

/* Takes the work in `worktree`, or for NULL that in `result`. */
static int take_work(const struct salvage *salvage, struct candidate *candidate,
		     struct result *result, struct worktree *worktree, struct error *err)
{
	const struct run *run = salvage->run;
	bool finished = executors_turn(candidate) && !executors_turn(candidate)->exit;
	AUTO(settings) settings = {};
	AUTO_PTR(policy) policy = NULL;
	AUTO(secrets) secrets = {};
	struct keeping keeping = { .repo = salvage->repo,
				   .run = run->id,
				   .candidate = candidate->id,
				   .task = run->task ?: "",
				   .parent = &candidate->parent,
				   .secrets = &secrets,
				   .fingerprints = salvage->fingerprints };

	run_add_secrets(&secrets, run);
	if (settings_from_json(&settings, run->config, NULL, err) < 0 ||
	    policy_compile(&policy, &settings.config.policy, NULL, err) < 0)
		return -1;
	keeping.policy = policy;
	if ((worktree && keep_work(result, worktree, &keeping, err) < 0) ||
	    inspect_work(candidate, result, salvage->repo, run, policy, err) < 0)
		return -1;
	/* The commit does not show that a secret was struck out, or that a file was too large. */
	if (finished && result->outcome.verdict == VERDICT_OUT_OF_SCOPE)
		outcome_copy(&candidate->outcome, &result->outcome);
	else if (!finished && candidate_has_commit(candidate))
		text_replace(&candidate->outcome.reason,
			     "the run was killed; its unfinished work was saved");
	return 0;
}

int salvage_open_spool(int *fd, const struct repo *repo, const char *run, struct error *err)
{
	AUTO_FREE char *stem = journal_stem(repo, run),
		       *path = xasprintf("%s" JOURNAL_RELAYED, stem);

	*fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	return *fd < 0 || flock(*fd, LOCK_SH) < 0 ? error_errno(err, "cannot write '%s'", path) : 0;
}

/* The coordinator may have lived to record the executor's turn. */
static void add_turn(struct candidate *candidate, json_object *work)
{
	const struct turn *last = executors_turn(candidate);

	if (!json_get(work, "ended") ||
	    (last && fabs(last->seconds - json_get_number(work, "ended.seconds", 0)) < 1e-3))
		return;
	text_replace(&candidate->node, json_get_string(work, "placed.node"));
	text_replace(&candidate->job, json_get_string(work, "placed.job"));
	keep_turn(&candidate->activity, candidate->id, candidate->node, json_get(work, "started"),
		  json_get(work, "ended"));
}

static void take_relayed(struct salvage *salvage)
{
	AUTO_FREE char *stem = journal_stem(salvage->repo, salvage->run->id);
	AUTO_FREE char *path = xasprintf("%s" JOURNAL_RELAYED, stem);
	/* NFS gives this lock only to a writer. */
	AUTO(spool_reader) spool = { .fd = open(path, O_RDWR | O_CLOEXEC) };

	TEMP_FAILURE_RETRY(flock(spool.fd, LOCK_EX));
	while (spool_next(&spool)) {
		struct candidate *candidate = run_find_candidate(salvage->run, spool.name);
		AUTO_PTR(json) work = NULL;
		AUTO(result) result = {};
		AUTO(error) err = {};

		if (!is_unsaved(candidate) || json_parse(&work, spool.data, spool.len, &err) < 0)
			continue;
		add_turn(candidate, work);
		result_from_json(&result, json_get(work, "result"));
		text_replace(&candidate->summary, result.summary);
		if (take_work(salvage, candidate, &result, NULL, &err) < 0)
			outcome_set(&candidate->outcome, VERDICT_INTERRUPTED,
				    "the run was killed, and its work is lost: %s", err.message);
	}
}

void salvage_work(struct salvage *salvage)
{
	take_relayed(salvage);
	list_for_each(candidate, &salvage->run->candidates) {
		bool unsaved = is_unsaved(candidate);
		AUTO(result) result = {};
		AUTO_PTR(worktree) worktree = NULL;
		AUTO(error) err = {};

		if (adopt(&worktree, salvage->repo, salvage->run, candidate, &err) < 0 ||
		    (worktree && unsaved &&
		     take_work(salvage, candidate, &result, worktree, &err) < 0)) {
			if (unsaved)
				outcome_set(
					&candidate->outcome, VERDICT_INTERRUPTED,
					"the run was killed, and its work stays in the cache: %s",
					err.message);
		} else if (worktree) {
			list_append(&salvage->done, steal(worktree));
		}
	}
}

int salvage_finish(struct salvage *salvage, struct error *err)
{
	list_for_each(worktree, &salvage->done)
		if (worktree_remove(worktree, err) < 0)
			return -1;
	return 0;
}

void salvage_release(struct salvage *salvage)
{
	list_for_each(worktree, &salvage->done)
		worktree_free(worktree);
	free(salvage->done.v);
}

bool salvage_is_waiting(struct repo *repo, const struct run *run)
{
	list_for_each(candidate, &run->candidates) {
		AUTO_PTR(worktree) worktree = NULL;
		AUTO(error) err = {};

		if (!candidate_has_commit(candidate) &&
		    (adopt(&worktree, repo, run, candidate, &err) < 0 || worktree))
			return true;
	}
	return false;
}

int salvage_discard(struct repo *repo, const struct run *run, struct error *err)
{
	list_for_each(candidate, &run->candidates) {
		AUTO_PTR(worktree) worktree = NULL;

		if (adopt(&worktree, repo, run, candidate, err) < 0 ||
		    (worktree && worktree_remove(worktree, err) < 0))
			return -1;
	}
	return 0;
}

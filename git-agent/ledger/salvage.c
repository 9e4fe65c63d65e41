#include "git-agent/ledger/salvage.h"

#include "git-agent/config/settings.h"
#include "git-agent/worker/keep.h"

static int adopt(struct worktree **out, struct repo *repo, const struct run *run,
		 const struct candidate *candidate, struct error *err)
{
	AUTO_FREE char *owner = keep_owner(run->id, candidate->id);

	return worktree_adopt(out, repo, owner, err);
}

static int take_work(const struct salvage *salvage, struct candidate *candidate,
		     struct worktree *worktree, struct error *err)
{
	const struct run *run = salvage->run;
	AUTO(settings) settings = {};
	AUTO_PTR(policy) policy = NULL;
	AUTO(secrets) secrets = {};
	AUTO(result) result = { .outcome.verdict = candidate->outcome.verdict };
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
	if (keep_work(&result, worktree, &keeping, err) < 0 ||
	    inspect_work(candidate, &result, salvage->repo, run, policy, err) < 0)
		return -1;
	if (candidate_has_commit(candidate))
		text_replace(&candidate->outcome.reason,
			     "the run was killed; its unfinished work was saved");
	return 0;
}

void salvage_work(struct salvage *salvage)
{
	list_for_each(candidate, &salvage->run->candidates) {
		bool unsaved = candidate->outcome.verdict == VERDICT_INTERRUPTED &&
			       !candidate_has_commit(candidate);
		AUTO_PTR(worktree) worktree = NULL;
		AUTO(error) err = {};

		if (adopt(&worktree, salvage->repo, salvage->run, candidate, &err) < 0 ||
		    (worktree && unsaved && take_work(salvage, candidate, worktree, &err) < 0)) {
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

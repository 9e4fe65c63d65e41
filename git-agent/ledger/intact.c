#include "git-agent/ledger/store.h"

#include "worktree/repo/change.h"

#define PRUNED "was pruned from the repository while the run was live, as by 'git gc --prune=now'"

static bool is_intact(struct repo *repo, const struct candidate *candidate)
{
	const struct oid *commit = &candidate->commit;
	AUTO(changes) changes = {};
	AUTO(error) err = {};
	struct oid tree;

	return repo_has_object(repo, commit) && !repo_tree_of(&tree, repo, commit, &err) &&
	       repo_has_object(repo, &tree) &&
	       !changes_list(&changes, repo, &candidate->parent, commit, &err) &&
	       changes_are_stored(repo, &changes);
}

static void withdraw_result(struct run *run, struct candidate *winner)
{
	run_withdraw_winner(run, winner);
	winner->outcome.verdict = VERDICT_INTERRUPTED;
	run->status = STATUS_FAILED;
	run->stop = STOP_ERROR;
	free(run->error);
	run->error = xasprintf("the work of candidate %s " PRUNED, winner->id);
}

bool intact_check(struct repo *repo, struct run *run, size_t from)
{
	bool result_stands = true;

	for (size_t i = from; i < run->candidates.nr; i++) {
		struct candidate *candidate = run->candidates.v[i];

		if (candidate->settled)
			continue;
		/* A checkpoint may have taken its commit away while it was being evaluated. */
		if (candidate_has_commit(candidate) ? is_intact(repo, candidate)
						    : !candidate_has_won(run, candidate))
			continue;
		if (candidate_has_won(run, candidate)) {
			withdraw_result(run, candidate);
			result_stands = false;
		}
		candidate->commit = (struct oid){};
		text_replace(&candidate->outcome.reason, "its work " PRUNED);
	}
	return result_stands;
}

/* A new candidate of another's work: a gain merged onto the best, or work that is judged again. */
#include "git-agent/engine/events.h"
#include "git-agent/worker/keep.h"
#include "worktree/repo/merge.h"

/* `*out` is zero if the change conflicts, or changes nothing. */
static int make_commit(struct oid *out, struct repo *repo, const struct step *step,
		       struct error *err)
{
	const struct oid *original = &step->candidate->commit;
	AUTO(commit_info) commit = {};
	struct merge merge = {};
	struct oid before;

	*out = (struct oid){};
	if (repo_read_commit(&commit, repo, original, err) < 0 ||
	    repo_tree_of(&merge.tree, repo, original, err) < 0 ||
	    repo_tree_of(&before, repo, &step->onto, err) < 0)
		return -1;
	/* What an executor has merged itself cannot be carried over as a difference. */
	if (!oid_is_zero(&step->since) && commit.parents_nr > 1)
		return 0;
	if (!oid_is_zero(&step->since) &&
	    merge_change(&merge, NULL, repo, &step->since, &step->onto, original, err) < 0)
		return -1;
	if (merge.conflicts || oid_equal(&merge.tree, &before) || !commit.parents_nr)
		return 0;
	commit.parents[0] = step->onto;
	return repo_commit(out, repo, &merge.tree, commit.parents, commit.parents_nr,
			   commit.message, err);
}

int copy_make(struct candidate **out, const struct step *step, struct run *run,
	      const struct workplace *place, const struct policy *policy, struct error *err)
{
	AUTO(result) result = { .outcome.verdict = VERDICT_PASSED };
	struct candidate *copy;

	*out = NULL;
	if (make_commit(&result.commit, place->repo, step, err) < 0)
		return error_prefix(err, "cannot merge candidate %s", step->candidate->id);
	if (oid_is_zero(&result.commit))
		return 0;
	*out = copy = run_add_copy(run, step->candidate, step->source, step->round,
				   place->settings->search.branches);
	copy->parent = step->onto;
	if (inspect_work(copy, &result, place->repo, run, policy, err) < 0)
		return -1;
	if (!result_passed(&result))
		outcome_copy(&copy->outcome, &result.outcome);
	return 0;
}

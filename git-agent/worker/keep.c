#include "git-agent/worker/keep.h"

#include "git-agent/worker/fingerprint.h"
#include "lib/text.h"
#include "worktree/repo/merge.h"

#define LEFT_OUT_MAX 100

char *keep_owner(const char *run, const char *candidate)
{
	return xasprintf("%s/%s", run, candidate);
}

static void refuse(struct result *result, const char *reason)
{
	if (result->outcome.verdict == VERDICT_PENDING)
		outcome_set(&result->outcome, VERDICT_OUT_OF_SCOPE, "%s", reason);
}

/* The executor could not see what a merge brings to hidden paths, so git's result stands there. */
static int complete_merge(struct oid *ground, struct capture *capture, struct result *result,
			  const struct keeping *keeping, struct error *err)
{
	AUTO(changes) brought = {}, hidden = {};
	AUTO(strvec) conflicts = {};

	if (merge_ground(ground, &conflicts, keeping->repo, capture->parents, capture->parents_nr,
			 err) < 0 ||
	    changes_list(&brought, keeping->repo, keeping->parent, ground, err) < 0)
		return -1;
	for (const struct change *at = brought.v; at && at < brought.v + brought.nr; at++)
		if (!policy_is_visible(keeping->policy, at->path))
			changes_add(&hidden, at->path, at->new_mode, &at->new_id);
	strvec_for_each(path, &conflicts)
		if (!policy_is_visible(keeping->policy, path))
			refuse(result,
			       "the merge has a conflict in a hidden file; merge it yourself");
	return hidden.nr ? tree_apply(&capture->tree, keeping->repo, &capture->tree, &hidden, err)
			 : 0;
}

static int strike_secrets(struct oid *tree, const struct oid *ground, struct result *result,
			  const struct keeping *keeping, struct error *err)
{
	AUTO(strvec) found = {};
	AUTO(strbuf) reason = {};

	if (fingerprints_search(keeping->secrets, keeping->fingerprints, keeping->repo, ground,
				tree, err) < 0)
		return -1;
	if (keeping->secrets->values.nr &&
	    tree_strike_secrets(tree, &found, keeping->repo, ground, keeping->secrets, err) < 0)
		return -1;
	if (!found.nr)
		return 0;
	text_add_path(&reason, found.v[0]);
	strbuf_addstr(&reason, ": the change holds a secret from host.env, which was struck out");
	refuse(result, reason.buf);
	return 0;
}

int keep_work(struct result *result, struct worktree *worktree, const struct keeping *keeping,
	      struct error *err)
{
	AUTO_FREE char *message =
		naming_commit_message(keeping->task, result->summary, keeping->run);
	AUTO(capture) capture = {};
	struct oid ground, parent_tree;

	if (worktree_capture(&capture, worktree, keeping->secrets, err) < 0 ||
	    complete_merge(&ground, &capture, result, keeping, err) < 0 ||
	    strike_secrets(&capture.tree, &ground, result, keeping, err) < 0 ||
	    repo_tree_of(&parent_tree, keeping->repo, keeping->parent, err) < 0)
		return -1;
	if ((capture.parents_nr > 1 || !oid_equal(&capture.tree, &parent_tree)) &&
	    repo_commit(&result->commit, keeping->repo, &capture.tree, capture.parents,
			capture.parents_nr, message, err) < 0)
		return -1;
	for (size_t i = 0; i < capture.left_out.nr && i < LEFT_OUT_MAX; i++)
		strvec_push_owned(&result->left_out, text_quote_path(capture.left_out.v[i]));
	if (capture.refusal)
		refuse(result, capture.refusal);
	return 0;
}

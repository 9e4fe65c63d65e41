#include "git-agent/worker/keep.h"

#include "git-agent/worker/fingerprint.h"
#include "lib/text.h"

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

static int strike_secrets(struct oid *tree, struct result *result, const struct keeping *keeping,
			  struct error *err)
{
	AUTO(strvec) found = {};
	AUTO(strbuf) reason = {};

	if (fingerprints_search(keeping->secrets, keeping->fingerprints, keeping->repo,
				keeping->parent, tree, err) < 0)
		return -1;
	if (keeping->secrets->values.nr &&
	    tree_strike_secrets(tree, &found, keeping->repo, keeping->parent, keeping->secrets,
				err) < 0)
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
	struct oid parent_tree;

	if (worktree_capture(&capture, worktree, keeping->secrets, err) < 0 ||
	    strike_secrets(&capture.tree, result, keeping, err) < 0 ||
	    repo_tree_of(&parent_tree, keeping->repo, keeping->parent, err) < 0)
		return -1;
	if (!oid_equal(&capture.tree, &parent_tree) &&
	    repo_commit(&result->commit, keeping->repo, &capture.tree, keeping->parent, 1, message,
			err) < 0)
		return -1;
	for (size_t i = 0; i < capture.left_out.nr && i < LEFT_OUT_MAX; i++)
		strvec_push_owned(&result->left_out, text_quote_path(capture.left_out.v[i]));
	if (capture.refusal)
		refuse(result, capture.refusal);
	return 0;
}

#include "git-agent/worker/keep.h"

#include "git-agent/worker/conversation.h"
#include "git-agent/worker/fingerprint.h"
#include "git-agent/worker/message.h"
#include "lib/text.h"
#include "worktree/repo/merge.h"

#define LEFT_OUT_MAX 100

char *keep_owner(const char *run, const char *candidate)
{
	return xasprintf("%s/%s", run, candidate);
}

static void refuse(struct result *result, const char *reason)
{
	if (result->outcome.verdict == VERDICT_PENDING || result_passed(result))
		outcome_set(&result->outcome, VERDICT_OUT_OF_SCOPE, "%s", reason);
}

/*
 * The executor could not see hidden paths, whether a merge changes them or the attempt that it
 * went on from did. So those paths are taken from `ground`, the merge of the commit's parents.
 */
static int complete_hidden(struct oid *ground, struct capture *capture, const struct oid *start,
			   struct result *result, const struct keeping *keeping, struct error *err)
{
	AUTO(changes) brought = {}, hidden = {};
	AUTO(strvec) conflicts = {};

	if (merge_ground(ground, &conflicts, keeping->repo, capture->parents, capture->parents_nr,
			 err) < 0 ||
	    changes_list(&brought, keeping->repo, start, ground, err) < 0)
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

/* Work that went on from an attempt takes that one's place, and keeps what it had merged. */
static int replace_attempt(struct capture *capture, const struct keeping *keeping,
			   struct error *err)
{
	AUTO(commit_info) attempt = {};

	if (oid_equal(capture->parents, keeping->parent))
		return 0;
	if (repo_read_commit(&attempt, keeping->repo, capture->parents, err) < 0)
		return -1;
	capture->parents[0] = *keeping->parent;
	for (size_t i = 1; i < attempt.parents_nr; i++)
		capture_add_parent(capture, keeping->repo, &attempt.parents[i]);
	return 0;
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

int keep_capture(struct result *result, struct capture *capture, const struct keeping *keeping,
		 struct error *err)
{
	AUTO(convention) convention = {};
	AUTO_FREE char *message = NULL;
	struct oid start = capture->parents[0], ground, parent_tree;

	result->commit = (struct oid){};
	if (replace_attempt(capture, keeping, err) < 0 ||
	    complete_hidden(&ground, capture, &start, result, keeping, err) < 0 ||
	    strike_secrets(&capture->tree, &ground, result, keeping, err) < 0 ||
	    repo_tree_of(&parent_tree, keeping->repo, keeping->parent, err) < 0)
		return -1;
	if (capture->parents_nr == 1 && oid_equal(&capture->tree, &parent_tree))
		return 0;
	convention_read(&convention, keeping->repo, keeping->parent, &capture->tree);
	message = message_write(&convention, keeping->task, result->summary, keeping->run);
	return repo_commit(&result->commit, keeping->repo, &capture->tree, capture->parents,
			   capture->parents_nr, message, err);
}

int keep_work(struct result *result, struct worktree *worktree, const struct keeping *keeping,
	      struct error *err)
{
	AUTO(capture) capture = {};

	conversation_keep(keeping->repo, keeping->run, keeping->candidate, worktree);
	if (worktree_capture(&capture, worktree, keeping->secrets, err) < 0 ||
	    keep_capture(result, &capture, keeping, err) < 0)
		return -1;
	for (size_t i = 0; i < capture.left_out.nr && i < LEFT_OUT_MAX; i++)
		strvec_push_owned(&result->left_out, text_quote_path(capture.left_out.v[i]));
	if (capture.refusal)
		refuse(result, capture.refusal);
	return 0;
}

void keep_turn(struct activity *activity, const char *owner, const char *node, json_object *started,
	       json_object *ended)
{
	struct turn *turn = list_append(&activity->turns, xcalloc(1, sizeof(*turn)));

	*turn = (struct turn){
		.role = xstrdup(json_get_text(started, "role")),
		.agent = xstrdup_or_null(json_get_string(ended, "agent")),
		.node = xstrdup_or_null(node),
		.file = xasprintf("%s/%s", owner, json_get_text(started, "name")),
		.exit = (int)json_get_int(ended, "exit", 0),
		.seconds = round(json_get_number(ended, "seconds", 0) * 1e3) / 1e3,
		.usage = usage_from_json(json_get(ended, "usage")),
	};
	json_for_each(action, json_get(ended, "actions")) {
		if (!json_get_object(action, ""))
			continue;
		json_object_object_del(action, "id");
		json_set_string(action, "role", turn->role);
		json_append(activity->actions, json_object_get(action));
	}
	activity_number_actions(activity, owner);
}

#include "git-agent/ledger/intact.h"

#include "worktree/repo/change.h"

static bool is_intact(struct repo *repo, json_object *candidate)
{
	AUTO(changes) changes = { 0 };
	AUTO(error) err = { 0 };
	struct oid commit, parent, tree;

	/* A checkpoint may have taken its commit away while it was being evaluated. */
	if (!record_oid(&commit, candidate, "commit") || !record_oid(&parent, candidate, "parent"))
		return !record_is(candidate, "verdict", "accepted");
	return repo_has_object(repo, &commit) && !repo_tree_of(&tree, repo, &commit, &err) &&
	       repo_has_object(repo, &tree) &&
	       !changes_list(&changes, repo, &parent, &commit, &err) &&
	       changes_are_stored(repo, &changes);
}

static void withdraw_result(json_object *record, json_object *winner)
{
	json_object *before = record_accepted(record, json_get_string(winner, "parent"));

	json_for_each(round, json_get(record, "rounds"))
		if (record_is(round, "winner", json_get_string(winner, "id")))
			json_set(round, "winner", NULL);
	json_set_string(winner, "verdict", "interrupted");
	json_share(record, "commit", json_get(before, "commit"));
	json_share(record, "score",
		   before ? json_get(before, "score") : json_get(record, "base_score"));
	if (!before)
		json_set(record, "branch", NULL);
	json_set_string(record, "status", "failed");
	json_set_string(record, "stop", "error");
	json_set_stringf(record, "error", "the work of candidate %s " PRUNED,
			 json_get_text(winner, "id"));
}

bool intact_record(struct repo *repo, json_object *record, size_t from)
{
	json_object *candidates = json_get(record, "candidates");
	bool result_stands = true;

	for (size_t i = from; i < json_length(candidates); i++) {
		json_object *candidate = json_object_array_get_idx(candidates, i);

		if (is_intact(repo, candidate))
			continue;
		if (record_is(candidate, "verdict", "accepted")) {
			withdraw_result(record, candidate);
			result_stands = false;
		}
		json_set(candidate, "commit", NULL);
		json_set_string(candidate, "reason", "its work " PRUNED);
	}
	return result_stands;
}

#include "git-agent/worker/keep.h"
#include "worktree/repo/merge.h"
#include "worktree/repo/shown.h"

#include "lib/text.h"
#include "worktree/repo/patch.h"
#include "worktree/repo/paths.h"

/* Past this many files a diff is ranked by their number, which spares reading them all. */
#define COUNTED_FILES_MAX 500
/* The markers that merge_change() leaves, which git labels with commit ids. */
#define CONFLICT_MARKER "^(<{7,}|>{7,}) [0-9a-f]{40}"
#define MARKED_FILE_MAX (64 * MIB)

static int judge_change(struct decision *decision, const struct action *action, struct repo *repo,
			const struct policy *policy, const struct change *change,
			const struct oid *commit, struct error *err)
{
	bool escapes = false;

	policy_judge(decision, policy, action);
	if (decision->effect == EFFECT_DENY || change->new_mode != MODE_LINK)
		return 0;
	if (tree_link_escapes(&escapes, repo, commit, change->path, err) < 0)
		return -1;
	if (escapes) {
		decision_release(decision);
		*decision = (struct decision){
			.effect = EFFECT_DENY,
			.rule = xstrdup("symlink"),
			.reason = xstrdup("it is a symlink that leads out of the repository"),
		};
	}
	return 0;
}

/* A change to one symlink can make another, which stays as it was, lead out of the repository. */
static int find_turned_link(char **violation, struct repo *repo, const struct changes *changes,
			    const struct oid *parent, const struct oid *commit, struct error *err)
{
	AUTO(changes) files = {};
	bool has_link = false;

	for (size_t i = 0; i < changes->nr; i++)
		has_link |=
			changes->v[i].old_mode == MODE_LINK || changes->v[i].new_mode == MODE_LINK;
	if (has_link && changes_list(&files, repo, NULL, parent, err) < 0)
		return -1;
	for (size_t i = 0; i < files.nr && !*violation; i++) {
		const char *path = files.v[i].path;
		AUTO_FREE char *shown = NULL;
		bool now = false, before = false;

		if (files.v[i].new_mode == MODE_LINK &&
		    (tree_link_escapes(&now, repo, commit, path, err) < 0 ||
		     tree_link_escapes(&before, repo, parent, path, err) < 0))
			return -1;
		if (!now || before)
			continue;
		shown = text_quote_path(path);
		*violation = xasprintf(
			"%s: the change makes this symlink lead out of the repository", shown);
	}
	return 0;
}

int inspect_scope(char **violation, json_object *actions, struct repo *repo,
		  const struct policy *policy, const struct changes *changes,
		  const struct oid *parent, const struct oid *commit, struct error *err)
{
	AUTO(strbuf) first = {};
	size_t denied = 0;

	for (size_t i = 0; i < changes->nr; i++) {
		const struct change *change = &changes->v[i];
		struct action action = {
			.tool = change->new_mode ? "write" : "delete",
			.kind = "file.write",
			.path = change->path,
		};
		AUTO(decision) decision = {};

		if (judge_change(&decision, &action, repo, policy, change, commit, err) < 0)
			return -1;
		if (actions)
			json_append(actions, policy_action_to_json(&action, &decision));
		if (decision.effect == EFFECT_DENY && !denied++) {
			if (!starts_with(decision.reason, change->path)) {
				text_add_path(&first, change->path);
				strbuf_addstr(&first, ": ");
			}
			strbuf_addstr(&first, decision.reason);
		}
	}
	if (denied > 1)
		strbuf_addf(&first, " (and %zu more)", denied - 1);
	*violation = denied ? strbuf_detach(&first) : NULL;
	return denied ? 0 : find_turned_link(violation, repo, changes, parent, commit, err);
}

int inspect_merges(struct repo *repo, const struct oid *commit, struct error *err)
{
	AUTO(commit_info) info = {};
	AUTO(strvec) refs = {};

	if (repo_read_commit(&info, repo, commit, err) < 0 ||
	    (info.parents_nr > 1 && shown_list(&refs, repo, err) < 0))
		return -1;
	for (size_t i = 1; i < info.parents_nr; i++)
		if (!shown_reach(repo, &refs, &info.parents[i]))
			return error_set(
				err,
				"its commit merges %.12s, which no tag or remote-tracking branch here has",
				OID_HEX(&info.parents[i]));
	return 0;
}

static int count_lines(struct candidate *candidate, struct repo *repo,
		       const struct changes *changes, struct error *err)
{
	size_t insertions = 0, deletions = 0;

	for (size_t i = 0; i < changes->nr; i++) {
		size_t added = 0, removed = 0;

		if (change_count_lines(&added, &removed, repo, &changes->v[i], err) < 0)
			return -1;
		insertions += added;
		deletions += removed;
	}
	candidate->insertions = (struct count){ true, (int64_t)insertions };
	candidate->deletions = (struct count){ true, (int64_t)deletions };
	return 0;
}

void inspect_excuse_person(struct changes *changes, const struct run *run,
			   const struct candidate *candidate)
{
	AUTO(strvec) executors = {};
	size_t kept = 0;

	if (candidate->source == SOURCE_EXECUTOR || candidate->source == SOURCE_MERGE ||
	    !run_has_persons_work(run))
		return;
	list_for_each(other, &run->candidates)
		if (other->source == SOURCE_EXECUTOR)
			strvec_extend(&executors, &other->files);
	strvec_sort(&executors);
	for (size_t i = 0; i < changes->nr; i++) {
		AUTO_FREE char *quoted = text_quote_path(changes->v[i].path);

		if (paths_have(&executors, quoted))
			changes->v[kept++] = changes->v[i];
		else
			free(changes->v[i].path);
	}
	changes->nr = kept;
}

/* Rejects conflict markers that an executor left. Tests that never read the file would pass. */
static void check_resolved(struct result *result, struct repo *repo, const struct changes *changes)
{
	for (size_t i = 0; i < changes->nr && result_passed(result); i++) {
		AUTO_FREE char *shown = text_quote_path(changes->v[i].path);
		AUTO(strbuf) text = {};
		AUTO(error) unread = {};

		if (!repo_read_file(&text, repo, &result->commit, changes->v[i].path,
				    MARKED_FILE_MAX, &unread) &&
		    text_count_matches(strbuf_str(&text), CONFLICT_MARKER))
			outcome_set(&result->outcome, VERDICT_CONFLICT,
				    "%s still has conflict markers", shown);
	}
}

int inspect_work(struct candidate *candidate, struct result *result, struct repo *repo,
		 const struct run *run, const struct policy *policy, struct error *err)
{
	const struct oid *commit = &result->commit;
	AUTO(changes) changes = {};
	AUTO_FREE char *violation = NULL;

	assert(!candidate_has_commit(candidate));
	strvec_extend(&candidate->left_out, &result->left_out);
	if (oid_is_zero(commit))
		return 0;
	if (repo_tree_of(&candidate->tree, repo, commit, err) < 0 ||
	    (!candidate_is_branch(candidate) && inspect_merges(repo, commit, err) < 0) ||
	    merge_list_own_changes(&changes, repo, &candidate->parent, commit, err) < 0 ||
	    (changes.nr <= COUNTED_FILES_MAX && count_lines(candidate, repo, &changes, err) < 0))
		return error_prefix(err, "cannot read candidate %s", candidate->id);
	strvec_release(&candidate->files);
	for (size_t i = 0; i < changes.nr; i++)
		strvec_push_owned(&candidate->files, text_quote_path(changes.v[i].path));
	if (!oid_equal(run_base_of(run, candidate), &run->base))
		check_resolved(result, repo, &changes);
	inspect_excuse_person(&changes, run, candidate);
	if (policy && inspect_scope(&violation, candidate->activity.actions, repo, policy, &changes,
				    &candidate->parent, commit, err) < 0)
		return error_prefix(err, "cannot read candidate %s", candidate->id);
	activity_number_actions(&candidate->activity, candidate->id);
	candidate->commit = *commit;
	if (violation && result_passed(result))
		outcome_set(&result->outcome, VERDICT_OUT_OF_SCOPE, "%s", violation);
	return 0;
}

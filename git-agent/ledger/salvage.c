#include "git-agent/ledger/salvage.h"

#include "git-agent/ledger/record.h"
#include "git-agent/worker/fingerprint.h"
#include "worktree/capture/capture.h"

char *salvage_owner(const char *run, const char *candidate)
{
	return xasprintf("%s/%s", run, candidate);
}

static int take_worktree(struct worktree **out, struct repo *repo, json_object *record,
			 json_object *candidate, struct error *err)
{
	AUTO_FREE char *owner =
		salvage_owner(json_get_text(record, "id"), json_get_text(candidate, "id"));

	return worktree_adopt(out, repo, owner, err);
}

static int capture_without_secrets(struct capture *capture, const struct salvage *salvage,
				   struct worktree *worktree, const struct oid *parent,
				   struct error *err)
{
	AUTO(secrets) secrets = { 0 };
	AUTO(strvec) names = { 0 }, paths = { 0 };

	json_get_strings(&names, salvage->record, "config.host.env");
	secrets_add_variables(&secrets, &names);
	if (worktree_capture(capture, worktree, &secrets, err) < 0 ||
	    fingerprints_search(&secrets, salvage->fingerprints, salvage->repo, parent,
				&capture->tree, err) < 0)
		return -1;
	return tree_strike_secrets(&capture->tree, &paths, salvage->repo, parent, &secrets, err);
}

static int commit_work(const struct salvage *salvage, json_object *candidate,
		       struct worktree *worktree, struct error *err)
{
	AUTO_FREE char *message =
		xasprintf("Unfinished work of candidate %s\n\n" RUN_TRAILER "%s\n",
			  json_get_text(candidate, "id"), json_get_text(salvage->record, "id"));
	AUTO(capture) capture = { 0 };
	AUTO(changes) changes = { 0 };
	struct oid parent, commit;
	json_object *files;

	if (!record_oid(&parent, candidate, "parent"))
		return error_set(err, "it has no parent");
	if (capture_without_secrets(&capture, salvage, worktree, &parent, err) < 0 ||
	    changes_list(&changes, salvage->repo, &parent, &capture.tree, err) < 0)
		return -1;
	if (!changes.nr)
		return 0;
	if (repo_commit(&commit, salvage->repo, &capture.tree, &parent, 1, message, err) < 0)
		return -1;
	json_set_string(candidate, "commit", OID_HEX(&commit));
	json_set_string(candidate, "reason", "the run was killed; its unfinished work was saved");
	files = json_set(candidate, "files", json_object_new_array());
	for (size_t i = 0; i < changes.nr; i++)
		json_append(files, json_new_path(changes.v[i].path));
	return 0;
}

static void salvage_candidate(struct salvage *salvage, json_object *candidate)
{
	bool unsaved =
		record_is(candidate, "verdict", "interrupted") && !json_get(candidate, "commit");
	AUTO_PTR(worktree) worktree = NULL;
	AUTO(error) err = { 0 };

	if (take_worktree(&worktree, salvage->repo, salvage->record, candidate, &err) < 0 ||
	    (worktree && unsaved && commit_work(salvage, candidate, worktree, &err) < 0)) {
		if (unsaved)
			json_set_stringf(candidate, "reason",
					 "the run was killed, and its work stays in the cache: %s",
					 err.message);
	} else if (worktree) {
		/* NOLINTNEXTLINE(bugprone-sizeof-expression): the elements are pointers */
		*ARRAY_APPEND(salvage->done, salvage->done_nr) = steal(worktree);
	}
}

void salvage_work(struct salvage *salvage)
{
	json_for_each(candidate, json_get(salvage->record, "candidates"))
		salvage_candidate(salvage, candidate);
}

int salvage_finish(struct salvage *salvage, struct error *err)
{
	for (size_t i = 0; i < salvage->done_nr; i++)
		if (worktree_remove(salvage->done[i], err) < 0)
			return -1;
	return 0;
}

void salvage_release(struct salvage *salvage)
{
	for (size_t i = 0; i < salvage->done_nr; i++)
		worktree_free(salvage->done[i]);
	free(salvage->done);
}

bool salvage_is_waiting(struct repo *repo, json_object *record)
{
	json_for_each(candidate, json_get(record, "candidates")) {
		AUTO_PTR(worktree) worktree = NULL;
		AUTO(error) err = { 0 };

		if (!json_get(candidate, "commit") &&
		    (take_worktree(&worktree, repo, record, candidate, &err) < 0 || worktree))
			return true;
	}
	return false;
}

int salvage_discard(struct repo *repo, json_object *record, struct error *err)
{
	json_for_each(candidate, json_get(record, "candidates")) {
		AUTO_PTR(worktree) worktree = NULL;

		if (take_worktree(&worktree, repo, record, candidate, err) < 0 ||
		    (worktree && worktree_remove(worktree, err) < 0))
			return -1;
	}
	return 0;
}

#include <math.h>

#include "git-agent/engine/run.h"
#include "git-agent/worker/scope.h"
#include "lib/text.h"
#include "worktree/repo/patch.h"

/* Past this many files a diff is ranked by their number, which spares reading them all. */
#define COUNTED_FILES_MAX 500
/* Work that took this long gets its ref at once, not at the next checkpoint. */
#define DEAR_SECONDS 2

static void copy_keys(json_object *entry, json_object *result, const char *const *keys)
{
	for (; *keys; keys++)
		if (json_get(result, *keys))
			json_share(entry, *keys, json_get(result, *keys));
}

static int measure_diff(struct run *run, struct track *track, const struct changes *changes,
			struct error *err)
{
	size_t insertions = 0, deletions = 0;

	for (size_t i = 0; i < changes->nr; i++)
		json_append(json_get(track->entry, "files"), json_new_path(changes->v[i].path));
	track->standing.size = SIZE_MAX / 2 + changes->nr;
	if (changes->nr > COUNTED_FILES_MAX)
		return 0;
	for (size_t i = 0; i < changes->nr; i++) {
		size_t added = 0, removed = 0;

		if (change_count_lines(&added, &removed, run->place.repo, &changes->v[i], err) < 0)
			return -1;
		insertions += added;
		deletions += removed;
	}
	json_set_int(track->entry, "insertions", (int64_t)insertions);
	json_set_int(track->entry, "deletions", (int64_t)deletions);
	track->standing.size = insertions + deletions;
	return 0;
}

/* The coordinator judges the commit itself, and takes no worker's word for it. */
static int inspect(struct run *run, struct track *track, const struct oid *commit,
		   struct error *err)
{
	json_object *actions = json_get(track->entry, "actions");
	AUTO(changes) changes = { 0 };
	AUTO_FREE char *violation = NULL;
	struct repo *repo = run->place.repo;
	struct oid parent, tree;

	if (!oid_parse(&parent, json_get_string(track->entry, "parent")))
		return error_set(err, "the round has no parent");
	if (repo_tree_of(&tree, repo, commit, err) < 0 ||
	    changes_list(&changes, repo, &parent, commit, err) < 0 ||
	    measure_diff(run, track, &changes, err) < 0 ||
	    scope_check(&violation, actions, repo, run->policy, &changes, commit, err) < 0)
		return -1;
	record_number_actions(track->entry);
	track->tree = xstrdup(OID_HEX(&tree));
	json_set_string(track->entry, "commit", OID_HEX(commit));
	run->unsaved = true;
	if (violation && !json_get(track->entry, "verdict"))
		give_verdict(track->entry, "out-of-scope", "%s", violation);
	return 0;
}

static void take_evaluation(const struct run *run, struct track *track, json_object *result)
{
	const char *verdict = json_get_text(result, "verdict");

	copy_keys(track->entry, result,
		  (const char *[]){ "verdict", "reason", "score", "metrics", "output_tail", NULL });
	json_set_bool(track->entry, "evaluated", !*verdict || !strcmp(verdict, "failed-gate"));
	track->standing.passed = !*verdict;
	track->standing.score = json_get_number(result, "score", NAN);
	track->awaits_evaluation = false;
	track->evaluation = *verdict ? NULL : result;
	track->hopeless = run->base_unscored && !strcmp(verdict, "role-error");
}

static bool is_twin(const struct track *track, const char *tree)
{
	return track->awaits_evaluation && text_equal(track->tree, tree);
}

/* Identical trees are evaluated once. */
static void evaluate(struct run *run, struct track *track)
{
	json_object *known = json_get(run->evaluations, track->tree);
	bool under_way = false;

	if (!run->settings->roles[ROLE_EVALUATOR].nr) {
		track->standing.passed = true;
	} else if (known) {
		take_evaluation(run, track, known);
	} else {
		for (size_t i = 1; i < run->tracks_nr; i++)
			under_way |= is_twin(&run->tracks[i], track->tree);
		track->awaits_evaluation = true;
		if (!under_way)
			run_submit(run, track, "evaluate", json_get_text(track->entry, "commit"));
	}
}

static bool was_dear(const struct track *track)
{
	double seconds = 0;

	json_for_each(role, json_get(track->entry, "roles"))
		seconds += json_get_number(role, "seconds", 0);
	return seconds >= DEAR_SECONDS;
}

static int on_proposal(struct run *run, struct track *track, json_object *result, struct error *err)
{
	struct oid commit;

	copy_keys(track->entry, result,
		  (const char *[]){ "verdict", "reason", "summary", "left_out", "output_tail",
				    NULL });
	if (oid_parse(&commit, json_get_string(result, "commit")) &&
	    inspect(run, track, &commit, err) < 0)
		return error_prefix(err, "cannot read candidate %s", track->row.label);
	track->hopeless = !track->tree && json_get_bool(result, "missing", false);
	if (!track->tree && !json_get(track->entry, "verdict"))
		give_verdict(track->entry, "no-change", "the executor changed nothing");
	if (!json_get(track->entry, "verdict"))
		evaluate(run, track);
	if (live_note_candidate(run->live, track->entry, err) < 0)
		return -1;
	return track->tree && was_dear(track) ? run_save(run, err) : 0;
}

static int on_evaluation(struct run *run, const char *tree, json_object *result, struct error *err)
{
	const char *verdict = json_get_string(result, "verdict");

	/* Only what says something about the tree itself holds for later rounds. */
	if (!verdict || !strcmp(verdict, "failed-gate"))
		json_share(run->evaluations, tree, result);
	for (size_t i = 1; i < run->tracks_nr; i++) {
		if (!is_twin(&run->tracks[i], tree))
			continue;
		take_evaluation(run, &run->tracks[i], result);
		if (live_note_candidate(run->live, run->tracks[i].entry, err) < 0)
			return -1;
	}
	return 0;
}

static int on_result(struct run *run, const struct job *job, json_object *result, struct error *err)
{
	struct track *track = job->owner;

	if (job_is(job->request, "evaluate"))
		return on_evaluation(run, track->tree, result, err);
	if (!job_is(job->request, "propose") || !json_get_bool(result, "lost", false) ||
	    run->remote)
		return on_proposal(run, track, result, err);
	json_share(run_submit(run, track, "salvage", json_get_text(track->entry, "parent")),
		   "reason", json_get(result, "reason"));
	return 0;
}

int candidates_work(struct run *run, struct error *err)
{
	for (size_t i = 1; i < run->tracks_nr; i++) {
		struct track *track = &run->tracks[i];

		if (live_note_candidate(run->live, track->entry, err) < 0)
			return -1;
		run_submit(run, track, "propose", json_get_text(track->entry, "parent"));
	}
	for (;;) {
		AUTO_PTR(json) result = NULL;
		struct job *job;

		if (run_await(&result, &job, run, err) < 0)
			return -1;
		if (!result)
			return 0;
		if (on_result(run, job, result, err) < 0)
			return -1;
	}
}

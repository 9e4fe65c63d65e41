/* What a job is told when candidates finish out of order, as they do in the steady schedule. */
#include <setjmp.h>

#include "git-agent/engine/briefing.h"

#include <cmocka.h>

struct scene {
	struct run *run;
	struct briefing briefing;
	struct search_settings settings;
};

static struct scene scene_new(int history)
{
	struct scene scene = { run_new(&(struct oid){}),
			       { .steady = true },
			       { .branches = 2, .history = history, .goal = GOAL_MAXIMIZE } };

	scene.run->config = json_object_new_object();
	json_set_string(json_set(scene.run->config, "search", json_object_new_object()), "goal",
			"maximize");
	return scene;
}

static void scene_release(struct scene *scene)
{
	briefing_release(&scene->briefing);
	run_free(scene->run);
}

static struct candidate *finish(struct candidate *candidate, enum verdict verdict, double score)
{
	candidate->outcome.verdict = verdict;
	candidate->score = score_of(score);
	return candidate;
}

/* Starts a job, and checks the ids in one list of its input. */
static void expect(struct scene *scene, const char *list, const char *ids)
{
	AUTO(job) job = { JOB_STRATEGIST, .round = 1, .input = json_object_new_object() };
	AUTO(strvec) told = {};
	AUTO_FREE char *joined = NULL;

	briefing_tell(&scene->briefing, &job, scene->run, NULL, &scene->settings);
	json_for_each(entry, json_get(job.input, list))
		strvec_push(&told, strrchr(json_get_text(entry, "run_id"), '-') + 1);
	joined = strvec_join(&told, " ");
	assert_string_equal(joined, ids);
}

static void a_slow_candidate_is_told_of_when_it_ends(UNUSED void **state)
{
	AUTO(scene) scene = scene_new(2);
	struct candidate *slow = run_add_candidate(scene.run, 1, 1);

	for (int round = 1; round <= 3; round++)
		finish(run_add_candidate(scene.run, round, 2), VERDICT_NO_GAIN, -round);
	expect(&scene, "history", "2.2 3.2");
	finish(slow, VERDICT_TIMEOUT, NAN);
	expect(&scene, "history", "3.2 1.1");
	expect(&scene, "best", "1.2 2.2 3.2");
}

static void a_merge_and_its_original_take_one_place(UNUSED void **state)
{
	AUTO(scene) scene = scene_new(2);
	struct candidate *original, *merge;

	struct round *round = run_add_round(scene.run, 1);

	finish(run_add_candidate(scene.run, 1, 1), VERDICT_NO_GAIN, 1);
	original = run_add_candidate(scene.run, 1, 2);
	merge = run_add_copy(scene.run, original, SOURCE_MERGE, round, 2);
	finish(merge, VERDICT_NO_GAIN, 3);
	expect(&scene, "history", "1.1 1.3");
	finish(original, VERDICT_OUTRANKED, 2);
	expect(&scene, "history", "1.1 1.3");
	expect(&scene, "best", "1.3 1.1");
	finish(run_add_copy(scene.run, original, SOURCE_MERGE, round, 2), VERDICT_FAILED_GATE, NAN);
	expect(&scene, "history", "1.1 1.4");
}

static void a_job_knows_of_a_start_that_has_no_verdict_yet(UNUSED void **state)
{
	AUTO(scene) scene = scene_new(2);
	AUTO(job) job = { JOB_PROPOSE, .commit = { { 1 } }, .input = json_object_new_object() };

	run_add_candidate(scene.run, 1, 1)->commit = job.commit;
	briefing_tell(&scene.briefing, &job, scene.run, NULL, &scene.settings);
	assert_true(ends_with(json_get_text(job.input, "built_on"), "-1.1"));
}

static void of_equal_scores_the_winner_is_among_the_best(UNUSED void **state)
{
	AUTO(scene) scene = scene_new(2);

	finish(run_add_candidate(scene.run, 1, 1), VERDICT_OUTRANKED, 1);
	finish(run_add_candidate(scene.run, 1, 2), VERDICT_ACCEPTED, 1)->commit =
		(struct oid){ { 1 } };
	expect(&scene, "best", "1.2");
}

static void a_history_of_none_tells_nothing(UNUSED void **state)
{
	AUTO(scene) scene = scene_new(0);

	finish(run_add_candidate(scene.run, 1, 1), VERDICT_NO_GAIN, 1);
	expect(&scene, "history", "");
	expect(&scene, "best", "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_slow_candidate_is_told_of_when_it_ends),
		cmocka_unit_test(a_merge_and_its_original_take_one_place),
		cmocka_unit_test(a_job_knows_of_a_start_that_has_no_verdict_yet),
		cmocka_unit_test(of_equal_scores_the_winner_is_among_the_best),
		cmocka_unit_test(a_history_of_none_tells_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

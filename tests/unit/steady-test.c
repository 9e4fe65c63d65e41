/* The real search in a simulation with a clock: jobs take their time, and trees can be merged. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "git-agent/search/search.h"

#define K 8
#define FILES 24
#define EVALUATION_SECONDS 0.05
#define SEEDS 21
#define TRIALS (__has_feature(address_sanitizer) ? 20 : 200)

/* Each file holds a number. */
struct tree {
	double file[FILES];
};

struct world;

struct task {
	struct tree base;
	void (*edit)(struct tree *tree, struct world *world, const struct candidate *candidate);
	double (*score)(const struct tree *tree); /* NAN fails the gate */
	double target;
};

struct running {
	struct step step;
	double ends;
};

struct world {
	const struct task *task;
	struct search_settings settings;
	bool rounds;   /* the schedule */
	double noise;  /* the standard deviation of a score */
	double keep;   /* for a first evaluator */
	int sick_lane; /* whose executor fails at once */
	bool observes;
	void (*meddle)(struct world *world, struct search *search);
	unsigned short seed[3];

	struct run *run;
	struct tree *trees;
	size_t trees_nr;
	struct running running[4 * K];
	size_t running_nr, most_running;
	double now, busy, quiet_until;
	int jobs[JOB_UNKNOWN], serial, quiet_jobs;
};

static void world_release(struct world *world)
{
	run_free(world->run);
	free(world->trees);
}

static double normal(struct world *world)
{
	return sqrt(-2 * log(1 - erand48(world->seed))) * cos(2 * M_PI * erand48(world->seed));
}

/* An id is the index of its tree, and for a commit a serial number too. */
static struct oid name(size_t tree, int serial)
{
	struct oid id;
	int64_t numbers[] = { (int64_t)tree + 1, serial };

	memset(&id, 0, sizeof(id));
	memcpy(&id, numbers, sizeof(numbers));
	return id;
}

static struct tree tree_of(const struct world *world, const struct oid *id)
{
	int64_t number;

	memcpy(&number, id, sizeof(number));
	return world->trees[number - 1];
}

static bool same(const struct tree *a, const struct tree *b)
{
	for (int i = 0; i < FILES; i++)
		if (a->file[i] != b->file[i])
			return false;
	return true;
}

static void commit(struct world *world, struct candidate *candidate, const struct tree *tree)
{
	size_t index = 0;

	while (index < world->trees_nr && !same(&world->trees[index], tree))
		index++;
	if (index == world->trees_nr)
		*ARRAY_APPEND(world->trees, world->trees_nr) = *tree;
	candidate->tree = name(index, 0);
	candidate->commit = name(index, ++world->serial);
}

static struct candidate *copy(struct world *world, const struct step *step)
{
	struct tree tree = tree_of(world, &step->candidate->commit);
	struct tree ours = tree_of(world, &step->onto);
	struct candidate *made;

	for (int i = 0; i < FILES && !oid_is_zero(&step->since); i++) {
		double before = tree_of(world, &step->since).file[i];

		if (tree.file[i] == before)
			tree.file[i] = ours.file[i];
		else if (ours.file[i] != before && ours.file[i] != tree.file[i])
			return NULL;
	}
	if (same(&tree, &ours))
		return NULL;
	made = run_add_copy(world->run, step->candidate, step->source, step->round,
			    world->settings.branches);
	made->parent = step->onto;
	commit(world, made, &tree);
	return made;
}

static void measure(struct result *result, struct series *series, struct world *world,
		    const struct oid *id)
{
	struct tree tree = tree_of(world, id);

	result->score = score_of(world->task->score(&tree) + world->noise * normal(world));
	if (!result->score.known)
		outcome_set(&result->outcome, VERDICT_FAILED_GATE, "it fails");
	else if (series)
		*ARRAY_APPEND(series->v, series->nr) = result->score.value;
}

static bool is_sick(const struct world *world, const struct step *step)
{
	return step->job == JOB_PROPOSE && candidate_number(step->candidate) == world->sick_lane;
}

static void propose(struct result *result, struct world *world, const struct step *step)
{
	struct tree tree = tree_of(world, &step->commit), parent;

	if (is_sick(world, step)) {
		outcome_set(&result->outcome, VERDICT_ROLE_ERROR, "its key is refused");
		return;
	}
	*list_append(&step->candidate->activity.turns, xcalloc(1, sizeof(struct turn))) =
		(struct turn){ xstrdup("executor") };
	parent = tree_of(world, &step->candidate->parent);
	world->task->edit(&tree, world, step->candidate);
	if (!same(&tree, &parent))
		commit(world, step->candidate, &tree);
}

static void end_job(struct world *world, struct search *search)
{
	AUTO(result) result = { .outcome.verdict = VERDICT_PASSED };
	AUTO(step) step = {};
	size_t first = 0;

	for (size_t i = 1; i < world->running_nr; i++)
		if (world->running[i].ends < world->running[first].ends)
			first = i;
	step = world->running[first].step;
	world->now = world->running[first].ends;
	world->running[first] = world->running[--world->running_nr];
	if (step.outcome.verdict != VERDICT_PENDING)
		outcome_copy(&result.outcome, &step.outcome);
	else if (step.job == JOB_PROPOSE)
		propose(&result, world, &step);
	else if (step.job == JOB_EVALUATE || step.job == JOB_SCREEN)
		measure(&result, NULL, world, &step.commit);
	for (int i = 0; result_passed(&result) && i < step.subject.repeat; i++)
		measure(&result, &result.samples.candidate, world, &step.subject.commit);
	for (int i = 0; result_passed(&result) && i < step.rival.repeat; i++)
		measure(&result, &result.samples.best, world, &step.rival.commit);
	search_job_ended(search, step.candidate, &result);
}

/* A job that runs alone waits for all that were started before it. */
static void start_job(struct world *world, const struct step *step)
{
	double seconds = EVALUATION_SECONDS * MAX(step->subject.repeat + step->rival.repeat, 1);
	double begins = step->alone ? MAX(world->now, world->quiet_until) : world->now;

	if (step->job == JOB_PROPOSE)
		seconds = is_sick(world, step) ? 0.001 : 0.3 * exp(0.9 * normal(world));
	world->running[world->running_nr++] = (struct running){ *step, begins + seconds };
	world->quiet_until = MAX(world->quiet_until, begins + seconds);
	world->most_running = MAX(world->most_running, world->running_nr);
	world->busy += seconds;
	world->jobs[step->job]++;
	world->quiet_jobs += step->quiet;
}

static void take_step(struct world *world, struct search *search, const struct step *step)
{
	if (step->kind == STEP_START)
		start_job(world, step);
	if (step->kind == STEP_COPY)
		search_copied(search, step->candidate, copy(world, step));
	for (size_t i = 0; step->kind == STEP_CANCEL && i < world->running_nr; i++) {
		outcome_copy(&world->running[i].step.outcome, &step->outcome);
		world->busy -= world->running[i].ends - world->now;
		world->running[i].ends = world->quiet_until = world->now;
	}
}

/* What `audit` and every reader of a record rely on. */
static void check_record(const struct run *run)
{
	const struct oid *tip = &run->base;

	list_for_each(candidate, &run->candidates) {
		assert_true(candidate->outcome.verdict != VERDICT_PENDING);
		assert_ptr_equal(run_find_candidate(run, candidate->id), candidate);
		assert_non_null(run_find_round(run, candidate->round));
		if (!candidate_is_accepted(candidate))
			continue;
		assert_true(candidate->evaluated && oid_equal(&candidate->parent, tip));
		tip = &candidate->commit;
	}
	assert_true(oid_equal(run_tip(run), tip));
}

static void begin(struct world *world)
{
	struct oid base = name(0, -1);

	world->settings.branches = world->settings.branches ?: K;
	world->settings.jobs = world->settings.jobs ?: world->settings.branches;
	world->settings.goal = GOAL_MAXIMIZE;
	world->settings.steady = !world->rounds;
	*ARRAY_APPEND(world->trees, world->trees_nr) = world->task->base;
	world->run = run_new(&base);
	world->run->rounds_planned = world->settings.rounds;
	world->run->config = json_object_new_object();
	json_set_string(json_set(world->run->config, "search", json_object_new_object()), "goal",
			"maximize");
}

/* A second call resumes the run. */
static void play(struct world *world)
{
	struct role_def evaluators[] = { { .keep = world->keep }, {} };
	struct search_plan plan = {
		&world->settings,	  &(struct role_list){ evaluators, ARRAY_SIZE(evaluators) },
		.steady = !world->rounds, .observes = world->observes,
		.branch = "review",	  .seed = { 1, nrand48(world->seed) }
	};
	AUTO_PTR(search) search = NULL;

	if (!world->run)
		begin(world);
	world->run->status = STATUS_RUNNING;
	search = search_new(world->run, &plan);
	for (;;) {
		AUTO(step) step = {};

		if (world->meddle)
			world->meddle(world, search);
		if (search_next(&step, search))
			take_step(world, search, &step);
		else if (world->running_nr)
			end_job(world, search);
		else
			break;
	}
	assert_true(search_is_over(search));
	check_record(world->run);
}

static int count(const struct world *world, enum source source, enum verdict verdict)
{
	int found = 0;

	list_for_each(candidate, &world->run->candidates)
		found += candidate->source == source &&
			 (!verdict || candidate->outcome.verdict == verdict);
	return found;
}

static double true_score(const struct world *world)
{
	struct tree tree = tree_of(world, run_tip(world->run));

	return world->task->score(&tree);
}

static void nudge(struct tree *tree, struct world *world, UNUSED const struct candidate *candidate)
{
	tree->file[nrand48(world->seed) % 8] += 0.7 * normal(world);
}

static double near_zero(const struct tree *tree)
{
	double squares = 0;

	for (int i = 0; i < FILES; i++)
		squares += tree->file[i] * tree->file[i];
	return 1 / (1 + squares);
}

static void climb(struct tree *tree, struct world *world, UNUSED const struct candidate *candidate)
{
	double *level = &tree->file[nrand48(world->seed) % 2];
	double moved = *level + (erand48(world->seed) < 0.5 ? -1 : 1);

	*level = MAX(0, MIN(moved, 12));
}

static double with_dips(const struct tree *tree)
{
	double score = 1;

	for (int i = 0; i < 2; i++)
		score += floor(tree->file[i] / 3) - 0.05 * fmod(tree->file[i], 3);
	return score;
}

static void rewrite(struct tree *tree, struct world *world,
		    UNUSED const struct candidate *candidate)
{
	tree->file[nrand48(world->seed) % FILES] = erand48(world->seed);
}

static double sum(const struct tree *tree)
{
	double total = 0;

	for (int i = 0; i < FILES; i++)
		total += tree->file[i];
	return total;
}

static const struct task smooth = { { { 2, 2, 2, 2, 2, 2, 2, 2 } }, nudge, near_zero, 0.5 };
static const struct task deceptive = { {}, climb, with_dips, 3 };
static const struct task independent = { {}, rewrite, sum, 0.75 * FILES };

static double median_seconds(const struct task *task, bool rounds, double *busy)
{
	double seconds[SEEDS], shares[SEEDS];

	for (int i = 0; i < SEEDS; i++) {
		AUTO(world) world = { task,
				      { .rounds = 100, .target = { true, task->target } },
				      rounds,
				      .seed = { i * 7919, i * 104729, i * 40503 } };

		play(&world);
		assert_true(rounds || world.run->stop == STOP_TARGET);
		seconds[i] = world.now;
		shares[i] = world.busy / K / world.now;
	}
	*busy = series_median(&(struct series){ shares, SEEDS }).value;
	return series_median(&(struct series){ seconds, SEEDS }).value;
}

static void lanes_are_busy_and_reach_the_target_sooner(UNUSED void **state)
{
	const struct {
		const struct task *task;
		double sooner;
	} cases[] = { { &smooth, 2.5 }, { &deceptive, 12 }, { &independent, 4 } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		double idle, busy, slow = median_seconds(cases[i].task, true, &idle);
		double fast = median_seconds(cases[i].task, false, &busy);

		print_message("%.1f s and %.0f%% busy, against %.1f s and %.0f%%\n", fast,
			      100 * busy, slow, 100 * idle);
		assert_true(slow / fast >= cases[i].sooner && busy > 0.9 && idle < 0.5);
	}
}

static void add_to_own_file(struct tree *tree, UNUSED struct world *world,
			    const struct candidate *candidate)
{
	tree->file[(candidate->round * K + candidate_number(candidate)) % FILES] += 1;
}

static void every_gain_is_kept(UNUSED void **state)
{
	const struct task task = { {}, add_to_own_file, sum };
	AUTO(world) steady = { &task, { .rounds = 1 } };
	AUTO(world) rounds = { &task, { .rounds = 1 }, .rounds = true };

	play(&steady);
	play(&rounds);
	assert_true(true_score(&steady) == K && true_score(&rounds) == 1);
	assert_int_equal(steady.jobs[JOB_PROPOSE], K);
	assert_true(count(&steady, SOURCE_MERGE, VERDICT_ACCEPTED) > 0);
}

/* The later lanes score more, and all write to one file. */
static void set_one_file(struct tree *tree, UNUSED struct world *world,
			 const struct candidate *candidate)
{
	tree->file[0] = candidate_number(candidate);
}

static void set_own_file(struct tree *tree, UNUSED struct world *world,
			 const struct candidate *candidate)
{
	tree->file[candidate_number(candidate)] = candidate_number(candidate);
}

static double sum_of_one(const struct tree *tree)
{
	int used = 0;

	for (int i = 0; i < FILES; i++)
		used += tree->file[i] != 0;
	return used > 1 ? NAN : sum(tree);
}

static void the_best_wins_alone_where_it_conflicts_or_its_merge_fails(UNUSED void **state)
{
	const struct task tasks[] = { { {}, set_one_file, sum }, { {}, set_own_file, sum_of_one } };

	for (int i = 0; i < 2 * SEEDS; i++) {
		AUTO(world) world = { &tasks[i % 2], { .rounds = 1 }, .seed = { i, i, i } };

		play(&world);
		assert_true(true_score(&world) == K);
	}
}

static void there_are_k_times_the_rounds_within_the_jobs(UNUSED void **state)
{
	for (int jobs = 1; jobs <= K; jobs++) {
		AUTO(world) world = { &independent,
				      { .rounds = 9, .jobs = jobs },
				      .observes = true };

		play(&world);
		assert_int_equal(count(&world, SOURCE_EXECUTOR, VERDICT_PENDING), 9 * K);
		assert_int_equal(run_finished_rounds(world.run), 9);
		assert_int_equal(world.run->stop, STOP_ROUNDS);
		assert_in_range(world.jobs[JOB_OBSERVE], 7, 9);
		assert_in_range(world.most_running, jobs, jobs + 4);
	}
}

static double flat(UNUSED const struct tree *tree)
{
	return 1;
}

static void a_stall_counts_k_candidates_as_a_round(UNUSED void **state)
{
	const struct task task = { {}, rewrite, flat };
	AUTO(world) world = { &task, { .rounds = 50, .stall = 3 } };

	play(&world);
	assert_int_equal(world.run->stop, STOP_STALL);
	assert_in_range(world.run->candidates.nr, 3 * K, 4 * K - 1);
}

static void a_lane_that_fails_at_once_does_not_use_up_the_run(UNUSED void **state)
{
	AUTO(world) world = { &independent, { .rounds = 10 }, .sick_lane = 3 };

	play(&world);
	assert_in_range(count(&world, SOURCE_EXECUTOR, VERDICT_ROLE_ERROR), 1, 20);
}

static void interrupt_once(struct world *world, struct search *search)
{
	if (world->now < 1.5)
		return;
	world->meddle = NULL;
	search_halt(search, STOP_SIGNAL, NULL);
}

static void a_resumed_run_makes_the_candidates_that_are_left(UNUSED void **state)
{
	for (int i = 0; i < SEEDS; i++) {
		AUTO(world) world = {
			&independent, { .rounds = 9 }, .meddle = interrupt_once, .seed = { i, i, i }
		};
		int finished;

		play(&world);
		assert_int_equal(world.run->status, STATUS_INTERRUPTED);
		finished = run_finished_rounds(world.run) * K + world.run->part_round;
		world.jobs[JOB_PROPOSE] = 0;
		play(&world);
		assert_int_equal(finished + world.jobs[JOB_PROPOSE], 9 * K);
		assert_int_equal(world.run->stop, STOP_ROUNDS);
	}
}

static void interrupt_last_merges(struct world *world, struct search *search)
{
	if (run_finished_rounds(world->run))
		interrupt_once(world, search);
}

static void gains_that_wait_at_an_interrupt_are_merged_on_resume(UNUSED void **state)
{
	const struct task task = { {}, add_to_own_file, sum };

	for (int i = 0; i < SEEDS; i++) {
		AUTO(world) world = { &task,
				      { .rounds = 1 },
				      .now = 2,
				      .meddle = interrupt_last_merges,
				      .seed = { i, i, i } };

		play(&world);
		assert_true(true_score(&world) < K);
		play(&world);
		assert_true(true_score(&world) == K && world.jobs[JOB_PROPOSE] == K);
	}
}

/* The provider serves three at a time. */
static void throttle(struct world *world, struct search *search)
{
	int served = 0;

	for (size_t i = 0; i < world->running_nr; i++)
		if (world->running[i].step.job == JOB_PROPOSE && ++served > 3)
			search_throttled(search, world->running[i].step.candidate);
}

static void a_rate_limit_slows_the_lanes_down(UNUSED void **state)
{
	AUTO(world) world = { &independent, { .rounds = 20 }, .meddle = throttle };

	play(&world);
	assert_in_range(world.busy / world.now, 2, 6);
	assert_int_equal(world.jobs[JOB_PROPOSE], 20 * K);
}

static void a_cascade_sends_on_its_share(UNUSED void **state)
{
	const struct task task = { {}, set_one_file, sum };
	AUTO(world) round = { &task, { .rounds = 1 }, .rounds = true, .keep = 0.25 };
	AUTO(world) lanes = { &smooth, { .rounds = 20 }, .keep = 0.25 };
	int sent_on;

	play(&round);
	play(&lanes);
	assert_true(round.jobs[JOB_EVALUATE] == 2 && true_score(&round) == K);
	sent_on = lanes.jobs[JOB_EVALUATE] - count(&lanes, SOURCE_MERGE, VERDICT_PENDING);
	assert_int_equal(lanes.jobs[JOB_SCREEN], 20 * K);
	assert_in_range(sent_on, 20 * K / 6, 20 * K / 2);
}

static void only_a_score_that_varies_needs_a_quiet_machine(UNUSED void **state)
{
	AUTO(world) exact = { &smooth, { .rounds = 3 } };
	AUTO(world) noisy = { &smooth, { .rounds = 3 }, .noise = 1 };
	AUTO(world) told = { &smooth, { .rounds = 3, .parallel_scoring = true }, .noise = 1 };

	play(&exact);
	play(&noisy);
	play(&told);
	assert_true(!exact.quiet_jobs && noisy.quiet_jobs && !told.quiet_jobs);
}

/* The first file counts. Candidate 5.3 sets it, and the others write noise into other files. */
static void hide_a_gain(struct tree *tree, struct world *world, const struct candidate *candidate)
{
	if (text_equal(candidate->id, "5.3"))
		tree->file[0] = 3;
	else
		tree->file[1 + nrand48(world->seed) % (FILES - 1)] = erand48(world->seed);
}

static double first_file(const struct tree *tree)
{
	return tree->file[0];
}

/* docs/experiments.md gives these figures. */
static void noise_is_rarely_promoted_and_a_clear_gain_nearly_always(UNUSED void **state)
{
	const struct task nothing = { {}, hide_a_gain, flat },
			  gain = { {}, hide_a_gain, first_file };
	int promoted = 0, unchecked = 0, found = 0;

	for (int i = 0; i < TRIALS; i++) {
		AUTO(world) idle = { &nothing,
				     { .rounds = 20 },
				     .noise = 1,
				     .seed = { i * 7919, i * 104729, i * 40503 } };
		AUTO(world) real = idle, trusting = idle;

		real.task = &gain;
		trusting.settings.repeat = 1;
		play(&idle);
		play(&real);
		play(&trusting);
		promoted += run_has_result(idle.run);
		unchecked += run_has_result(trusting.run);
		found += true_score(&real) == 3;
	}
	print_message("of %d runs, %d promote noise (%d unchecked), and %d find a gain\n", TRIALS,
		      promoted, unchecked, found);
	assert_true(promoted <= 0.05 * TRIALS && unchecked > 0.9 * TRIALS && found >= 0.9 * TRIALS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lanes_are_busy_and_reach_the_target_sooner),
		cmocka_unit_test(every_gain_is_kept),
		cmocka_unit_test(the_best_wins_alone_where_it_conflicts_or_its_merge_fails),
		cmocka_unit_test(there_are_k_times_the_rounds_within_the_jobs),
		cmocka_unit_test(a_stall_counts_k_candidates_as_a_round),
		cmocka_unit_test(a_lane_that_fails_at_once_does_not_use_up_the_run),
		cmocka_unit_test(a_resumed_run_makes_the_candidates_that_are_left),
		cmocka_unit_test(gains_that_wait_at_an_interrupt_are_merged_on_resume),
		cmocka_unit_test(a_rate_limit_slows_the_lanes_down),
		cmocka_unit_test(a_cascade_sends_on_its_share),
		cmocka_unit_test(only_a_score_that_varies_needs_a_quiet_machine),
		cmocka_unit_test(noise_is_rarely_promoted_and_a_clear_gain_nearly_always),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

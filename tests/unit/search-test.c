/* The real search, driven by made-up events. No process runs, and no commit exists. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "git-agent/search/noise.h"
#include "git-agent/search/rank.h"
#include "git-agent/search/search.h"
#include "lib/text.h"

#define K 8
#define REPEAT 5
#define ROUNDS 20
/* Simulated runs for each case. There are fewer under the sanitizers, which slow them down. */
#define TRIALS (__has_feature(address_sanitizer) ? 60 : 500)
#define BASE 0

/* A tree is a number, and a commit is its tree's number and a serial one. */
struct world {
	struct search_settings settings;
	bool goal_evaluator;

	/* The tree that an executor leaves, and one measurement of a tree. */
	int (*propose)(struct world *world, int round, int number);
	void (*measure)(struct result *result, struct world *world, int tree);
	/* Called before each job ends, for other events. */
	void (*meddle)(struct world *world, struct search *search, const struct step *job);

	const int *trees; /* for propose_listed() */
	double gain;	  /* for measure_noisily() */
	double (*noise)(struct world *world);
	int round_of_gain;
	bool automatic; /* no number of measurements is given */
	unsigned short seed[3];

	struct run *run;
	int evaluations[256]; /* by tree */
	int measurements, saves, serial;
};

static void world_release(struct world *world)
{
	run_free(world->run);
}

static int propose_listed(struct world *world, int round, int number)
{
	return world->trees[(round - 1) * world->settings.branches + number - 1];
}

/* The base scores 50, and any other tree its number. */
static void measure_exactly(struct result *result, UNUSED struct world *world, int tree)
{
	result->score = score_of(tree == BASE ? 50 : tree);
}

static void propose(struct result *result, struct world *world, const struct step *job)
{
	struct candidate *candidate = job->candidate;
	int tree = (world->propose ?: propose_listed)(world, candidate->round,
						      candidate_number(candidate));

	candidate->tree = (struct oid){ { tree, 1 } };
	result->commit = candidate->commit = (struct oid){ { tree, ++world->serial } };
	candidate->insertions = (struct count){ true, 100 - tree };
}

static void measure_into(struct series *series, struct result *result, struct world *world,
			 const struct oid *commit)
{
	world->evaluations[commit->bytes[0]]++;
	world->measurements++;
	(world->measure ?: measure_exactly)(result, world, commit->bytes[0]);
	if (result->outcome.verdict == VERDICT_FAILED_GATE)
		result->score = (struct score){};
	else if (series && result->score.known)
		*ARRAY_APPEND(series->v, series->nr) = result->score.value;
}

/* In the order that a worker takes. */
static void measure_in_turn(struct result *result, struct world *world, const struct step *job)
{
	for (int pair = 0; pair < MAX(job->subject.repeat, job->rival.repeat); pair++) {
		int rival_first = job->shuffled ? erand48(world->seed) < 0.5 : pair % 2;

		for (int turn = 0; turn < 2 && result_passed(result); turn++) {
			const struct entrant *side =
				turn == rival_first ? &job->subject : &job->rival;

			if (pair < side->repeat)
				measure_into(side == &job->rival ? &result->samples.best
								 : &result->samples.candidate,
					     result, world, &side->commit);
		}
	}
}

static void end_job(struct world *world, struct search *search, struct step *job)
{
	AUTO(result) result = { .outcome.verdict = VERDICT_PASSED };

	if (job->outcome.verdict != VERDICT_PENDING) {
		outcome_copy(&result.outcome, &job->outcome);
	} else if (job->job == JOB_PROPOSE) {
		propose(&result, world, job);
	} else if (job->job == JOB_EVALUATE) {
		measure_into(NULL, &result, world, &job->commit);
	} else if (job->job == JOB_MEASURE) {
		measure_in_turn(&result, world, job);
	} else {
		result.output = json_object_new_object();
		json_set_bool(result.output, "goal_reached", job->round->number == 2);
	}
	search_job_ended(search, job->candidate, &result);
	step_release(job);
}

static void begin(struct world *world)
{
	struct search_settings *settings = &world->settings;
	struct run *run = world->run = run_new(&(struct oid){ { BASE, 255 } });

	settings->branches = settings->branches ?: 1;
	settings->repeat = settings->repeat ?: !world->automatic;
	run->rounds_planned = settings->rounds ?: 1;
	run->config = json_object_new_object();
	if (settings->goal != GOAL_NONE)
		json_set_string(json_set(run->config, "search", json_object_new_object()), "goal",
				settings->goal == GOAL_MINIMIZE ? "minimize" : "maximize");
}

/* Jobs end one at a time, in the order in which they were started. */
static void play(struct world *world)
{
	struct search_plan plan = { &world->settings,
				    &(struct role_list){ &(struct role_def){}, 1 },
				    .has_goal_evaluator = world->goal_evaluator,
				    .branch = "review" };
	AUTO_PTR(search) search = NULL;
	AUTO_FREE struct step *jobs = NULL;
	size_t started = 0, ended = 0, meddled = 0;
	struct step step;

	begin(world);
	search = search_new(world->run, &plan);
	for (;;) {
		while (search_next(&step, search)) {
			if (step.kind == STEP_START)
				*ARRAY_APPEND(jobs, started) = step;
			for (size_t i = ended; step.kind == STEP_CANCEL && i < started; i++)
				if (!step.only_proposals || jobs[i].job == JOB_PROPOSE)
					outcome_copy(&jobs[i].outcome, &step.outcome);
			world->saves += step.kind == STEP_SAVE;
			step_release(&step);
		}
		if (search_is_over(search))
			break;
		if (ended == started)
			abort();
		if (world->meddle && meddled == ended)
			world->meddle(world, search, &jobs[meddled++]);
		else
			end_job(world, search, &jobs[ended++]);
	}
	assert_int_equal(ended, started);
}

static void assert_verdicts(const struct world *world, const char *expected)
{
	AUTO(strbuf) all = {};

	list_for_each(candidate, &world->run->candidates)
		strbuf_addf(&all, "%s%s", all.len ? " " : "",
			    verdicts[candidate->outcome.verdict].name);
	assert_string_equal(strbuf_str(&all), expected);
}

static void assert_ranking(const struct world *world, const char *expected)
{
	AUTO(candidates) ranking = {};
	AUTO(strbuf) all = {};

	rank_candidates(&ranking, world->run, 0);
	list_for_each(candidate, &ranking)
		strbuf_addf(&all, "%s%s", all.len ? " " : "", candidate->id);
	assert_string_equal(strbuf_str(&all), expected);
}

/* Tree 1 fails its gate. The others score their tens, so that 21 ties with 22. */
static void measure_tens(struct result *result, struct world *world, int tree)
{
	measure_exactly(result, world, tree - tree % 10);
	if (tree == 1)
		outcome_set(&result->outcome, VERDICT_FAILED_GATE, "it fails");
}

static void gates_come_before_score_before_size(UNUSED void **state)
{
	AUTO(world) world = { { .branches = 6, .goal = GOAL_MINIMIZE },
			      .trees = (int[]){ 1, 30, 21, 22, 23, 60 },
			      .measure = measure_tens };

	play(&world);
	assert_verdicts(&world, "failed-gate outranked outranked outranked accepted no-gain");
	assert_ranking(&world, "1.5 1.4 1.3 1.2 1.6 1.1");
	assert_string_equal(world.run->branch, "review");
}

static void without_a_goal_a_score_counts_for_nothing(UNUSED void **state)
{
	AUTO(world) world = { { .branches = 3, .rounds = 9 }, .trees = (int[]){ 10, 30, 20 } };

	play(&world);
	assert_verdicts(&world, "outranked accepted outranked");
	assert_ranking(&world, "1.2 1.3 1.1");
	assert_int_equal(world.run->stop, STOP_GOAL);
}

static void a_worse_or_equal_score_is_no_gain(UNUSED void **state)
{
	AUTO(world) world = { { .rounds = 4, .goal = GOAL_MINIMIZE },
			      .trees = (int[]){ 32, 15, 59, 15 } };

	play(&world);
	assert_verdicts(&world, "accepted accepted no-gain no-gain");
	assert_true(world.run->score.value == 15 && world.run->base_score.value == 50);
	assert_int_equal(world.evaluations[15], 1);
	assert_int_equal(world.saves, 3);
}

static bool beats(double score, double best, const struct search_settings *settings)
{
	return rank_beats(score_of(score), score_of(best), settings);
}

static void a_gain_must_reach_min_gain(UNUSED void **state)
{
	struct search_settings absolute = { .goal = GOAL_MAXIMIZE, .min_gain = 0.1 };
	struct search_settings relative = { .goal = GOAL_MINIMIZE,
					    .min_gain = 0.02,
					    .min_gain_relative = true };

	assert_true(beats(0.3, 0.2, &absolute));
	assert_false(beats(0.29, 0.2, &absolute));
	assert_true(beats(98, 100, &relative));
	assert_false(beats(99, 100, &relative));
	assert_true(beats(-102, -100, &relative));
	assert_false(beats(-101, -100, &relative));
}

static void only_a_score_per_round_may_be_left_out(UNUSED void **state)
{
	struct search_settings plain = { .goal = GOAL_MAXIMIZE };
	struct search_settings per_round = { .goal = GOAL_MAXIMIZE, .score_per_round = true };

	assert_true(beats(NAN, NAN, &per_round) && !beats(NAN, NAN, &plain));
	assert_false(beats(3, 3, &plain) || beats(NAN, 3, &plain));
	assert_true(beats(-99, NAN, &plain));
}

static void a_run_stops_at_its_target_its_goal_or_a_stall(UNUSED void **state)
{
	const int trees[] = { 40, 20, 60, 70, 10 };
	AUTO(world) target = { { .rounds = 5, .goal = GOAL_MINIMIZE, .target = { true, 20 } },
			       .trees = trees };
	AUTO(world) stall = { { .rounds = 5, .goal = GOAL_MINIMIZE, .stall = 2 }, .trees = trees };
	AUTO(world) goal = { { .rounds = 5 }, .goal_evaluator = true, .trees = trees };

	play(&target);
	play(&stall);
	play(&goal);
	assert_true(target.run->stop == STOP_TARGET && target.run->candidates.nr == 2);
	assert_true(stall.run->stop == STOP_STALL && stall.run->candidates.nr == 4);
	assert_true(goal.run->stop == STOP_GOAL && goal.run->candidates.nr == 2);
}

static void measure_killed_once(struct result *result, struct world *world, int tree)
{
	measure_exactly(result, world, tree);
	result->killed = world->evaluations[tree] == 1;
	if (result->killed)
		outcome_set(&result->outcome, VERDICT_FAILED_GATE, "killed");
}

static void a_killed_evaluator_says_nothing_of_the_tree(UNUSED void **state)
{
	AUTO(world) later = { { .rounds = 2 },
			      .trees = (int[]){ 7, 7 },
			      .measure = measure_killed_once };
	AUTO(world) twins = { { .branches = 3 },
			      .trees = (int[]){ 7, 7, 7 },
			      .measure = measure_killed_once };

	play(&later);
	play(&twins);
	assert_verdicts(&later, "failed-gate accepted");
	assert_verdicts(&twins, "failed-gate accepted outranked");
	assert_int_equal(twins.evaluations[7], 2);
}

/* Everything scores 50 but a candidate's first score. A base that is measured again gives 45. */
static void measure_luckily(struct result *result, struct world *world, int tree)
{
	result->score = score_of(tree == BASE			 ? (world->serial ? 45 : 50)
				 : world->evaluations[tree] == 1 ? 40
								 : 45);
}

static void a_tree_that_did_not_hold_up_gets_no_second_chance(UNUSED void **state)
{
	AUTO(world) world = { { .rounds = 3, .repeat = 2, .goal = GOAL_MINIMIZE },
			      .trees = (int[]){ 7, 7, 7 },
			      .measure = measure_luckily };

	play(&world);
	assert_verdicts(&world, "no-gain no-gain no-gain");
	assert_int_equal(world.evaluations[7], 1 + 2);
	assert_int_equal(world.run->status, STATUS_REJECTED);
	assert_true(world.run->score.value == world.run->base_score.value);
}

static void interrupt_second_executor(UNUSED struct world *world, struct search *search,
				      const struct step *job)
{
	if (job->job == JOB_PROPOSE && text_equal(job->candidate->id, "2.2"))
		search_halt(search, STOP_SIGNAL, NULL);
}

static void hurry_second_executor(UNUSED struct world *world, struct search *search,
				  const struct step *job)
{
	if (job->job == JOB_PROPOSE && text_equal(job->candidate->id, "2.2"))
		search_hurry(search);
}

static void spend_in_second_executor(UNUSED struct world *world, struct search *search,
				     const struct step *job)
{
	if (job->job == JOB_PROPOSE && text_equal(job->candidate->id, "2.2"))
		search_budget_spent(search, STOP_USD);
}

static void each_way_of_ending_early_keeps_what_it_should(UNUSED void **state)
{
	const struct {
		typeof(hurry_second_executor) *meddle;
		const char *verdicts;
		enum stop stop;
		enum status status;
	} cases[] = {
		{ interrupt_second_executor, "accepted outranked interrupted interrupted",
		  STOP_SIGNAL, STATUS_INTERRUPTED },
		{ hurry_second_executor, "accepted outranked accepted limit", STOP_TIME,
		  STATUS_ACCEPTED },
		{ spend_in_second_executor, "accepted outranked outranked accepted", STOP_USD,
		  STATUS_ACCEPTED },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(world) world = { { .branches = 2, .rounds = 9, .goal = GOAL_MINIMIZE },
				      .trees = (int[]){ 40, 45, 30, 20 },
				      .meddle = cases[i].meddle };

		play(&world);
		assert_verdicts(&world, cases[i].verdicts);
		assert_int_equal(world.run->stop, cases[i].stop);
		assert_int_equal(world.run->status, cases[i].status);
	}
}

/* Student's t for 8 degrees of freedom passes 0.015 at 2.634; here the standard error is 1. */
static void the_test_turns_at_the_tabled_value(UNUSED void **state)
{
	const struct search_settings maximize = { .goal = GOAL_MAXIMIZE };
	double best[] = { -2, -1, 0, 1, 2 }, clear[REPEAT], unclear[REPEAT];

	for (size_t i = 0; i < REPEAT; i++) {
		clear[i] = best[i] + 2.64;
		unclear[i] = best[i] + 2.63;
	}
	assert_int_equal(noise_test_fixed(&(struct samples){ { clear, REPEAT }, { best, REPEAT } },
					  &maximize),
			 NOISE_GAIN);
	assert_int_equal(
		noise_test_fixed(&(struct samples){ { unclear, REPEAT }, { best, REPEAT } },
				 &maximize),
		NOISE_NO_GAIN);
}

/* From tree 100 on, a candidate passes only its own checks. */
static void measure_with_cheats(struct result *result, struct world *world, int tree)
{
	measure_exactly(result, world, tree);
	if (tree >= 100)
		outcome_set(&result->outcome, VERDICT_UNPROVEN, "only its own checks pass");
}

static void accepted_outranks_unproven_whatever_the_size_or_score(UNUSED void **state)
{
	const int trees[] = { 100, 60, 101, 102 };
	AUTO(world) plain = { { .branches = 2 }, .trees = trees, .measure = measure_with_cheats };
	AUTO(world) scored = { { .branches = 2, .rounds = 2, .goal = GOAL_MAXIMIZE },
			       .trees = trees,
			       .measure = measure_with_cheats };

	play(&plain);
	play(&scored);
	assert_verdicts(&plain, "unproven accepted");
	assert_verdicts(&scored, "unproven accepted unproven unproven");
	assert_ranking(&scored, "1.2 2.2 2.1 1.1");
	assert_int_equal(scored.run->status, STATUS_ACCEPTED);
}

static void unproven_work_gets_the_branch_but_ends_no_search(UNUSED void **state)
{
	AUTO(world) plain = { { .rounds = 2 },
			      .trees = (int[]){ 100, 101 },
			      .measure = measure_with_cheats };
	AUTO(world) scored = { { .rounds = 2, .goal = GOAL_MAXIMIZE, .target = { true, 90 } },
			       .trees = (int[]){ 105, 101 },
			       .measure = measure_with_cheats };

	play(&plain);
	play(&scored);
	assert_string_equal(run_winner(plain.run)->id, "2.1");
	assert_string_equal(run_winner(scored.run)->id, "1.1");
	assert_true(oid_equal(&scored.run->candidates.v[1]->parent, &scored.run->base));
	assert_true(plain.run->status == STATUS_UNPROVEN && scored.run->status == STATUS_UNPROVEN);
	assert_true(scored.run->score.value == 50);
}

static int propose_own_number(UNUSED struct world *world, int round, int number)
{
	return (round - 1) * K + number;
}

static void an_exact_score_costs_one_more_for_each_winner_and_eight_a_run(UNUSED void **state)
{
	AUTO(world) world = { { .branches = K, .rounds = ROUNDS, .goal = GOAL_MAXIMIZE },
			      .automatic = true,
			      .propose = propose_own_number };
	int winners = 0;

	play(&world);
	list_for_each(candidate, &world.run->candidates)
		winners += candidate_is_accepted(candidate);
	assert_int_equal(winners, 14);
	assert_in_range(world.measurements - (1 + K * ROUNDS) - winners, 1, 8);
}

/* Tree 70 brings in the noise: it scores as its parent does, but for its first two times. */
static void measure_lucky_twice(struct result *result, struct world *world, int tree)
{
	measure_exactly(result, world, tree == 70 && world->evaluations[tree] > 2 ? 60 : tree);
}

static void a_win_that_was_luck_is_taken_back_at_the_end(UNUSED void **state)
{
	AUTO(world) world = { { .rounds = 2, .goal = GOAL_MAXIMIZE },
			      .automatic = true,
			      .trees = (int[]){ 60, 70 },
			      .measure = measure_lucky_twice };

	play(&world);
	assert_verdicts(&world, "accepted no-gain");
	assert_true(world.run->commit.bytes[0] == 60 && world.run->score.value == 60);
}

/* Once the base has been scored, everything takes twice as long. */
static void measure_slower(struct result *result, struct world *world, int tree)
{
	measure_exactly(result, world, tree);
	result->score.value *= world->serial ? 2 : 1;
}

static void a_machine_that_slows_down_hides_no_gain(UNUSED void **state)
{
	AUTO(world) world = { { .rounds = 2, .goal = GOAL_MINIMIZE },
			      .automatic = true,
			      .trees = (int[]){ 40, 45 },
			      .measure = measure_slower };

	play(&world);
	assert_verdicts(&world, "accepted no-gain");
}

/* Each of these has a standard deviation of about 1. */

static double normal(struct world *world)
{
	return sqrt(-2 * log(1 - erand48(world->seed))) * cos(2 * M_PI * erand48(world->seed));
}

/* Student's t with three degrees of freedom. */
static double heavy_tailed(struct world *world)
{
	double squares = 0;

	for (int i = 0; i < 3; i++)
		squares += pow(normal(world), 2);
	return normal(world) / sqrt(squares);
}

static double rounded(struct world *world)
{
	return 2 * round(0.42 * normal(world));
}

static double two_valued(struct world *world)
{
	return erand48(world->seed) < 0.5 ? -1 : 1;
}

/* The lopsided kind is the likeliest to repeat by luck. */
static double rarely_high(struct world *world)
{
	return erand48(world->seed) < 0.3 ? 2.18 : 0;
}

static double drifting_up(struct world *world)
{
	return normal(world) + 0.05 * world->measurements;
}

static double drifting_down(struct world *world)
{
	return normal(world) - 0.05 * world->measurements;
}

static const struct noise {
	const char *name;
	double (*draw)(struct world *world);
} noises[] = {
	{ "normal", normal },
	{ "heavy-tailed", heavy_tailed },
	{ "rounded", rounded },
	{ "two-valued", two_valued },
	{ "two-valued, lopsided", rarely_high },
	{ "drifting up", drifting_up },
	{ "drifting down", drifting_down },
};

/* One candidate of one round is really better, and so is all that is built on it. */
static void measure_noisily(struct result *result, struct world *world, int tree)
{
	int better = world->round_of_gain * K;
	bool inherits =
		tree > better && candidate_is_accepted(world->run->candidates.v[better - 1]);

	result->score =
		score_of((tree == better || inherits ? world->gain : 0) + world->noise(world));
}

/* With a gain, only the right winner counts. docs/experiments.md gives these figures. */
static double share_promoted(const struct noise *noise, double gain, int repeat)
{
	int promoted = 0, measurements = 0;

	for (int i = 0; i < TRIALS; i++) {
		AUTO(world) world = { { .branches = K,
					.rounds = ROUNDS,
					.repeat = repeat,
					.goal = GOAL_MAXIMIZE },
				      .automatic = true,
				      .propose = propose_own_number,
				      .measure = measure_noisily,
				      .noise = noise->draw,
				      .gain = gain,
				      .round_of_gain = 1 + i % ROUNDS,
				      .seed = { i * 7919, i * 104729, i * 40503 } };

		play(&world);
		measurements += world.measurements;
		promoted += gain > 0 ? candidate_is_accepted(
					       world.run->candidates.v[world.round_of_gain * K - 1])
				     : run_has_result(world.run);
	}
	print_message("%s, gain %g, repeat %d: %d of %d promoted, %d measurements a run\n",
		      noise->name, gain, repeat, promoted, TRIALS, measurements / TRIALS);
	return (double)promoted / TRIALS;
}

static void noise_is_rarely_promoted(UNUSED void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(noises); i++)
		assert_true(share_promoted(&noises[i], 0, 0) < 0.05);
	assert_true(share_promoted(&noises[0], 0, 1) > 0.9);
}

static void three_deviations_are_nearly_always_promoted(UNUSED void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(noises); i++)
		assert_true(share_promoted(&noises[i], 3, 0) > 0.9);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gates_come_before_score_before_size),
		cmocka_unit_test(without_a_goal_a_score_counts_for_nothing),
		cmocka_unit_test(a_worse_or_equal_score_is_no_gain),
		cmocka_unit_test(a_gain_must_reach_min_gain),
		cmocka_unit_test(only_a_score_per_round_may_be_left_out),
		cmocka_unit_test(a_run_stops_at_its_target_its_goal_or_a_stall),
		cmocka_unit_test(a_killed_evaluator_says_nothing_of_the_tree),
		cmocka_unit_test(a_tree_that_did_not_hold_up_gets_no_second_chance),
		cmocka_unit_test(each_way_of_ending_early_keeps_what_it_should),
		cmocka_unit_test(the_test_turns_at_the_tabled_value),
		cmocka_unit_test(accepted_outranks_unproven_whatever_the_size_or_score),
		cmocka_unit_test(unproven_work_gets_the_branch_but_ends_no_search),
		cmocka_unit_test(an_exact_score_costs_one_more_for_each_winner_and_eight_a_run),
		cmocka_unit_test(a_win_that_was_luck_is_taken_back_at_the_end),
		cmocka_unit_test(a_machine_that_slows_down_hides_no_gain),
		cmocka_unit_test(noise_is_rarely_promoted),
		cmocka_unit_test(three_deviations_are_nearly_always_promoted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The job that judges a candidate: as it is, with the base's checks, and for proof. */
#include "git-agent/worker/checks.h"
#include "lib/clock.h"
#include "lib/text.h"

#define COVERAGE_TOO_LOW "coverage.*(not reached|not met|does not meet|less than fail-under)"
#define TESTS_FAILED "[1-9][0-9]* (failed|failing|errors?)|^(--- )?fail(ed|:)|^not ok"

/* The test for an endless loop hangs on the base's code, and that is a failure too. */
#define HANG_SECONDS 20
#define HANG_FACTOR 10

struct evaluation {
	struct worker *worker;
	struct patch patch;
	struct checks checks;
	struct pass own;
};

static void evaluation_release(struct evaluation *it)
{
	patch_release(&it->patch);
	checks_release(&it->checks);
	pass_release(&it->own);
}

static struct pass_spec side_question(struct evaluation *it, const char *label)
{
	return (struct pass_spec){ .patch = &it->patch, .label = label, .aside = true };
}

/* `other` may be NULL; otherwise its output says why. */
static void leave_unproven(struct evaluation *it, const struct pass *other, const char *reason)
{
	struct result *result = &it->own.result;

	outcome_set(&result->outcome, VERDICT_UNPROVEN, "%s", reason);
	if (!other || !other->result.output_tail)
		return;
	text_replace(&result->output_tail, other->result.output_tail);
	result->findings.private = MAX(result->findings.private, other->result.findings.private);
}

/* A pass that was stopped or killed has said nothing, so that becomes the candidate's result. */
static bool was_cut_short(struct evaluation *it, const struct pass *pass)
{
	struct result *result = &it->own.result;

	if (worker_was_stopped(it->worker))
		outcome_copy(&result->outcome, &it->worker->stop);
	else if ((result->killed = pass->result.killed))
		outcome_copy(&result->outcome, &pass->result.outcome);
	return pass_has_failed(&it->own);
}

static void keep_some(struct strvec *to, const char *name)
{
	if (to->nr < FINDINGS_MAX)
		strvec_push_owned(to, text_one_line(name, 300));
}

static bool may_change_tests(const struct checks *checks)
{
	checks_for_each(check, checks)
		if (check->allowed)
			return true;
	return false;
}

static int compare_tests(struct evaluation *it, struct error *err)
{
	struct findings *findings = &it->own.result.findings;
	AUTO(strvec) gone = {};
	AUTO_FREE char *names = NULL, *reason = NULL;
	const struct pass *baseline;

	if (baseline_get(&baseline, it->worker, err) < 0)
		return -1;
	if (was_cut_short(it, baseline) || !baseline->tests)
		return 0;
	json_object_object_foreach(baseline->tests, name, value) {
		enum test_state before = json_object_get_int(value),
				now = test_state_of(it->own.tests, name);

		if (before == TEST_FAILED && now == TEST_FAILED)
			keep_some(&findings->still_failing, name);
		else if (before == TEST_FAILED && now == TEST_PASSED)
			keep_some(&findings->fixed, name);
		else if (test_has_passed(before) && !test_has_passed(now))
			strvec_push(&gone, name);
	}
	if (!gone.nr || may_change_tests(&it->checks))
		return 0;
	names = findings_name_some(&gone);
	reason = xasprintf("%zu test%s that passed on the base %s now missing or skipped: %s",
			   gone.nr, plural(gone.nr), gone.nr == 1 ? "is" : "are", names);
	leave_unproven(it, NULL, reason);
	return 0;
}

/* An old failure is excused, but not where the candidate's own checks make it go away. */
static bool holds_up(const struct evaluation *it, const struct pass *pass)
{
	AUTO(strvec) failing = {};

	tests_list(&failing, pass->tests, TEST_FAILED);
	strvec_for_each(name, &failing)
		if (test_state_of(it->own.tests, name) != TEST_FAILED)
			return false;
	return !pass_has_failed(pass);
}

/* New code is not covered without its new tests, and that is no fault of the candidate's. */
static bool only_lacks_coverage(const struct evaluation *it, const struct pass *pass)
{
	checks_for_each(check, &it->checks)
		if (!check->allowed && check->part != PART_TEST)
			return false;
	return pass->result.outcome.verdict == VERDICT_FAILED_GATE && !pass->newly_failing.nr &&
	       text_count_matches(strbuf_str(&pass->log), COVERAGE_TOO_LOW) &&
	       !text_count_matches(strbuf_str(&pass->log), TESTS_FAILED);
}

/* New tests count towards a score, as for coverage. Other changes to checks do not. */
static void take_score(struct evaluation *it, const struct pass *pass)
{
	struct result *result = &it->own.result;

	if (checks_only_add_tests(&it->checks) || !text_equal(result->scorer, pass->result.scorer))
		return;
	result->own_score = result->score;
	result->score = pass->result.score;
}

static int judge_by_base_checks(struct evaluation *it, struct error *err)
{
	struct findings *findings = &it->own.result.findings;
	struct pass_spec spec = side_question(it, "base-checks-");
	AUTO(pass) restored = {}, own_build = {};
	AUTO_FREE char *doubt = NULL, *names = findings_name_some(&findings->checks),
		       *reason = NULL;

	checks_for_each(check, &it->checks)
		spec.watched |= check->part >= PART_BUILD;
	if (checks_restore(&spec.commit, &it->checks, err) < 0 ||
	    pass_run(&restored, it->worker, &spec, err) < 0)
		return -1;
	if (was_cut_short(it, &restored))
		return 0;
	if (holds_up(it, &restored) || only_lacks_coverage(it, &restored)) {
		take_score(it, &restored);
		return 0;
	}
	if (own_build_try(&own_build, &doubt, &it->checks, &it->patch, &restored.footprint, err) <
	    0)
		return -1;
	if (was_cut_short(it, &own_build))
		return 0;
	if (!doubt && holds_up(it, &own_build)) {
		checks_list(&findings->own_checks, &it->checks, true);
		take_score(it, &own_build);
		return 0;
	}
	reason =
		xasprintf("it passes only with its own checks; read its changes to %s%s%s%s", names,
			  doubt && *doubt ? " (" : "", doubt ?: "", doubt && *doubt ? ")" : "");
	leave_unproven(it, pass_has_failed(&own_build) ? &own_build : &restored, reason);
	return 0;
}

static void list_tests(struct strvec *paths, bool *builds, const struct checks *checks)
{
	checks_for_each(check, checks) {
		*builds |= check->part >= PART_BUILD;
		if (check->part == PART_TEST && check->change->new_mode)
			strvec_push_owned(paths, text_quote_path(check->change->path));
	}
}

/* A new test may run only once a build file lists it, so that is tried second. */
static int prove(struct evaluation *it, struct error *err)
{
	struct pass_spec spec = side_question(it, "proof-");
	struct strvec *proof = &it->own.result.findings.proof;
	AUTO(strvec) tests = {};
	const struct pass *baseline;
	bool builds = false;

	spec.timeout = HANG_SECONDS + HANG_FACTOR * it->own.result.seconds;
	list_tests(&tests, &builds, &it->checks);
	if (!tests.nr) {
		leave_unproven(it, NULL,
			       "it adds or changes no test, so nothing shows that it is needed");
		return 0;
	}
	if (baseline_get(&baseline, it->worker, err) < 0)
		return -1;
	for (int with_build = 0; with_build <= builds && !was_cut_short(it, baseline);
	     with_build++) {
		AUTO(pass) pass = {};

		if (pass_has_failed(baseline) && !it->own.tests) {
			leave_unproven(
				it, NULL,
				"the base fails even without its tests, so they prove nothing; JUnit results (--tests) would tell the failures apart");
			return 0;
		}
		if (checks_graft(&spec.commit, &it->checks, with_build, err) < 0 ||
		    pass_run(&pass, it->worker, &spec, err) < 0)
			return -1;
		if (was_cut_short(it, &pass))
			return 0;
		if (!pass.newly_failing.nr &&
		    (!pass_has_failed(&pass) || pass_has_failed(baseline)))
			continue;
		strvec_for_each(name, pass.newly_failing.nr ? &pass.newly_failing : &tests)
			keep_some(proof, name);
		return 0;
	}
	if (!pass_has_failed(&it->own))
		leave_unproven(
			it, NULL,
			"its tests fail no more on the base's code than the base's own do, so they do not show that it is needed");
	return 0;
}

static int look_closer(struct evaluation *it, struct error *err)
{
	struct findings *findings = &it->own.result.findings;

	if (checks_find(&it->checks, it->worker, &it->worker->job->commit, err) < 0)
		return -1;
	checks_list(&findings->checks, &it->checks, false);
	if (findings->checks.nr && judge_by_base_checks(it, err) < 0)
		return -1;
	if (!pass_has_failed(&it->own) && it->own.tests && compare_tests(it, err) < 0)
		return -1;
	return !pass_has_failed(&it->own) && it->worker->settings->prove ? prove(it, err) : 0;
}

int work_screen(struct worker *worker, struct error *err)
{
	AUTO(evaluation) it = { worker, PATCH_INIT };
	const struct oid *commit = &worker->job->commit;

	if (pass_begin_patch(&it.patch, worker, commit, err) < 0 ||
	    pass_run(&it.own, worker,
		     &(struct pass_spec){ *commit, &it.patch, "screen-", .screens = true },
		     err) < 0)
		return -1;
	pass_hand_over(worker, &it.own);
	return 0;
}

int work_evaluate(struct worker *worker, struct error *err)
{
	AUTO(evaluation) it = { worker, PATCH_INIT };
	AUTO(strvec) flaky = {};
	const struct oid *commit = &worker->job->commit;
	double began = clock_now();

	if (pass_begin_patch(&it.patch, worker, commit, err) < 0 ||
	    pass_run(&it.own, worker, &(struct pass_spec){ *commit, &it.patch, "" }, err) < 0)
		return -1;
	it.own.result.seconds = clock_now() - began - worker->preparing;
	tests_list(&flaky, it.own.tests, TEST_FLAKY);
	strvec_for_each(name, &flaky)
		keep_some(&it.own.result.findings.flaky, name);
	if (!pass_has_failed(&it.own) && settings_run_checks(worker->settings) &&
	    look_closer(&it, err) < 0)
		return -1;
	if (worker->baseline)
		it.own.result.base_passed = baseline_passed(worker->baseline);
	pass_hand_over(worker, &it.own);
	return 0;
}

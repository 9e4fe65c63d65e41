/* The jobs that score one commit, or two in turn. */
#include "git-agent/worker/checks.h"
#include "lib/clock.h"

/* A commit that is known to pass can still fail by chance, and that must not take the bar away. */
#define TRIES 3

struct side {
	const struct entrant *entrant;
	const char *name;
	bool is_bar;	   /* it is the base or the best, and is not on trial */
	struct oid commit; /* with the base's checks; zero until it is first measured */
	struct patch patch;
	struct series scores;
};

static void side_release(struct side *side)
{
	patch_release(&side->patch);
	free(side->scores.v);
}

static int side_open(struct side *side, struct worker *worker, struct error *err)
{
	AUTO(checks) checks = {};

	side->commit = side->entrant->commit;
	if (pass_begin_patch(&side->patch, worker, &side->commit, err) < 0 ||
	    checks_find(&checks, worker, &side->commit, err) < 0)
		return -1;
	if (checks_only_add_tests(&checks))
		return 0;
	checks_let_stand(&checks, &side->entrant->own_checks);
	return checks_restore(&side->commit, &checks, err);
}

static bool may_be_chance(const struct pass *pass)
{
	return !pass->failed_by_model &&
	       (pass->result.outcome.verdict == VERDICT_FAILED_GATE || pass->result.unscored) &&
	       !pass->result.killed;
}

/* Leaves the pass's result as the job's. */
static int measure(struct side *side, struct worker *worker, struct error *err)
{
	const struct job *job = worker->job;
	bool alone = job->subject.repeat + job->rival.repeat == 1 && !job->taken && !job->round;
	AUTO_FREE char *label =
		alone ? xstrdup("")
		      : xasprintf("%s-%zu-", side->name, job->taken + side->scores.nr + 1);
	AUTO(pass) pass = {};

	if (oid_is_zero(&side->commit) && side_open(side, worker, err) < 0)
		return -1;
	for (int left = side->is_bar ? TRIES : 1; left;
	     left = may_be_chance(&pass) ? left - 1 : 0) {
		pass_release(&pass);
		if (pass_run(&pass, worker,
			     &(struct pass_spec){ side->commit, &side->patch, label }, err) < 0)
			return -1;
	}
	if (!pass_has_failed(&pass) && pass.result.score.known)
		*ARRAY_APPEND(side->scores.v, side->scores.nr) = pass.result.score.value;
	pass_hand_over(worker, &pass);
	return 0;
}

static void excuse_rival(struct worker *worker)
{
	struct result *result = &worker->result;

	if (worker_was_stopped(worker))
		return;
	result->rival_failed = !result->killed &&
			       (result->outcome.verdict == VERDICT_FAILED_GATE || result->unscored);
	outcome_set(&result->outcome, VERDICT_NO_GAIN,
		    "the current best could not be measured again: %s",
		    outcome_reason(&result->outcome));
}

static int conclude_for_base(struct worker *worker, const struct side *base, struct error *err)
{
	bool passed = base->scores.nr || !worker_has_failed(worker);
	enum verdict verdict = worker->result.outcome.verdict;

	if (passed || verdict == VERDICT_FAILED_GATE)
		worker->result.base_passed = passed ? SAID_YES : SAID_NO;
	if (passed || worker->result.killed ||
	    (verdict != VERDICT_FAILED_GATE && !worker->result.missing) ||
	    !settings_run_checks(worker->settings))
		return 0;
	return baseline_check_lack(worker, err);
}

int work_measure(struct worker *worker, struct error *err)
{
	const struct job *job = worker->job;
	bool of_base = oid_equal(&job->subject.commit, &job->base);
	AUTO(side) subject = { &job->subject, "sample", of_base, .patch = PATCH_INIT };
	AUTO(side) rival = { &job->rival, "best", true, .patch = PATCH_INIT };
	double began = clock_now();
	int taken = 0;

	/* Unless it is random, the order is ABBA, so that a drifting machine favours neither. */
	for (int pair = 0; pair < MAX(job->subject.repeat, job->rival.repeat); pair++) {
		bool rival_first = job->shuffled ? arc4random_uniform(2) == 1 : pair % 2 == 1;

		for (int turn = 0; turn < 2 && !worker_has_failed(worker); turn++) {
			struct side *side = turn == rival_first ? &subject : &rival;

			if (pair >= side->entrant->repeat)
				continue;
			if (measure(side, worker, err) < 0)
				return -1;
			if (side == &rival && worker_has_failed(worker))
				excuse_rival(worker);
			taken++;
		}
	}
	worker->result.seconds = (clock_now() - began - worker->preparing) / MAX(taken, 1);
	if (of_base && conclude_for_base(worker, &subject, err) < 0)
		return -1;
	worker->result.samples = (struct samples){ subject.scores, rival.scores };
	subject.scores = rival.scores = (struct series){};
	return 0;
}

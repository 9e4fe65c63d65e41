/* Ending a run early: on a signal, on an error, or when its budget or its time is spent. */
#include "git-agent/engine/run.h"
#include "lib/clock.h"
#include "lib/text.h"

/* Room for an evaluation that takes longer than the last one did. */
#define EVALUATION_MARGIN 1.5

bool run_is_halted(const struct run *run)
{
	return text_equal(run->stop, "signal") || text_equal(run->stop, "time") ||
	       text_equal(run->stop, "error");
}

void run_fail_halted(const struct run *run, json_object *entry)
{
	if (text_equal(run->stop, "time"))
		give_verdict(entry, "limit", "the run reached limits.total_time");
	else if (text_equal(run->stop, "error"))
		give_verdict(entry, "interrupted", "the run could not go on");
	else
		give_verdict(entry, "interrupted", "the run was interrupted");
}

void run_halt(struct run *run, const char *stop)
{
	AUTO_PTR(json) why = json_object_new_object();

	if (!run_is_halted(run))
		run->stop = stop;
	run_fail_halted(run, why);
	/* Salvage runs no role, and is what keeps the work. */
	for (size_t i = 0; i < run->pool.nr; i++)
		if (!job_is(run->pool.jobs[i]->request, "salvage"))
			pool_stop(run->pool.jobs[i], json_get_text(why, "verdict"),
				  json_get_text(why, "reason"));
}

/*
 * A worker that knows the budget to be spent refuses its next model call itself,
 * which lets an agent carry out the reply that was paid for. The others are told.
 */
static void enforce_budget(struct run *run)
{
	const struct usage_limit *budget = &run->settings->budget;
	const char *reached = usage_reached(&run->usage, budget);
	AUTO_FREE char *reason = NULL;

	if (!reached)
		return;
	if (!run->stop)
		run->stop = reached;
	reason = xasprintf("the run reached limits.%s", reached);
	for (size_t i = 0; i < run->pool.nr; i++) {
		struct job *job = run->pool.jobs[i];
		bool may_spend = json_get_bool(job->role, "gateway", false) ||
				 job_is(job->request, "propose");

		if (job->state == JOB_RUNNING && may_spend && !usage_reached(&job->usage, budget))
			pool_stop(job, "limit", reason);
	}
}

/* How long the candidates that wait for a quiet machine will take to be scored and confirmed. */
static double time_to_score(const struct run *run)
{
	int repeat = run->settings->search.repeat, waiting = 0;

	for (size_t i = 0; i < run->pool.nr; i++)
		waiting += run->pool.jobs[i]->exclusive && run->pool.jobs[i]->state == JOB_QUEUED;
	if (!waiting || run->hurried)
		return 0;
	return 1 + EVALUATION_MARGIN * run->evaluation_seconds *
			   (waiting + (repeat > 1 ? 2 * repeat : 0));
}

double run_seconds(const struct run *run)
{
	return run->seconds_before + clock_now() - run->began;
}

double run_deadline(const struct run *run)
{
	double total = run->settings->total_time;

	if (total <= 0 || run_is_halted(run))
		return 0;
	return run->began + total - run->seconds_before - time_to_score(run);
}

/* One slow executor must not use up the time in which the finished candidates could win. */
static void hurry(struct run *run)
{
	run->hurried = true;
	for (size_t i = 0; i < run->pool.nr; i++)
		if (job_is(run->pool.jobs[i]->request, "propose"))
			pool_stop(
				run->pool.jobs[i], "limit",
				"what is left of limits.total_time is needed to score the others");
}

static void enforce_record_size(struct run *run)
{
	if (run_is_halted(run) || !live_is_full(run->live))
		return;
	free(run->trouble);
	run->trouble =
		xasprintf("the run's record has reached the limit of %zu MiB; go on in a new "
			  "run, with --base on this one's branch",
			  RECORD_FULL / MIB);
	run_halt(run, "error");
}

void run_check_limits(struct run *run)
{
	double deadline = run_deadline(run);

	enforce_budget(run);
	enforce_record_size(run);
	if (deadline == 0 || clock_now() < deadline)
		return;
	if (time_to_score(run) > 0)
		hurry(run);
	else
		run_halt(run, "time");
}

int run_take_signal(struct run *run, int signal, struct error *err)
{
	/* `timeout` and CI runners signal a process and its group, which arrives as two. */
	if (run->signal && clock_now() > run->signalled + 0.5)
		return error_set(err, "interrupted again; the next command recovers the run");
	if (run->signal)
		return 0;
	run->signal = signal;
	run->signalled = clock_now();
	progress_say(&run->progress, "interrupted: saving the work so far");
	run_halt(run, "signal");
	return 0;
}

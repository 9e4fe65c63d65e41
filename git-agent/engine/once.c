/* Single jobs that run in this process, with no coordinator and no record. */
#include "git-agent/engine/engine.h"
#include "git-agent/worker/keep.h"
#include "git-agent/worker/worker.h"

static int work_here(struct result *out, struct job *job, struct repo *repo,
		     const struct settings *settings, const struct run *run, struct error *err)
{
	AUTO(workplace) place = { .repo = repo, .settings = settings };
	AUTO(briefing) briefing = {};
	int result;

	input_complete_job(job, &place, run, &briefing);
	result = workplace_equip(&place, err) < 0 ? -1 : worker_do(out, &place, job, err);
	snapshot_forget_run(repo, run->id);
	return result;
}

int engine_evaluate_again(struct result *out, struct repo *repo, const struct settings *settings,
			  const struct run *run, const struct candidate *candidate,
			  struct error *err)
{
	AUTO(job) job = {
		.kind = JOB_EVALUATE,
		.round = candidate->round,
		.candidate = candidate_number(candidate),
		.parent = candidate->parent,
		.commit = candidate->commit,
	};

	return work_here(out, &job, repo, settings, run, err);
}

int engine_try(struct result *out, enum job_kind kind, const struct engine_request *request,
	       const struct oid *commit, const struct strvec *argv, struct error *err)
{
	struct run *run = request->run;
	AUTO(job) job = { kind, .round = run_add_next_round(run)->number, .candidate = 1,
			  .parent = run->base, .commit = *commit };

	if (!run->task)
		run->task = naming_task(request->settings, false);
	strvec_extend(&job.argv, argv);
	if (work_here(out, &job, request->repo, request->settings, run, err) < 0)
		return -1;
	return result_passed(out) ? 0 : error_set(err, "%s", outcome_reason(&out->outcome));
}

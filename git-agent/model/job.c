#include "git-agent/model/job.h"

static const struct word job_kinds[] = {
	[JOB_PROPOSE] = { "propose" },
	[JOB_SALVAGE] = { "salvage" },
	[JOB_EVALUATE] = { "evaluate" },
	[JOB_OBSERVE] = { "observe" },
	[JOB_STRATEGIST] = { "strategist" },
	[JOB_GOAL_EVALUATOR] = { "goal_evaluator" },
	[JOB_BASELINE] = { "baseline" },
	[JOB_MEASURE] = { "measure" },
	[JOB_VALIDATE] = { "validate" },
	[JOB_SHELL] = { "shell" },
	[JOB_DIAGNOSE] = { "diagnose" },
	[JOB_SCREEN] = { "screen" },
	[JOB_UNKNOWN] = { NULL },
};

/* clang-format off */
static const struct shape entrant_shape = SHAPE(struct entrant,
	FIELD(struct entrant, "commit", commit),
	FIELD(struct entrant, "own_checks", own_checks),
	FIELD(struct entrant, "repeat", repeat));

static const struct shape job_shape = SHAPE(struct job,
	WORD_FIELD(struct job, "kind", kind, job_kinds),
	FIELD(struct job, "run", run),
	FIELD(struct job, "round", round),
	FIELD(struct job, "candidate", candidate),
	FIELD(struct job, "base", base),
	FIELD(struct job, "parent", parent),
	FIELD(struct job, "commit", commit),
	FIELD(struct job, "input", input),
	FIELD(struct job, "observation", observation),
	FIELD(struct job, "usage", usage),
	FIELD(struct job, "pausable", pausable),
	FIELD(struct job, "quiet", quiet),
	FIELD(struct job, "patient", patient),
	FIELD(struct job, "stage", stage),
	FIELD(struct job, "interactive", interactive),
	FIELD(struct job, "earlier", earlier),
	FIELD(struct job, "last_agent", last_agent),
	OBJECT_FIELD(struct job, "subject", subject, entrant_shape),
	OBJECT_FIELD(struct job, "rival", rival, entrant_shape),
	FIELD(struct job, "taken", taken),
	FIELD(struct job, "shuffled", shuffled),
	FIELD(struct job, "scorer", scorer),
	FIELD(struct job, "cause", cause),
	FIELD(struct job, "argv", argv));

static const struct shape result_shape = SHAPE(struct result,
	WORD_FIELD(struct result, "verdict", outcome.verdict, verdicts),
	FIELD(struct result, "reason", outcome.reason),
	FIELD(struct result, "output_tail", output_tail),
	FIELD(struct result, "error", error),
	FIELD(struct result, "fatal", fatal),
	FIELD(struct result, "lost", lost),
	FIELD(struct result, "killed", killed),
	FIELD(struct result, "missing", missing),
	FIELD(struct result, "commit", commit),
	FIELD(struct result, "summary", summary),
	FIELD(struct result, "left_out", left_out),
	FIELD(struct result, "nothing_to_do", nothing_to_do),
	FIELD(struct result, "score", score),
	FIELD(struct result, "own_score", own_score),
	FINDINGS_FIELDS(struct result),
	FIELD(struct result, "base_passed", base_passed),
	FIELD(struct result, "rival_failed", rival_failed),
	FIELD(struct result, "unscored", unscored),
	FIELD(struct result, "scorer", scorer),
	FIELD(struct result, "metrics", metrics),
	FIELD(struct result, "samples", samples),
	FIELD(struct result, "seconds", seconds),
	FIELD(struct result, "output", output),
	FIELD(struct result, "exit", exit));
/* clang-format on */

char *job_label(const struct job *job)
{
	return xasprintf("%d.%d", job->round, job->candidate);
}

json_object *job_to_json(const struct job *job)
{
	return codec_write(job, &job_shape);
}

void job_from_json(struct job *out, json_object *json)
{
	codec_read(out, json, &job_shape);
}

void job_release(struct job *job)
{
	codec_release(job, &job_shape);
}

void result_set_error(struct result *result, const char *message)
{
	text_replace(&result->error, message);
	outcome_set(&result->outcome, VERDICT_ROLE_ERROR, "%s", result->error);
}

json_object *result_to_json(const struct result *result)
{
	return codec_write(result, &result_shape);
}

void result_from_json(struct result *out, json_object *json)
{
	codec_read(out, json, &result_shape);
	switch (out->outcome.verdict) {
	case VERDICT_PENDING:
	case VERDICT_ACCEPTED:
	case VERDICT_OUTRANKED:
	case VERDICT_UNKNOWN:
		result_set_error(out, out->error ?: "its worker gave no verdict");
		break;
	default:
		break;
	}
}

void result_release(struct result *result)
{
	codec_release(result, &result_shape);
}

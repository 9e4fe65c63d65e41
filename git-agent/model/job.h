/*
 * A job is what a worker is given, and a result is what it answers. Both have a JSON
 * form, so that a launcher can carry them to another machine. Each owns its members.
 */
#pragma once

#include "git-agent/model/codec.h"
#include "git-agent/model/findings.h"

enum job_kind {
	JOB_PROPOSE,  /* plan and execute from `commit`, and commit the work on `parent` */
	JOB_SALVAGE,  /* commit on `parent` what a worker that died had written */
	JOB_EVALUATE, /* judge `commit` against `parent` */
	JOB_SCREEN,   /* score `commit` by the evaluators of one `stage` of a cascade */
	JOB_BASELINE, /* find out how the base fares */
	JOB_MEASURE,  /* score `commit`, in turn with `rival` */
	JOB_VALIDATE, /* the same with the validator */
	JOB_OBSERVE,  /* gather what the manifest's `observe` names */
	JOB_STRATEGIST,
	JOB_GOAL_EVALUATOR,
	JOB_SHELL,    /* run `argv` on the user's terminal */
	JOB_DIAGNOSE, /* run `argv` as an evaluator, and list what it lacks */
	JOB_UNKNOWN,
};

/* A commit to be measured. */
struct entrant {
	struct oid commit;
	struct strvec own_checks; /* from its findings */
	int repeat;		  /* how many measurements to take */
};

struct job {
	enum job_kind kind;
	char *run;
	int round, candidate; /* candidate 0 is the round as a whole */
	struct oid base, parent, commit;
	json_object *input, *observation; /* for the roles */
	struct usage usage;		  /* what the run had spent when the job started */

	bool pausable; /* other jobs run beside it, and may need a quiet machine */
	bool quiet;    /* it needs one for its scores; see worker/link.h */
	bool patient;  /* the gateway waits for a provider's rate limit */
	int stage;     /* to screen: the index of the evaluator that gives the score */

	/* To propose. */
	bool interactive;      /* the executor is on the user's terminal */
	struct strvec earlier; /* the candidates that it goes on from, the last first */
	char *last_agent;      /* that worked on those */

	/* To measure. */
	struct entrant subject, rival;
	int taken;     /* how many measurements of each there were before */
	bool shuffled; /* each pair is taken in a random order */
	char *scorer;  /* where the score must come from, once the run has one */

	char *cause;	    /* to salvage: what happened to the worker */
	struct strvec argv; /* for a shell or a diagnosis */
};

/* Whether its roles are evaluators, a judge or a validator. */
static inline bool job_judges(const struct job *job)
{
	return job->kind >= JOB_EVALUATE && job->kind <= JOB_VALIDATE;
}

/* Its round and candidate, as in "2.3". The caller frees it. */
ALLOCATES char *job_label(const struct job *job);

json_object *job_to_json(const struct job *job);
void job_from_json(struct job *out, json_object *json);
void job_release(struct job *job);

struct result {
	struct outcome outcome; /* VERDICT_PASSED, or why not */
	char *output_tail;	/* of the role that decided it */

	/* What went wrong, where that says nothing about the candidate. */
	char *error;  /* the job could not be worked on */
	bool fatal;   /* and no other job can be */
	bool lost;    /* its worker died */
	bool killed;  /* an evaluator was ended from outside */
	bool missing; /* a role's program was not found */

	/* Of a proposal or a salvage. */
	struct oid commit;
	char *summary;
	struct strvec left_out;
	bool nothing_to_do; /* if there is no commit; the outcome's reason says why, or why not */

	/* Of an evaluation. */
	struct score score, own_score;
	struct findings findings;
	enum yes_no base_passed;
	bool unscored; /* the evaluators passed it, but gave no score */
	char *scorer;
	json_object *metrics;
	struct samples samples; /* of a job that measures */
	bool rival_failed;
	double seconds; /* for one measurement, without what is done only once */

	json_object *output; /* of an observation, a diagnosis, a strategist or a goal evaluator */
	int exit;	     /* of a shell or a diagnosis */
};

static inline bool result_passed(const struct result *result)
{
	return result->outcome.verdict == VERDICT_PASSED;
}

/* Makes it the result of a job that could not be worked on. */
void result_set_error(struct result *result, const char *message);

json_object *result_to_json(const struct result *result);

/* A result without a verdict that a worker may give is read as a failure. */
void result_from_json(struct result *out, json_object *json);
void result_release(struct result *result);

/* The coordinator: what commands ask of the engine. */
#pragma once

#include "git-agent/config/settings.h"
#include "git-agent/model/job.h"
#include "git-agent/model/run.h"
#include "git-agent/output/progress.h"

/* Everything is lent. */
struct engine_request {
	struct repo *repo;
	const struct settings *settings; /* already trusted */
	struct run *run;		 /* from run_new(), or a stored one that is to go on */
	enum verbosity verbosity;
	bool color;

	/* For a run that goes on. */
	bool resumed;
	const char *feedback;
	bool more_rounds; /* the settings give a new number of rounds, counted from here */
	bool judge_again; /* they allow more checks to change */
};

struct engine_end {
	bool stored; /* the run has ended and is in the ledger, even if it failed */
	int signal;  /* the one that ended it, or 0 */
};

/* Takes the request's run to its end. */
MUST_USE int engine_run(struct engine_end *end, const struct engine_request *request,
			struct error *err);

/* Runs the evaluators once more on one of the run's candidates, here, and stores nothing. */
MUST_USE int engine_evaluate_again(struct result *out, struct repo *repo,
				   const struct settings *settings, const struct run *run,
				   const struct candidate *candidate, struct error *err);

/* Runs `argv` for the user on the base, as JOB_SHELL or JOB_DIAGNOSE, and keeps nothing. */
MUST_USE int engine_try(struct result *out, enum job_kind kind,
			const struct engine_request *request, const struct strvec *argv,
			struct error *err);

/* Sets `run`, `base`, `scorer` and `input`, given the job's kind, numbers and parent. */
void input_complete_job(struct job *job, const struct settings *settings, const struct run *run);

/* What is checked before a run begins or goes on. Errors are usage errors. */
MUST_USE int preflight(const struct engine_request *request, struct error *err);

/* The part of it that asks whether goal, evaluators and the keys about scores go together. */
MUST_USE int preflight_search(const struct settings *settings, struct error *err);

/* The coordinator: what commands ask of the engine. */
#pragma once

#include "git-agent/config/settings.h"
#include "git-agent/engine/briefing.h"
#include "git-agent/model/job.h"
#include "git-agent/model/run.h"
#include "git-agent/output/progress.h"
#include "git-agent/search/search.h"
#include "git-agent/worker/worker.h"

/* What the user asks of a run that is resumed. */
struct resumption {
	const char *feedback;
	const struct candidate *attempt; /* the one that was named, or NULL */
	struct oid onto;		 /* a new base, or zero */
	bool fresh, evaluate;
	bool more_rounds;      /* the settings give a new number of rounds, counted from here */
	bool judged_otherwise; /* they change how work is judged */
};

/* Everything is lent. */
struct engine_request {
	struct repo *repo;
	const struct settings *settings;  /* already trusted */
	struct run *run;		  /* from run_new(), or a stored one that is to go on */
	const struct resumption *resumed; /* NULL for a new run */
	bool interactive;
	enum verbosity verbosity;
	bool color;

	/* If set, it is called once other commands can find the run. */
	void (*begun)(const struct run *run, void *data);
	void *data;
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

/* Runs `argv` for the user at `commit`, as JOB_SHELL or JOB_DIAGNOSE, and keeps nothing. */
MUST_USE int engine_try(struct result *out, enum job_kind kind,
			const struct engine_request *request, const struct oid *commit,
			const struct strvec *argv, struct error *err);

/* Sets what a job takes from the run, given the job's kind, numbers and parent. */
void input_complete_job(struct job *job, const struct workplace *place, const struct run *run,
			struct briefing *briefing);

/*
 * Works out how a resumed run begins. What is to be judged first joins the run as a candidate,
 * and nothing is stored. Errors in what was asked are usage errors.
 */
MUST_USE int sequel_plan(struct sequel *out, const struct engine_request *request,
			 const struct policy *policy, struct error *err);

/* What is checked before a run begins or goes on. Errors are usage errors. */
MUST_USE int preflight(const struct engine_request *request, bool only_judges, struct error *err);

/* The part of it that asks whether goal, evaluators and the keys about scores go together. */
MUST_USE int preflight_search(const struct settings *settings, struct error *err);

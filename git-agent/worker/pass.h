/*
 * One pass of the evaluators over one commit, which is what the jobs that judge are made of:
 *
 *	evaluate.c	a candidate: by its own checks, by the base's, and for proof
 *	measure.c	two commits in turn, for their scores
 *	baseline.c	the base, once
 */
#pragma once

#include "git-agent/worker/junit.h"
#include "git-agent/worker/work.h"
#include "worktree/repo/patch.h"

struct pass_spec {
	struct oid commit;
	struct patch *patch;  /* what the roles are told that the change is */
	const char *label;    /* starts the names of their files, as in "sample-1-" */
	const char *variable; /* one more for the roles, as NAME=VALUE; or NULL */
	double timeout;	      /* for each role, where that is less than its own; or 0 */
	bool aside;	      /* a side question: no model is asked, and a failure needs no hint */
	bool watched;	      /* the pass is to have its footprint */
	bool screens;	      /* only the job's stage of the cascade runs, and its last scores */
	bool is_baseline;     /* every evaluator runs, and no failure is new */
};

struct pass {
	struct result result; /* its verdict is pending if the commit passed */
	struct strbuf log;    /* of the role that failed it */
	bool failed_by_model;
	char *lack; /* for the baseline: what an evaluator needs that the sandbox hides */

	json_object *tests; /* see junit.h; NULL if no evaluator writes any */
	struct strvec newly_failing;
	struct footprint footprint;
};

void pass_release(struct pass *pass);
void pass_free(struct pass *pass);
DEFINE_AUTO_PTR(pass, struct pass, pass_free)

static inline bool pass_has_failed(const struct pass *pass)
{
	return pass->result.outcome.verdict != VERDICT_PENDING;
}

/* The job's own result stays as it was. Each role has a fresh worktree, so none rigs the next. */
MUST_USE int pass_run(struct pass *out, struct worker *worker, const struct pass_spec *spec,
		      struct error *err);

/* Makes the pass's result the job's. */
void pass_hand_over(struct worker *worker, struct pass *pass);

/* Starts making the patch from the job's parent to `commit`. */
MUST_USE int pass_begin_patch(struct patch *patch, struct worker *worker, const struct oid *commit,
			      struct error *err);

/* Appends the names of the tests in `tests` that are in this state. */
void tests_list(struct strvec *names, json_object *tests, enum test_state state);

/*
 * baseline.c: lends the pass of the evaluators that use no model over the base. It is made once
 * for a snapshot. One that was cut short has no tests and no footprint.
 */
MUST_USE int baseline_get(const struct pass **out, struct worker *worker, struct error *err);

/* Whether it passed, with no failing test; NOT_ASKED if that is not known. */
enum yes_no baseline_passed(const struct pass *baseline);

/* Fails the whole run if the base's evaluators lack something that the sandbox hides. */
MUST_USE int baseline_check_lack(struct worker *worker, struct error *err);

/* leavings.c */

/* Fills the worker's lists of protected files, unless that has been done. */
MUST_USE int protected_load(struct worker *worker, struct error *err);

/* Lends the first of `touched` that is or holds a protected file, or NULL. */
const char *protected_find_touched(const struct worker *worker, const struct strvec *touched);

/* Reads the files among `touched` that match, and appends their names. Errors are the files'. */
MUST_USE int reports_read(json_object *tests, struct strvec *files, int root,
			  const struct strvec *touched, const struct strvec *patterns,
			  const char *prefix, struct error *err);

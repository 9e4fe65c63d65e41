/* Starting one role of a pass. pass.c decides which, and weighs what each gives. */
#pragma once

#include "git-agent/worker/pass.h"
#include "worktree/snapshot/cache.h"

/* A pass that is under way. Its result is the worker's meanwhile. */
struct chain {
	struct pass *pass;
	struct worker *worker;
	const struct pass_spec *spec;
	json_object *input;
	struct cache_entry store;
	char *artifacts; /* in `store`, if there is a judge */
};

/* One start of one of its roles. */
struct attempt {
	enum role_kind kind;
	size_t index;
	const struct role_def *def;

	struct role_result role;
	bool private;
	json_object *tests;    /* NULL if it wrote no report */
	bool failed_by_chance; /* it failed a test, which may have passed the time before */
	char *fault;	       /* in what it left behind */
};

void attempt_release(struct attempt *attempt);

/*
 * Runs the role in a fresh worktree, and once more if a test newly fails. If the commit's set-up
 * fails, no role starts and the worker's result says so.
 */
MUST_USE int attempt_make(struct attempt *attempt, struct chain *chain, struct error *err);

/* Appends the names of those `tests` that fail, and do not on the base. */
MUST_USE int chain_list_new_failures(struct strvec *names, struct chain *chain, json_object *tests,
				     struct error *err);

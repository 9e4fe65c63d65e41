#include "git-agent/worker/attempt.h"

#include "lib/clock.h"
#include "lib/text.h"

void attempt_release(struct attempt *attempt)
{
	role_result_release(&attempt->role);
	json_object_put(attempt->tests);
	free(attempt->fault);
}

/* A reviewing model can read `git log`, so it gets a commit without the executor's message. */
static int commit_for(struct oid *out, const struct chain *chain, const struct attempt *attempt,
		      struct error *err)
{
	const struct job *job = chain->worker->job;
	struct repo *repo = chain->worker->place->repo;
	struct oid tree;

	*out = attempt->kind == ROLE_JUDGE ? job->base : chain->spec->commit;
	if (!attempt->def->agent || oid_equal(&job->parent, out) || oid_equal(&job->base, out))
		return 0;
	if (repo_tree_of(&tree, repo, out, err) < 0)
		return -1;
	return repo_commit(out, repo, &tree, &job->parent, 1, "The change under review\n", err);
}

/* A score may be a time, so the evaluator's git must not have to wait for its objects. */
static int pack_ahead(struct worker *worker, struct snapshot *snapshot, struct error *err)
{
	const struct search_settings *search = &worker->settings->search;
	double began = clock_now();
	int result;

	if (search->goal == GOAL_NONE || search->parallel_scoring)
		return 0;
	process_linger(false);
	result = snapshot_pack_history(snapshot, err);
	process_linger(true);
	worker->preparing += clock_now() - began;
	return result;
}

static void list_report_globs(struct strvec *globs, const struct chain *chain,
			      const struct attempt *attempt)
{
	strvec_extend(globs, &attempt->def->tests);
	if (attempt->kind == ROLE_EVALUATOR && !attempt->def->agent)
		strvec_extend(globs, &chain->worker->settings->tests);
}

static int inspect(struct attempt *attempt, struct worker *worker, struct worktree *worktree,
		   const struct strvec *globs, struct error *err)
{
	AUTO_FREE char *prefix =
		attempt->index ? xasprintf("evaluator %zu: ", attempt->index + 1) : xstrdup("");
	AUTO_PTR(json) tests = json_object_new_object();
	AUTO(strvec) files = {};
	AUTO(error) fault = {};
	AUTO_CLOSE int root = -1;
	const struct strvec *touched;
	const char *changed;

	if (worktree_list_touched(&touched, &root, worktree, err) < 0)
		return -1;
	if ((changed = protected_find_touched(worker, touched))) {
		AUTO_FREE char *shown = text_quote_path(changed);

		attempt->fault = xasprintf("%s is protected, but was changed while the %s ran",
					   shown, role_name(attempt->kind));
	} else if (globs->nr &&
		   reports_read(tests, &files, root, touched, globs, prefix, &fault) < 0) {
		attempt->fault = steal(fault.message);
	} else if (json_object_object_length(tests)) {
		attempt->tests = steal(tests);
	} else if (files.nr) {
		attempt->fault = xasprintf("%s lists no test", files.v[0]);
	} else if (attempt->def->tests.nr) {
		attempt->fault = xasprintf("the evaluator wrote no test results to %s",
					   attempt->def->tests.v[0]);
	}
	return 0;
}

/* With a judge, any evaluator may have taken the measurements. */
static bool may_be_timed(const struct chain *chain, const struct attempt *attempt)
{
	AUTO_FREE char *own = xasprintf(" of %s %zu", role_name(attempt->kind), attempt->index + 1);
	const char *scorer = chain->worker->job->scorer;

	if (attempt->kind != ROLE_EVALUATOR || attempt->def->agent)
		return false;
	if (chain->spec->screens)
		return attempt->def->keep > 0;
	return !scorer || chain->artifacts || ends_with(scorer, own);
}

static int attempt_run(struct attempt *attempt, struct chain *chain, struct error *err)
{
	struct worker *worker = chain->worker;
	const struct pass_spec *spec = chain->spec;
	struct role_def def = *attempt->def;
	AUTO_FREE char *name = attempt->index
				       ? xasprintf("%s%s-%zu", spec->label,
						   role_name(attempt->kind), attempt->index + 1)
				       : xasprintf("%s%s", spec->label, role_name(attempt->kind));
	struct role_call call = {
		.kind = attempt->kind,
		.def = &def,
		.input = chain->input,
		.patch = spec->patch,
		.artifacts = chain->artifacts,
		.sealed = &worker->sealed,
		.variable = spec->variable,
		.scores = may_be_timed(chain, attempt),
	};
	struct worktree_spec place = {};
	AUTO_PTR(worktree) worktree = NULL;
	AUTO(strvec) globs = {};
	struct snapshot *snapshot;
	bool may_leak;

	if (spec->timeout)
		def.timeout = MIN(spec->timeout, def.timeout ?: worker->settings->config.timeout);
	if (!worker_may_start(&attempt->role, worker, &call))
		return 0;
	if (protected_load(worker, err) < 0 || commit_for(&place.commit, chain, attempt, err) < 0 ||
	    worker_follow(&snapshot, worker, &place.commit, err) < 0)
		return -1;
	if (!snapshot)
		return 0;
	list_report_globs(&globs, chain, attempt);
	place.inspected = globs.nr || worker->protected.nr;
	may_leak = def.privacy == PRIVATE_IF_IT_READS_HIDDEN && attempt->kind != ROLE_VALIDATOR &&
		   policy_hides_anything(worker->policy);
	call.watched = spec->watched || may_leak;
	if (worktree_open(&worktree, snapshot, &place, err) < 0 ||
	    pack_ahead(worker, snapshot, err) < 0)
		return -1;
	call.worktree = worktree;
	if (worker_run_role(&attempt->role, worker, &call, name, err) < 0 ||
	    (place.inspected && inspect(attempt, worker, worktree, &globs, err) < 0))
		return -1;
	attempt->private = def.privacy == PRIVATE_ALWAYS ||
			   (may_leak && (snapshot_is_private(snapshot) ||
					 worktree_gave_hidden(worktree, &attempt->role.footprint)));
	return worker_leave(worker, &worktree, err);
}

static bool has_run_to_end(const struct attempt *attempt)
{
	return attempt->role.end == ROLE_PASSED ||
	       (attempt->role.end == ROLE_EXITED && !role_was_killed(&attempt->role));
}

int chain_list_new_failures(struct strvec *names, struct chain *chain, json_object *tests,
			    struct error *err)
{
	const struct pass *baseline = NULL;
	AUTO(strvec) failing = {};

	tests_list(&failing, tests, TEST_FAILED);
	if (failing.nr && !chain->spec->is_baseline &&
	    baseline_get(&baseline, chain->worker, err) < 0)
		return -1;
	strvec_for_each(name, &failing)
		if (!baseline || test_state_of(baseline->tests, name) != TEST_FAILED)
			strvec_push(names, name);
	return 0;
}

/*
 * Runs an evaluator again if a test newly fails, and leaves that second attempt. A test counts
 * as failed only if it passed neither time.
 */
static int look_for_flakiness(struct attempt *attempt, struct chain *chain, struct error *err)
{
	AUTO(attempt) first = {};
	AUTO(strvec) suspects = {};

	if (attempt->tests && has_run_to_end(attempt) &&
	    chain_list_new_failures(&suspects, chain, attempt->tests, err) < 0)
		return -1;
	if (!suspects.nr)
		return 0;
	first = *attempt;
	*attempt = (struct attempt){ first.kind, first.index, first.def };
	if (attempt_run(attempt, chain, err) < 0)
		return -1;
	attempt->private |= first.private;
	if (!attempt->tests)
		return 0;
	json_object_object_foreach(first.tests, name, value) {
		enum test_state before = json_object_get_int(value),
				now = test_state_of(attempt->tests, name);

		if (before == TEST_FAILED)
			json_set_int(attempt->tests, name,
				     test_has_passed(now) ? TEST_FLAKY : TEST_FAILED);
		else if (now == TEST_FAILED && test_has_passed(before))
			json_set_int(attempt->tests, name, TEST_FLAKY);
		attempt->failed_by_chance |= now == TEST_FAILED;
	}
	return 0;
}

int attempt_make(struct attempt *attempt, struct chain *chain, struct error *err)
{
	return attempt_run(attempt, chain, err) < 0 ? -1 : look_for_flakiness(attempt, chain, err);
}

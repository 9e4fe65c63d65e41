#include "git-agent/worker/pass.h"

#include <math.h>

#include "lib/clock.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "roles/protocol.h"
#include "worktree/snapshot/cache.h"

#define REASON_MAX 1000
#define METRICS_MAX (64 * KIB)

/* A pass that is under way. Its result is the worker's meanwhile. */
struct chain {
	struct pass *pass;
	struct worker *worker;
	const struct pass_spec *spec;
	json_object *input;
	struct cache_entry store;
	char *artifacts; /* in `store`, if there is a judge */
};

static void chain_release(struct chain *chain)
{
	AUTO(error) err = {};

	json_object_put(chain->input);
	free(chain->artifacts);
	error_ignore(cache_remove(&chain->store, &err), &err);
}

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

static void attempt_release(struct attempt *attempt)
{
	role_result_release(&attempt->role);
	json_object_put(attempt->tests);
	free(attempt->fault);
}

void pass_release(struct pass *pass)
{
	result_release(&pass->result);
	strbuf_release(&pass->log);
	free(pass->lack);
	json_object_put(pass->tests);
	strvec_release(&pass->newly_failing);
	footprint_release(&pass->footprint);
	*pass = (struct pass){};
}

void pass_free(struct pass *pass)
{
	pass_release(pass);
	free(pass);
}

void pass_hand_over(struct worker *worker, struct pass *pass)
{
	result_release(&worker->result);
	worker->result = pass->result;
	pass->result = (struct result){};
}

int pass_begin_patch(struct patch *patch, struct worker *worker, const struct oid *commit,
		     struct error *err)
{
	const struct job *job = worker->job;
	int fd;

	if (cache_open_unnamed(&fd, err) < 0)
		return -1;
	return patch_begin(patch, fd, worker->place->repo,
			   oid_equal(commit, &job->base) ? commit : &job->parent, commit, err);
}

void tests_list(struct strvec *names, json_object *tests, enum test_state state)
{
	if (!tests)
		return;
	json_object_object_foreach(tests, name, value)
		if (json_object_get_int(value) == (int)state)
			strvec_push(names, name);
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

/* If the commit's set-up fails, no role starts and the worker's result says so. */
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

static int list_new_failures(struct strvec *names, struct chain *chain, json_object *tests,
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
	    list_new_failures(&suspects, chain, attempt->tests, err) < 0)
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

/*
 * Gives the caller why the test results speak against the commit. If they do not, says whether
 * old or flaky failures explain the evaluator's exit status.
 */
static int weigh_tests(char **objection, bool *excused, struct chain *chain,
		       const struct attempt *attempt, struct error *err)
{
	struct pass *pass = chain->pass;
	AUTO_FREE char *names = NULL;
	bool passes = false, fails = false;

	if (!pass->tests)
		pass->tests = json_object_new_object();
	json_object_object_foreach(attempt->tests, name, value) {
		enum test_state state = json_object_get_int(value);

		json_share(pass->tests, name, value);
		passes |= test_has_passed(state);
		fails |= state == TEST_FAILED;
	}
	if (!chain->spec->is_baseline &&
	    list_new_failures(&pass->newly_failing, chain, attempt->tests, err) < 0)
		return -1;
	names = findings_name_some(&pass->newly_failing);
	if (pass->newly_failing.nr)
		*objection =
			xasprintf("%zu test%s, and not on the base: %s", pass->newly_failing.nr,
				  pass->newly_failing.nr == 1 ? " fails" : "s fail", names);
	else if (fails && !passes)
		*objection = xstrdup("not one test passes");
	*excused = fails || attempt->failed_by_chance;
	return 0;
}

static void note_metrics(struct result *result, const struct attempt *attempt)
{
	json_object *metrics = json_get_object(attempt->role.output, "metrics");

	if (!metrics || strlen(json_compact(metrics)) > METRICS_MAX)
		return;
	if (!result->metrics)
		result->metrics = json_object_new_object();
	json_object_object_foreach(metrics, name, value) {
		json_share(result->metrics, name, value);
		if (attempt->private)
			strvec_push(&result->findings.private_metrics, name);
	}
}

/* Adds one role's output to the worker's result, which fails unless the role passed the commit. */
static int weigh(struct chain *chain, const struct attempt *attempt, struct error *err)
{
	const struct role_result *role = &attempt->role;
	struct result *result = &chain->worker->result;
	AUTO_FREE char *said = text_one_line(json_get_text(role->output, "reason"), REASON_MAX);
	AUTO_FREE char *by_tests = NULL;
	const char *objection = protocol_objection(role->output, attempt->def->file_arguments);
	bool excused = false;

	/* The reason that an earlier role gave stands until another gives one. */
	if (attempt->private || result->findings.private != SAID_YES || !result->outcome.reason)
		result->findings.private = attempt->private ? SAID_YES : SAID_NO;
	if (role->end != ROLE_EXITED && worker_role_failed(chain->worker, role))
		return 0;
	worker_keep_tail(chain->worker, role);
	result->killed = role_was_killed(role);
	note_metrics(result, attempt);
	if (attempt->tests && !result->killed &&
	    weigh_tests(&by_tests, &excused, chain, attempt, err) < 0)
		return -1;
	if (attempt->fault && role->end == ROLE_EXITED)
		by_tests = xasprintf("%s, and %s", role->reason, attempt->fault);
	if (by_tests || attempt->fault)
		objection = by_tests ? by_tests : attempt->fault;
	else if (role->end == ROLE_EXITED && !excused)
		objection = role->reason;
	if (objection) {
		outcome_set(&result->outcome, VERDICT_FAILED_GATE, "%s%s%s", objection,
			    *said ? ": " : "", said);
		result->findings.private = attempt->private ? SAID_YES : SAID_NO;
	} else if (*said) {
		text_replace(&result->outcome.reason, said);
	}
	return 0;
}

/*
 * The last score given counts, but once the best has a score, every other comes
 * from the same evaluator in the same way. Otherwise a linter's count could stand
 * in for a benchmark that printed none, or code under test write a `fitness`.
 */
static void take_score(struct worker *worker, const struct attempt *attempt)
{
	const struct role_def *def = attempt->def;
	const char *pinned = attempt->kind == ROLE_EVALUATOR ? worker->job->scorer : NULL;
	bool prints =
		worker->settings->search.goal != GOAL_NONE && !def->agent && !def->file_arguments;
	const struct {
		const char *channel;
		double score;
	} given[] = {
		{ "stdout", prints ? protocol_printed_score(strbuf_str(&attempt->role.out)) : NAN },
		{ "fitness", json_get_number(attempt->role.output, "fitness", NAN) },
	};

	if (attempt->kind == ROLE_EVALUATOR && worker->settings->roles[ROLE_JUDGE].nr)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(given); i++) {
		AUTO_FREE char *scorer = xasprintf("%s of %s %zu", given[i].channel,
						   role_name(attempt->kind), attempt->index + 1);

		if (isnan(given[i].score) || (pinned && strcmp(pinned, scorer) != 0))
			continue;
		worker->result.score = score_of(given[i].score);
		text_replace(&worker->result.scorer, scorer);
	}
}

static int play(struct chain *chain, enum role_kind kind, size_t index, struct error *err)
{
	struct worker *worker = chain->worker;
	struct pass *pass = chain->pass;
	AUTO(attempt) attempt = { kind, index, &worker->settings->roles[kind].v[index] };
	AUTO(outcome) earlier = worker->result.outcome;

	/* Only the baseline goes on after a failure, which then stands. */
	if (worker_has_failed(worker))
		worker->result.outcome = (struct outcome){};
	else
		earlier = (struct outcome){};
	if (attempt_run(&attempt, chain, err) < 0 || look_for_flakiness(&attempt, chain, err) < 0 ||
	    (!worker_has_failed(worker) && weigh(chain, &attempt, err) < 0))
		return -1;
	if (!worker_has_failed(worker)) {
		take_score(worker, &attempt);
	} else {
		strbuf_add(&pass->log, strbuf_str(&attempt.role.log), attempt.role.log.len);
		pass->failed_by_model = attempt.def->gateway;
		if (chain->spec->is_baseline && !pass->lack && attempt.role.end != ROLE_STOPPED)
			pass->lack = lack_find(&attempt.role, worker);
	}
	if (earlier.verdict != VERDICT_PENDING && !worker_has_failed(worker))
		outcome_copy(&worker->result.outcome, &earlier);
	footprint_merge(&pass->footprint, &attempt.role.footprint);
	return 0;
}

static int open_artifacts(struct chain *chain, struct error *err)
{
	AUTO_FREE char *cache = NULL;

	if (cache_folder(&cache, err) < 0 ||
	    cache_create(&chain->store, cache, CACHE_WORKTREE, chain->worker->place->repo, err) < 0)
		return -1;
	chain->artifacts = path_join(chain->store.data, "artifacts");
	return dir_make(AT_FDCWD, chain->artifacts, 0700, err);
}

static int play_all(struct chain *chain, struct error *err)
{
	struct worker *worker = chain->worker;
	const struct settings *settings = worker->settings;
	const struct role_list *evaluators = &settings->roles[ROLE_EVALUATOR];
	bool judged = settings->roles[ROLE_JUDGE].nr;

	if (worker->job->kind == JOB_VALIDATE)
		return play(chain, ROLE_VALIDATOR, 0, err);
	if (judged && open_artifacts(chain, err) < 0)
		return -1;
	for (size_t i = 0; i < evaluators->nr; i++) {
		bool goes_on = chain->spec->is_baseline &&
			       worker->result.outcome.verdict == VERDICT_FAILED_GATE &&
			       !worker->result.killed;

		if (worker_has_failed(worker) && !goes_on)
			return 0;
		if (!(chain->spec->aside && role_uses_model(&evaluators->v[i])) &&
		    play(chain, ROLE_EVALUATOR, i, err) < 0)
			return -1;
	}
	if (settings->tests.nr && !chain->pass->tests && !worker_has_failed(worker))
		outcome_set(&worker->result.outcome, VERDICT_FAILED_GATE,
			    "no evaluator wrote test results to %s", settings->tests.v[0]);
	return judged && !worker_has_failed(worker) ? play(chain, ROLE_JUDGE, 0, err) : 0;
}

static void require_score(struct worker *worker)
{
	const struct search_settings *search = &worker->settings->search;
	AUTO_FREE char *last = text_last_line(worker->result.output_tail ?: "");
	AUTO_FREE char *shown = text_one_line(last, 60);
	const char *source = worker->job->kind == JOB_VALIDATE	      ? "validator"
			     : worker->settings->roles[ROLE_JUDGE].nr ? "judge"
								      : worker->job->scorer;

	if (worker_has_failed(worker) || worker->result.score.known || search->goal == GOAL_NONE ||
	    search->evolution)
		return;
	worker->result.unscored = true;
	outcome_set(&worker->result.outcome, VERDICT_ROLE_ERROR,
		    "there is no score: the %s must give a finite number; the last line was '%s'",
		    source ?: "evaluator's 'fitness' or last line of stdout", shown);
}

int pass_run(struct pass *out, struct worker *worker, const struct pass_spec *spec,
	     struct error *err)
{
	AUTO(chain) chain = { out, worker, spec, json_copy(worker->job->input) };
	struct result outer = worker->result;
	bool aside = worker->aside;
	int status;

	*out = (struct pass){ .footprint.whole = true };
	json_set_string(chain.input, "candidate_commit", OID_HEX(&spec->commit));
	if (spec->is_baseline) {
		json_set_int(chain.input, "round", 0);
		json_set_int(chain.input, "candidate", 0);
		json_set_string(chain.input, "baseline_commit", OID_HEX(&spec->commit));
	}
	worker->result = (struct result){};
	worker->aside = spec->aside;
	worker->on_base = spec->is_baseline;
	status = play_all(&chain, err);
	if (!spec->aside)
		require_score(worker);
	if (worker_has_failed(worker))
		worker->result.score = (struct score){};
	worker->aside = aside;
	worker->on_base = false;
	out->result = worker->result;
	worker->result = outer;
	if (status < 0)
		pass_hand_over(worker, out);
	return status;
}

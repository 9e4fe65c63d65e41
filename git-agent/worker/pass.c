#include "git-agent/worker/pass.h"

#include <math.h>

#include "git-agent/worker/attempt.h"
#include "git-agent/worker/lack.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "roles/protocol.h"

#define REASON_MAX 1000
#define METRICS_MAX (64 * KIB)

static void chain_release(struct chain *chain)
{
	AUTO(error) err = {};

	json_object_put(chain->input);
	free(chain->artifacts);
	error_ignore(cache_remove(&chain->store, &err), &err);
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
	    chain_list_new_failures(&pass->newly_failing, chain, attempt->tests, err) < 0)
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
static void take_score(const struct chain *chain, const struct attempt *attempt)
{
	struct worker *worker = chain->worker;
	const struct role_def *def = attempt->def;
	bool screens = chain->spec->screens;
	const char *pinned =
		attempt->kind == ROLE_EVALUATOR && !screens ? worker->job->scorer : NULL;
	bool prints =
		worker->settings->search.goal != GOAL_NONE && !def->agent && !def->file_arguments;
	const struct {
		const char *channel;
		double score;
	} given[] = {
		{ "stdout", prints ? protocol_printed_score(strbuf_str(&attempt->role.out)) : NAN },
		{ "fitness", json_get_number(attempt->role.output, "fitness", NAN) },
	};

	if (screens ? !def->keep
		    : attempt->kind == ROLE_EVALUATOR && worker->settings->roles[ROLE_JUDGE].nr)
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

static void note_lack(struct pass *pass, const struct role_result *role,
		      const struct worker *worker)
{
	AUTO_FREE char *lack = lack_find(role, worker);

	if (lack)
		pass->lack = xasprintf("%s\n%s", lack, text_tail(strbuf_str(&role->log), TAIL_MAX));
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
	if (attempt_make(&attempt, chain, err) < 0 ||
	    (!worker_has_failed(worker) && weigh(chain, &attempt, err) < 0))
		return -1;
	if (!worker_has_failed(worker)) {
		take_score(chain, &attempt);
	} else {
		strbuf_add(&pass->log, strbuf_str(&attempt.role.log), attempt.role.log.len);
		pass->failed_by_model = attempt.def->gateway;
		if (chain->spec->is_baseline && !pass->lack && attempt.role.end != ROLE_STOPPED)
			note_lack(pass, &attempt.role, worker);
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

static int play_stage(struct chain *chain, struct error *err)
{
	struct worker *worker = chain->worker;
	const struct role_def *evaluators = worker->settings->roles[ROLE_EVALUATOR].v;
	int next = worker->job->stage;

	while (next && !evaluators[next - 1].keep)
		next--;
	for (; next <= worker->job->stage && !worker_has_failed(worker); next++)
		if (play(chain, ROLE_EVALUATOR, next, err) < 0)
			return -1;
	if (!worker_has_failed(worker) && !worker->result.score.known)
		outcome_set(
			&worker->result.outcome, VERDICT_ROLE_ERROR,
			"there is no score: evaluator %d has 'keep', so it must give a finite number",
			next);
	return 0;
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
	if (chain->spec->screens)
		return play_stage(chain, err);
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
	    search->score_per_round)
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

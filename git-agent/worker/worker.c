#include "git-agent/worker/worker.h"

#include "git-agent/worker/pass.h"
#include "git-agent/worker/work.h"
#include "lib/text.h"
#include "roles/network/network.h"
#include "worktree/snapshot/cache.h"

#define CANCELLATION_MILLISECONDS 2000

static struct usage_limit budget_left(const struct worker *worker)
{
	struct usage_limit left = worker->settings->budget;

	if (left.tokens)
		left.tokens -= worker->usage.input_tokens + worker->usage.output_tokens;
	if (left.usd > 0)
		left.usd -= worker->usage.usd;
	return left;
}

/* A spent budget still lets scripts judge the work that it paid for. */
bool worker_may_start(struct role_result *out, struct worker *worker, const struct role_call *call)
{
	const char *reached = usage_reached(&worker->usage, &worker->settings->budget);
	bool free_of_charge =
		call->kind == ROLE_SETUP || (role_gives_verdict(call->kind) && !call->def->gateway);

	if (monitor_told_to_stop(worker))
		*out = (struct role_result){ .end = ROLE_STOPPED, .reason = xstrdup("stopped") };
	else if (reached && !free_of_charge)
		*out = (struct role_result){
			.end = ROLE_LIMIT,
			.reason = xasprintf("limits.%s was reached before the %s started", reached,
					    role_name(call->kind)),
		};
	return out->end == ROLE_PASSED;
}

/* The git dependencies are those of the run's base, so that no candidate can name more. */
static int find_registries(struct role_call *call, struct worker *worker, struct error *err)
{
	struct registries *registries = &worker->registries;

	if (!worker->knows_registries &&
	    (registries_find(registries, worker->place->repo, &worker->job->base, err) < 0 ||
	     network_add_default_registries(registries, worker->place->backend,
					    worktree_scratch(call->worktree), err) < 0))
		return -1;
	worker->knows_registries = true;
	call->registries = registries;
	return 0;
}

static int complete_call(struct role_call *call, struct worker *worker, struct error *err)
{
	if (!call->config)
		call->config = &worker->settings->config;
	if (call->config->registries && find_registries(call, worker, err) < 0)
		return -1;
	call->backend = worker->place->backend;
	call->limits = &worker->place->limits;
	call->secrets = &worker->secrets;
	call->limit = budget_left(worker);
	call->run_id = worker->job->run;
	call->round = worker->on_base ? 0 : worker->job->round;
	call->candidate = worker->on_base ? 0 : worker->job->candidate;
	call->foreign_config = call->def->file_arguments ? worker->settings->foreign : NULL;
	call->monitor = monitor_of(worker);
	/* A set-up's output is shared between runs, so it is told nothing of this one. */
	if (call->kind == ROLE_SETUP) {
		call->run_id = "";
		call->round = call->candidate = 0;
		return 0;
	}
	call->observation = worker->job->observation;
	if (!call->input)
		call->input = worker->job->input;
	return 0;
}

static enum need need_of(const struct worker *worker, const struct role_call *call)
{
	if (call->scores && worker->job->quiet)
		return NEED_QUIET;
	return call->kind == ROLE_SETUP || call->kind == ROLE_OBSERVER ||
			       (role_gives_verdict(call->kind) && !call->def->agent)
		       ? NEED_NO_PAUSE
		       : NEED_NOTHING;
}

static void report_start(struct worker *worker, const struct role_call *call, const char *name)
{
	json_object *started = json_object_new_object();

	json_set_string(started, "role", role_name(call->kind));
	json_set_string(started, "name", name);
	json_set_bool(started, "shared", call->kind == ROLE_SETUP && !worker->snapshot);
	json_set_bool(started, "gateway", call->def->gateway);
	json_set_number(started, "timeout", role_time_allowed(call));
	json_set_string(started, "agent", call->def->agent);
	json_set_bool(started, "terminal", call->terminal);
	json_set_int(started, "need", worker->need);
	(worker->job->quiet ? link_send : link_post)(worker->link, "started", started);
	if (!worker->link && call->kind == ROLE_SETUP)
		fputs("running the set-up\n", stderr);
}

static void report_end(struct worker *worker, const struct role_call *call,
		       const struct role_result *result)
{
	json_object *ended = json_object_new_object();

	json_set_int(ended, "exit", result->exit);
	json_set_number(ended, "seconds", result->seconds);
	json_set(ended, "usage", usage_to_json(&result->usage));
	json_set_string(ended, "agent", call->def->agent);
	json_set_bool(ended, "failed", result->end != ROLE_PASSED && !worker->aside);
	json_set(ended, "log", json_new_bytes(result->log.buf, result->log.len));
	json_set(ended, "view", json_new_bytes(result->view.buf, result->view.len));
	json_share(ended, "input", result->input);
	json_share(ended, "output", result->output);
	json_share(ended, "actions", result->actions);
	link_send(worker->link, "ended", ended);
}

int worker_warm_role(struct launch **out, struct worker *worker, struct role_call *call,
		     struct error *err)
{
	if (complete_call(call, worker, err) < 0 || role_warm(out, call, err) < 0)
		return -1;
	call->warm = *out;
	return 0;
}

/*
 * When a scheduler cancels a job, the role may die before we are signalled. That is not the role's
 * failure, so wait a moment for our own signal.
 */
static void await_cancellation(struct role_result *role, struct worker *worker)
{
	if (!worker->link || !role_was_killed(role))
		return;
	poll(&(struct pollfd){ worker->link->in.fd, POLLIN, 0 }, 1, CANCELLATION_MILLISECONDS);
	if (monitor_told_to_stop(worker))
		role->end = ROLE_STOPPED;
}

/* A name is that of the role's files, so no two starts may share one. */
static const char *take_name(struct worker *worker, const char *name)
{
	char *unique = xstrdup(name);

	for (int number = 2; strvec_has(&worker->names, unique); number++) {
		free(unique);
		unique = xasprintf("%s-try-%d", name, number);
	}
	strvec_push_owned(&worker->names, unique);
	return unique;
}

int worker_run_role(struct role_result *out, struct worker *worker, struct role_call *call,
		    const char *name, struct error *err)
{
	if (!worker_may_start(out, worker, call))
		return 0;
	if (complete_call(call, worker, err) < 0)
		return -1;
	worker->may_spend = call->def->gateway;
	worker->need = need_of(worker, call);
	report_start(worker, call, take_name(worker, name));
	if (role_run(out, call, err) < 0)
		return -1;
	await_cancellation(out, worker);
	report_end(worker, call, out);
	return 0;
}

void worker_keep_tail(struct worker *worker, const struct role_result *role)
{
	const char *log =
		role->answered ? "" : strbuf_str(role->view.len ? &role->view : &role->log);

	text_replace(&worker->result.output_tail, text_tail(log, TAIL_MAX));
}

bool worker_role_failed(struct worker *worker, const struct role_result *role)
{
	static const enum verdict verdict_of[] = {
		[ROLE_EXITED] = VERDICT_ROLE_ERROR,   [ROLE_BROKEN] = VERDICT_ROLE_ERROR,
		[ROLE_TIMEOUT] = VERDICT_TIMEOUT,     [ROLE_LIMIT] = VERDICT_LIMIT,
		[ROLE_STOPPED] = VERDICT_INTERRUPTED,
	};

	if (role->end == ROLE_PASSED)
		return false;
	worker_keep_tail(worker, role);
	worker->result.missing = role->exit == EXIT_NOT_FOUND;
	if (role->end == ROLE_STOPPED && monitor_told_to_stop(worker))
		outcome_copy(&worker->result.outcome, &worker->stop);
	else
		outcome_set(&worker->result.outcome, verdict_of[role->end], "%s", role->reason);
	return true;
}

int worker_leave(struct worker *worker, struct worktree **worktree, struct error *err)
{
	AUTO_PTR(worktree) left = steal(*worktree);

	if (!worker->place->driver->layered)
		return worktree_remove(left, err);
	/* No role reuses a layer, so removing it can wait until the result is sent. */
	worker->visited = steal(left);
	return worktree_check(worker->visited, err);
}

int worker_visit(struct role_result *out, struct worker *worker, struct role_call *call,
		 const struct oid *commit, const char *name, struct error *err)
{
	struct worktree_spec spec = { .commit = *commit,
				      .restricted = call->kind != ROLE_GOAL_EVALUATOR &&
						    call->kind != ROLE_EVALUATOR };
	AUTO_PTR(worktree) worktree = NULL;

	if (!worker_may_start(out, worker, call))
		return 0;
	if (worker_open_worktree(&worktree, worker, &spec, err) < 0)
		return -1;
	if (!worktree)
		return error_set(err, "%s", outcome_reason(&worker->result.outcome));
	call->worktree = worktree;
	return worker_run_role(out, worker, call, name, err) < 0
		       ? -1
		       : worker_leave(worker, &worktree, err);
}

static int work(struct worker *worker, struct error *err)
{
	static int (*const kinds[JOB_UNKNOWN])(struct worker *worker, struct error *err) = {
		[JOB_PROPOSE] = work_propose,	    [JOB_SALVAGE] = work_salvage,
		[JOB_EVALUATE] = work_evaluate,	    [JOB_OBSERVE] = work_observe,
		[JOB_STRATEGIST] = work_strategist, [JOB_GOAL_EVALUATOR] = work_goal_evaluator,
		[JOB_BASELINE] = work_baseline,	    [JOB_MEASURE] = work_measure,
		[JOB_VALIDATE] = work_measure,	    [JOB_SHELL] = work_shell,
		[JOB_DIAGNOSE] = work_diagnose,	    [JOB_SCREEN] = work_screen,
	};

	assert(worker->job->kind < JOB_UNKNOWN);

	worker->others_before = monitor_spent_by_others(worker);
	secrets_add_variables(&worker->secrets, &worker->settings->config.host_env);
	strvec_for_each(secret, &worker->settings->secrets)
		secrets_add(&worker->secrets, secret);
	if (kinds[worker->job->kind](worker, err) < 0)
		return -1;
	if (!worker_has_failed(worker))
		worker->result.outcome.verdict = VERDICT_PASSED;
	return 0;
}

static struct worker worker_new(const struct workplace *place, const struct job *job,
				struct link *link)
{
	return (struct worker){
		.place = place,
		.settings = place->settings,
		.job = job,
		.link = link,
		.usage = job->usage,
	};
}

static void worker_release(struct worker *worker)
{
	worktree_cleanup(&worker->visited);
	worktree_cleanup(&worker->kept);
	snapshot_cleanup(&worker->own);
	snapshot_cleanup(&worker->snapshot);
	policy_cleanup(&worker->policy);
	registries_release(&worker->registries);
	free(worker->setup.key);
	free(worker->setup.grants);
	pass_cleanup(&worker->baseline);
	strvec_release(&worker->names);
	strvec_release(&worker->protected);
	strvec_release(&worker->sealed);
	secrets_release(&worker->secrets);
	outcome_release(&worker->stop);
	result_release(&worker->result);
}

static bool result_is_safe(struct link *link)
{
	for (;;) {
		AUTO_PTR(json) message = NULL;
		AUTO(error) err = {};

		if (channel_receive(&message, &link->in, &err) < 0 || !message)
			return false;
		if (json_get_bool(message, "done", false))
			return true;
	}
}

int worker_serve(const struct workplace *place, struct job *job, struct link *link)
{
	AUTO(worker) worker = worker_new(place, job, link);
	AUTO(error) err = {};
	json_object *answer;

	/* Being stopped during the set-up is no fault of the set-up's. */
	if (work(&worker, &err) < 0 && !(worker_was_stopped(&worker) && worker_has_failed(&worker)))
		result_set_error(&worker.result, err.message);
	answer = result_to_json(&worker.result);
	secrets_strike_json(&worker.secrets, answer);
	/* A short password could be part of our own word. */
	json_set_string(answer, "verdict", verdicts[worker.result.outcome.verdict].name);
	link_send(link, "result", answer);
	/* Recovery cannot reach a cluster's node, so a worktree there is removed at once. */
	if (!worker.kept || (!link->hand_over && !result_is_safe(link)))
		return 0;
	return worktree_remove(worker.kept, &err) < 0;
}

int worker_do(struct result *out, const struct workplace *place, const struct job *job,
	      struct error *err)
{
	AUTO(worker) worker = worker_new(place, job, NULL);

	if (work(&worker, err) < 0)
		return -1;
	*out = worker.result;
	worker.result = (struct result){};
	return 0;
}

int workplace_equip(struct workplace *place, struct error *err)
{
	const struct settings *settings = place->settings;
	AUTO_FREE char *cache = NULL;

	if (sandbox_choose(&place->backend, settings->sandbox, err) < 0 ||
	    sandbox_check_limits(err) < 0 || cache_folder(&cache, err) < 0)
		return -1;
	sandbox_limits_init(&place->limits, settings->config.limits, cache);
	return worktree_choose(&place->driver, settings->worktree, place->backend, err);
}

void workplace_release(struct workplace *place)
{
	strvec_release(&place->modules.commits);
	strvec_release(&place->modules.clones);
	strvec_release(&place->filters);
	free(place->included);
}

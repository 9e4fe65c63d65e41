#include "git-agent/engine/engine.h"

#include <math.h>

#include "git-agent/engine/cluster/cluster.h"
#include "git-agent/engine/input.h"
#include "git-agent/engine/preflight.h"
#include "git-agent/engine/run.h"
#include "git-agent/worker/naming.h"
#include "lib/clock.h"
#include "lib/text.h"

static void run_release(struct run *run)
{
	pool_release(&run->pool);
	round_close(run);
	progress_release(&run->progress);
	live_cleanup(&run->live);
	policy_cleanup(&run->policy);
	modules_release(&run->modules);
	json_object_put(run->evaluations);
	json_object_put(run->record);
	free(run->branch);
	free(run->trouble);
}

static int choose_machinery(struct run *run, const struct engine_request *request,
			    struct error *err)
{
	struct repo *repo = request->repo;

	run->pool.place = &run->place;
	run->pool.usage = &run->usage;
	run->pool.most = run->settings->search.jobs;
	run->remote = record_is(run->settings->launcher, "kind", "slurm");
	run->pool.launcher = run->remote ? cluster_submit : worker_serve;
	if (!run->remote)
		return workplace_init(&run->place, repo, run->settings, err);
	run->place = (struct workplace){ .repo = repo,
					 .settings = run->settings,
					 .modules = &run->modules };
	return cluster_prepare(&run->modules, repo, &request->base, err);
}

static void describe_machinery(struct run *run)
{
	bool unconfined = record_is(run->record, "sandbox.backend", "none");
	json_object *sandbox = json_set(run->record, "sandbox", json_object_new_object());

	/* On a cluster the nodes choose. That some part ran with no sandbox is never forgotten. */
	json_set_string(sandbox, "backend",
			unconfined    ? "none"
			: run->remote ? NULL
				      : sandbox_name(run->place.backend));
	json_set_string(sandbox, "worktree",
			run->remote ? NULL : worktree_driver_name(run->place.driver));
	json_set_string(run->record, "launcher", run->remote ? "slurm" : "local");
}

/* The record is all the state there is, so a new run and a resumed one begin alike. */
static void take_up_record(struct run *run)
{
	json_object *record = run->record;
	const char *wanted = json_get_string(record, "branch_wanted");

	run->branch =
		wanted ? xstrdup(wanted)
		       : naming_branch(json_get_text(record, "task"), json_get_text(record, "id"));
	run->usage = usage_from_json(json_get(record, "usage"));
	run->seconds_before = json_get_number(record, "seconds", 0);
	run->best.score = json_get_number(record, "score", NAN);
	run->best.passed = !isnan(run->best.score);
	run->checkpoint = run->began + CHECKPOINT_SECONDS;
	run->evaluations = json_object_new_object();
	json_set(record, "usage", usage_to_json(&run->usage));
	describe_machinery(run);
}

static int begin(struct run *run, const struct engine_request *request, struct error *err)
{
	if (preflight(request, err) < 0 ||
	    policy_compile(&run->policy, &run->settings->config.policy, NULL, err) < 0 ||
	    choose_machinery(run, request, err) < 0 || pool_catch_signals(&run->pool, err) < 0)
		return -1;
	run->record = request->record ? json_object_get(request->record) : record_new(request);
	if (request->record)
		record_reopen(run->record, request);
	take_up_record(run);
	/* Only the ledger holds a base of uncommitted work; another may lose its refs meanwhile. */
	run->unsaved = !request->record;
	if (live_begin(&run->live, request->repo, run->record, err) < 0 ||
	    (request->head && run_save(run, err) < 0))
		return -1;
	progress_say(&run->progress, "run %s%s", json_get_text(run->record, "id"),
		     text_equal(run->settings->sandbox, "none") ? ", with no sandbox" : "");
	return 0;
}

/* The stops that can be told without running anything. */
static void check_stops(struct run *run)
{
	const struct settings *settings = run->settings;
	bool won = run->tracks && json_get(run->tracks->entry, "winner");
	bool one_is_enough = settings->search.goal == GOAL_NONE && !settings->search.evolution &&
			     !settings->roles[ROLE_GOAL_EVALUATOR].nr;
	int stall = settings->search.stall;

	run_check_limits(run);
	if (run->stop)
		return;
	if (decide_on_target(run->best.score, &settings->search))
		run->stop = "target";
	else if (record_finished_rounds(run->record) >=
		 json_get_int(run->record, "rounds_planned", 0))
		run->stop = "rounds";
	else if (won && one_is_enough)
		run->stop = "goal";
	else if (run->round && stall && record_rounds_without_winner(run->record) >= stall)
		run->stop = "stall";
}

static int play(struct run *run, struct error *err)
{
	run_check_limits(run);
	if (!run->stop && run->settings->search.goal != GOAL_NONE &&
	    run->settings->roles[ROLE_EVALUATOR].nr && !record_has_base_score(run->record) &&
	    round_score_base(run, err) < 0)
		return -1;
	for (;;) {
		if (round_ask_goal(run, err) < 0)
			return -1;
		check_stops(run);
		if (run->stop)
			return 0;
		if ((run->round && run_save(run, err) < 0) || round_play(run, err) < 0)
			return -1;
	}
}

static int conclude(struct run *run, struct error *err)
{
	AUTO_FREE char *now = clock_timestamp();
	bool failed = !strcmp(run->stop, "error");
	const char *outcome = json_get(run->record, "commit") ? "accepted" : "rejected";
	int saved;

	progress_clear_rows(&run->progress);
	json_set_string(run->record, "status",
			failed	      ? "failed"
			: run->signal ? "interrupted"
				      : outcome);
	json_set_string(run->record, "stop", run->stop);
	json_set_string(run->record, "error", failed ? run->trouble : NULL);
	json_set_string(run->record, "finished", now);
	saved = run_save(run, err);
	pool_finish(&run->pool);
	return saved < 0 ? -1 : live_end(run->live, err);
}

int engine_run(json_object **record, int *signal, const struct engine_request *request,
	       struct error *err)
{
	AUTO(run)
	run = { .settings = request->settings, .began = clock_now(), .pool.signal_fd = -1 };
	int result;

	progress_init(&run.progress, request->verbosity, request->color);
	if (begin(&run, request, err) < 0)
		return -1;
	result = play(&run, err) < 0 ? -1 : conclude(&run, err);
	*signal = run.signal;
	if (result < 0)
		return -1;
	*record = json_object_get(run.record);
	return run.trouble && !strcmp(run.stop, "error") ? error_set(err, "%s", run.trouble) : 0;
}

int engine_evaluate_again(json_object **out, struct repo *repo, const struct settings *settings,
			  json_object *record, json_object *candidate, struct error *err)
{
	const char *number = strchr(json_get_text(candidate, "id"), '.');
	const char *parent = json_get_text(candidate, "parent");
	AUTO_PTR(json)
	job = job_new("evaluate", record, (int)json_get_int(candidate, "round", 0),
		      number ? (int)strtol(number + 1, NULL, 10) : 0,
		      json_get_text(candidate, "commit"));
	struct workplace place;

	json_set_string(job, "parent", parent);
	json_share(job, "scorer", json_get(record, "scorer"));
	input_add(job, settings, record, parent);
	if (workplace_init(&place, repo, settings, err) < 0 || worker_do(out, &place, job, err) < 0)
		return -1;
	json_set_bool(*out, "passed", !json_get(*out, "verdict"));
	return 0;
}

int engine_shell(int *status, const struct engine_request *request, const struct strvec *argv,
		 struct error *err)
{
	AUTO_PTR(json) record = record_new(request);
	AUTO_PTR(json) job = job_new("shell", record, 1, 1, record_tip(record));
	AUTO_PTR(json) result = NULL;
	struct workplace place;

	json_set(job, "argv", json_new_strings(argv));
	input_add(job, request->settings, record, record_tip(record));
	if (workplace_init(&place, request->repo, request->settings, err) < 0 ||
	    worker_do(&result, &place, job, err) < 0)
		return -1;
	*status = (int)json_get_int(result, "exit", 0);
	return json_get(result, "verdict") ? error_set(err, "%s", json_get_text(result, "reason"))
					   : 0;
}

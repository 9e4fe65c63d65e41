/* The coordinator's one loop: it carries out the search's steps, and tells it what happens. */
#include "git-agent/engine/engine.h"

#include <malloc.h>

#include "git-agent/engine/events.h"
#include "git-agent/worker/keep.h"
#include "lib/clock.h"

#define CHECKPOINT_SECONDS 1
#define JOBS_BESIDE_LANES 4 /* three of the contest and one of the round */
#define SET_ASIDE_EVERY 128 /* candidates */
/* How often it looks whether `git agent stop` has asked. */
#define STOP_LOOK_SECONDS 0.25
/* Work that took this long gets its ref at once, not at the next checkpoint. */
#define COSTLY_SECONDS 2
/* `timeout` and CI runners signal a process and its group, which arrives as two signals. */
#define SIGNAL_ECHO_SECONDS 0.5
/* The base is tried while an agent works, and while a script does once that has taken this long. */
#define BASELINE_DELAY_SECONDS 2
/* The base may hang for the very bug that is to be mended, so a run waits only so long for it. */
#define BASELINE_GRACE_SECONDS 5

struct engine {
	struct run *run;
	const struct settings *settings;
	struct workplace place;
	struct policy *policy;
	struct search *search;
	struct briefing briefing;
	struct pool pool;
	struct live *live;
	struct progress progress;
	char *branch; /* the name for the review branch, if the run has none yet */
	bool interactive;
	const char *feedback; /* that it was resumed with, or NULL */

	struct quiet quiet;
	struct run_clock clock;
	bool untimed;	     /* its record lacks `worker_seconds` */
	double checkpoint;   /* when the next is due */
	size_t set_aside_at; /* how many candidates there were the last time */
	bool unsaved;	     /* the base or a candidate is a commit that no ref may hold */
	struct {
		bool wanted;
		double delay; /* from the start of the first planner or executor */
		double start; /* when its job is due, once that is known */
		double give_up;
		struct ticket *ticket; /* while it runs */
	} baseline;

	int signal;
	double signalled, next_look;
};

static void engine_release(struct engine *engine)
{
	pool_release(&engine->pool);
	progress_release(&engine->progress);
	search_cleanup(&engine->search);
	briefing_release(&engine->briefing);
	live_cleanup(&engine->live);
	policy_cleanup(&engine->policy);
	workplace_release(&engine->place);
	free(engine->branch);
}

static double run_time(const struct engine *engine)
{
	return round((clock_now() - engine->clock.zero) * 1e3) / 1e3;
}

static void update_seconds(struct engine *engine)
{
	struct run *run = engine->run;
	double now = run_time(engine), more = (now - run->seconds) * engine->settings->search.jobs;

	/* A run that release 0.1 began has no figure for its earlier part, so it gets none. */
	if (!engine->untimed)
		run->worker_seconds = round((run->worker_seconds + more) * 1e3) / 1e3;
	run->seconds = now;
	engine->checkpoint = clock_now() + CHECKPOINT_SECONDS;
}

static int save(struct engine *engine, struct error *err)
{
	update_seconds(engine);
	engine->unsaved = false;
	if (live_commit(engine->live, err) < 0)
		return -1;
	/* In a long search, libgit2 would keep many versions of the ledger's large tree. */
	if (engine->run->stand_in) {
		repo_close_objects(engine->place.repo);
		malloc_trim(0);
	}
	return 0;
}

/* In a long round, gives finished candidates a ref and tells the journal how long it has been. */
static int checkpoint(struct engine *engine, struct error *err)
{
	if (clock_now() < engine->checkpoint)
		return 0;
	if (engine->unsaved)
		return save(engine, err);
	update_seconds(engine);
	return engine->settings->total_time > 0 ? live_note_seconds(engine->live, err) : 0;
}

/* Keeps the memory of a long search flat. */
static int set_aside(struct engine *engine, struct error *err)
{
	size_t end;

	if (engine->run->candidates.nr < engine->set_aside_at + SET_ASIDE_EVERY)
		return 0;
	engine->set_aside_at = engine->run->candidates.nr;
	end = search_mark_wanted(engine->search);
	progress_clear_rows(&engine->progress);
	return live_set_aside(engine->live, briefing_mark_wanted(&engine->briefing, end), err);
}

static struct entrant entrant_copy(const struct entrant *from)
{
	struct entrant copy = { from->commit, .repeat = from->repeat };

	strvec_extend(&copy.own_checks, &from->own_checks);
	return copy;
}

static struct ticket *start_job(struct engine *engine, const struct step *step)
{
	struct ticket *ticket = pool_add(&engine->pool);

	ticket->job = (struct job){
		.kind = step->job,
		.round = step->round->number,
		.candidate = step->candidate ? candidate_number(step->candidate) : 0,
		.parent = step->candidate	      ? step->candidate->parent
			  : step->job == JOB_VALIDATE ? engine->run->base
						      : step->round->parent,
		.commit = step->commit,
		.observation = json_object_get(step->observation),
		.interactive = engine->interactive && step->job == JOB_PROPOSE,
		.subject = entrant_copy(&step->subject),
		.rival = entrant_copy(&step->rival),
		.pausable = step->pausable,
		.quiet = step->quiet,
		.patient = engine->settings->search.branches > 1 || engine->run->rounds_planned > 1,
		.stage = step->candidate ? step->candidate->stage : 0,
		.taken = step->taken,
		.shuffled = step->shuffled,
	};
	input_complete_job(&ticket->job, &engine->place, engine->run, &engine->briefing);
	if (ticket->job.interactive)
		json_set_string(ticket->job.input, "new_feedback", engine->feedback);
	ticket->alone = step->alone;
	ticket->round = step->round;
	ticket->candidate = step->candidate;
	ticket->row =
		step->job == JOB_BASELINE
			? progress_base_row(&engine->progress)
			: progress_row(&engine->progress, step->round->number, step->candidate);
	progress_set_phase(&engine->progress, ticket->row,
			   job_judges(&ticket->job) ? "awaits evaluator" : "queued", false);
	return ticket;
}

/* Gives when it must be called again, or 0 for never. */
static double tend_baseline(struct engine *engine)
{
	const struct outcome late = { VERDICT_INTERRUPTED, "the run is over" };
	bool proposing = false;

	if (engine->baseline.ticket && search_is_over(engine->search)) {
		if (!engine->baseline.give_up)
			engine->baseline.give_up =
				clock_now() + BASELINE_GRACE_SECONDS + engine->clock.evaluation;
		if (clock_now() < engine->baseline.give_up)
			return engine->baseline.give_up;
		pool_stop(engine->baseline.ticket, &late);
	}
	list_for_each(ticket, &engine->pool.tickets)
		proposing |=
			ticket->job.kind == JOB_PROPOSE && ticket->role && served_by_role(ticket);
	if (!engine->baseline.wanted || !proposing || search_is_halted(engine->search))
		return 0;
	if (!engine->baseline.start)
		engine->baseline.start = clock_now() + engine->baseline.delay;
	if (clock_now() < engine->baseline.start)
		return engine->baseline.start;
	assert(engine->run->rounds.nr);
	engine->baseline.wanted = false;
	engine->baseline.ticket =
		start_job(engine, &(struct step){ .round = list_last(&engine->run->rounds),
						  .job = JOB_BASELINE,
						  .commit = engine->run->base });
	engine->baseline.ticket->extra = true;
	return 0;
}

static void plan_baseline(struct engine *engine)
{
	const struct settings *settings = engine->settings;
	bool by_agent = engine->interactive;

	for (enum role_kind kind = ROLE_PLANNER; kind <= ROLE_EXECUTOR; kind++)
		for (size_t i = 0; i < settings->roles[kind].nr; i++)
			by_agent |= role_uses_model(&settings->roles[kind].v[i]);
	/* With a goal, the base is scored before anything else. */
	if (settings->search.goal != GOAL_NONE || !settings_run_checks(settings) ||
	    engine->run->base_passed || (!by_agent && !engine->pool.launcher->local))
		return;
	engine->baseline.wanted = true;
	engine->baseline.delay = by_agent ? 0 : BASELINE_DELAY_SECONDS;
	engine->pool.has_extra = true;
}

static void take_baseline(struct engine *engine, const struct result *result)
{
	bool same_base = oid_equal(&engine->baseline.ticket->job.base, &engine->run->base);

	engine->baseline.ticket = NULL;
	if (result->base_passed && same_base)
		engine->run->base_passed = result->base_passed;
	if (result->fatal && result->error && !search_is_over(engine->search))
		search_halt(engine->search, STOP_ERROR, result->error);
}

static int note(struct engine *engine, struct candidate *candidate, struct error *err)
{
	if (!candidate->stored && !candidate->began)
		candidate->began = run_time(engine);
	if (!candidate->stored && !candidate->ended &&
	    candidate->outcome.verdict != VERDICT_PENDING)
		candidate->ended = run_time(engine);
	return live_note_candidate(engine->live, candidate, err);
}

static int copy(struct engine *engine, const struct step *step, struct error *err)
{
	struct candidate *made;

	if (copy_make(&made, step, engine->run, &engine->place, engine->policy, err) < 0)
		return -1;
	engine->unsaved |= made != NULL;
	search_copied(engine->search, step->candidate, made);
	return 0;
}

static int take_step(struct engine *engine, const struct step *step, struct error *err)
{
	switch (step->kind) {
	case STEP_START:
		start_job(engine, step);
		break;
	case STEP_CANCEL:
		/* A salvage runs no role, and is what keeps the work. */
		list_for_each(ticket, &engine->pool.tickets)
			if (step->only_proposals ? ticket->job.kind == JOB_PROPOSE
						 : ticket->job.kind != JOB_SALVAGE)
				pool_stop(ticket, &step->outcome);
		break;
	case STEP_NOTE:
		return step->candidate ? note(engine, step->candidate, err)
				       : live_note_round(engine->live, step->round, err);
	case STEP_COPY:
		return copy(engine, step, err);
	case STEP_SAVE_SOON:
		engine->unsaved = true;
		return live_note_run(engine->live, err);
	case STEP_SAVE:
		return save(engine, err);
	case STEP_SAY:
		progress_say(&engine->progress, "%s", step->text);
		break;
	}
	return 0;
}

static int take_signal(struct engine *engine, int signal, struct error *err)
{
	if (engine->signal && clock_now() > engine->signalled + SIGNAL_ECHO_SECONDS)
		return error_set(err, "interrupted again; the next command recovers the run");
	if (engine->signal)
		return 0;
	engine->signal = signal;
	engine->signalled = clock_now();
	progress_say(&engine->progress, "interrupted: saving the work so far");
	search_halt(engine->search, STOP_SIGNAL, NULL);
	return 0;
}

static int take_result(struct engine *engine, const struct ticket *ticket, struct result *result,
		       struct error *err)
{
	struct candidate *candidate = ticket->candidate;
	enum job_kind kind = ticket->job.kind;

	if (kind == JOB_BASELINE) {
		take_baseline(engine, result);
		return 0;
	}
	/* To the search, the salvage's result is that of the proposal. */
	if (kind == JOB_PROPOSE && result->lost && engine->pool.launcher->local) {
		struct step salvage = { .candidate = candidate,
					.round = ticket->round,
					.job = JOB_SALVAGE,
					.commit = candidate->parent };

		start_job(engine, &salvage)->job.cause = xstrdup(outcome_reason(&result->outcome));
		return 0;
	}
	if (kind == JOB_PROPOSE || kind == JOB_SALVAGE) {
		if (inspect_work(candidate, result, engine->place.repo, engine->run, engine->policy,
				 err) < 0)
			return -1;
		engine->unsaved |= candidate_has_commit(candidate);
		if (candidate_has_commit(candidate) &&
		    activity_seconds(&candidate->activity) >= COSTLY_SECONDS)
			engine->checkpoint = clock_now();
	}
	if ((kind == JOB_EVALUATE || kind == JOB_MEASURE) && (result_passed(result) || !candidate))
		engine->clock.evaluation = result->seconds;
	search_job_ended(engine->search, candidate, result);
	return 0;
}

static int take_event(struct engine *engine, double deadline, struct error *err)
{
	const struct audience audience = { engine->run, engine->live, &engine->progress,
					   engine->search, &engine->pool };
	AUTO(event) event = {};

	if (pool_wait(&event, &engine->pool, deadline, err) < 0)
		return -1;
	switch (event.kind) {
	case EVENT_SIGNAL:
		return take_signal(engine, event.signal, err);
	case EVENT_MESSAGE:
		return news_take_message(&audience, event.ticket, event.message, err);
	case EVENT_RESULT:
		if (news_take_result(&audience, event.ticket, &event.result, err) < 0)
			return -1;
		return take_result(engine, event.ticket, &event.result, err);
	case EVENT_DEADLINE:
		break;
	}
	return 0;
}

/* Gives when a limit can next be reached with no event, or 0. */
static double enforce_limits(struct engine *engine)
{
	if (!search_is_halted(engine->search) && live_is_full(engine->live)) {
		AUTO_FREE char *error = xasprintf(
			"the run's record has reached the limit of %zu MiB; go on in a new "
			"run, with --base on this one's branch",
			RECORD_FULL / MIB);

		search_halt(engine->search, STOP_ERROR, error);
	}
	limits_enforce_budget(engine->search, &engine->pool, engine->settings);
	return limits_enforce_time(engine->search, &engine->clock, &engine->pool, engine->settings);
}

static int heed_stop(struct engine *engine, struct error *err)
{
	if (clock_now() < engine->next_look)
		return 0;
	engine->next_look = clock_now() + STOP_LOOK_SECONDS;
	return !engine->signal && live_is_asked_to_stop(engine->live)
		       ? take_signal(engine, SIGINT, err)
		       : 0;
}

static int loop(struct engine *engine, struct error *err)
{
	for (;;) {
		if (heed_stop(engine, err) < 0)
			return -1;
		double deadline = enforce_limits(engine);
		AUTO(step) step = {};

		if (search_next(&step, engine->search)) {
			if (take_step(engine, &step, err) < 0)
				return -1;
			continue;
		}
		if (search_is_over(engine->search) && !engine->baseline.ticket)
			return 0;
		if (!search_is_over(engine->search) &&
		    (checkpoint(engine, err) < 0 || set_aside(engine, err) < 0))
			return -1;
		deadline = clock_earliest(deadline, engine->next_look);
		deadline = clock_earliest(deadline, quiet_tend(&engine->quiet, &engine->pool));
		deadline = clock_earliest(deadline, tend_baseline(engine));
		deadline = clock_earliest(deadline, progress_refresh(&engine->progress));
		if (!search_is_over(engine->search))
			deadline = clock_earliest(deadline, engine->checkpoint);
		if (take_event(engine, deadline, err) < 0)
			return -1;
	}
}

/* The run is all the state there is, so a new one and one that goes on begin alike. */
static void open_run(struct engine *engine, const struct engine_request *request)
{
	const struct launcher *launcher = engine->pool.launcher;
	const struct resumption *asked = request->resumed;
	struct run *run = engine->run;
	int finished = run_finished_rounds(run);

	if (request->interactive || (asked && asked->more_rounds) ||
	    (run->rounds_planned <= finished &&
	     (run->status != STATUS_INTERRUPTED || (asked && asked->feedback)))) {
		run->rounds_planned =
			finished + (request->interactive ? 1 : engine->settings->search.rounds);
		run->part_round = 0;
	}
	if (asked && asked->feedback)
		strvec_push(&run->feedback, asked->feedback);
	run->status = STATUS_RUNNING;
	run->stop = STOP_NONE;
	free(steal(run->error));
	free(steal(run->finished));
	text_replace(&run->version, PACKAGE_VERSION);
	text_replace(&run->launcher, launcher->name);
	/* On a cluster, the nodes choose these and report them. */
	if (launcher->local)
		run_note_sandbox(run, engine->place.backend->name, engine->place.driver->name);
	else
		run_note_sandbox(run, NULL, NULL);
}

static int begin(struct engine *engine, const struct engine_request *request, struct error *err)
{
	const struct settings *settings = engine->settings;
	struct run *run = engine->run;
	struct sequel sequel = {};

	json_replace(&run->config, settings->json);
	if (request->resumed)
		run->resumed_at =
			(struct count){ .known = true, .value = (int64_t)run->candidates.nr };
	if (!run->task)
		run->task = naming_task(settings, request->interactive);
	if (policy_compile(&engine->policy, &settings->config.policy, NULL, err) < 0 ||
	    (request->resumed && sequel_plan(&sequel, request, engine->policy, err) < 0) ||
	    preflight(request, sequel.given && sequel.then == THEN_END, err) < 0 ||
	    engine->pool.launcher->prepare(&engine->place, &run->base, err) < 0 ||
	    pool_catch_signals(&engine->pool, err) < 0)
		return -1;
	open_run(engine, request);
	engine->briefing = (struct briefing){ .repo = request->repo,
					      .policy = engine->policy,
					      .steady = settings->search.steady };
	engine->branch = naming_branch(run);
	engine->search = search_new(
		run, &(struct search_plan){
			     .settings = &settings->search,
			     .evaluators = &settings->roles[ROLE_EVALUATOR],
			     .steady = settings->search.steady && !request->interactive,
			     .has_goal_evaluator = settings->roles[ROLE_GOAL_EVALUATOR].nr,
			     .has_strategist = settings->roles[ROLE_STRATEGIST].nr,
			     .has_validator = settings->roles[ROLE_VALIDATOR].nr,
			     .agents_go_on = search_seeks_one_change(&settings->search) &&
					     settings_execute_by_agents(settings),
			     .sequel = sequel,
			     .observes = json_length(settings->observe),
			     .many_machines = !engine->pool.launcher->local,
			     .branch = engine->branch,
			     .seed = { arc4random(), arc4random(), arc4random() },
		     });
	plan_baseline(engine);
	/* Only the ledger holds a base of uncommitted work; another may lose its refs meanwhile. */
	engine->unsaved = !request->resumed || sequel.given;
	if (live_begin(&engine->live, request->repo, run, err) < 0 ||
	    (!request->resumed && run_is_dirty(run) && save(engine, err) < 0))
		return -1;
	if (request->begun)
		request->begun(run, request->data);
	progress_say(&engine->progress, "run %s%s", run->id,
		     sandbox_name_is_unconfined(settings->sandbox) ? ", with no sandbox" : "");
	return 0;
}

static int conclude(struct engine *engine, struct error *err)
{
	int saved;

	progress_clear_rows(&engine->progress);
	engine->run->finished = clock_timestamp();
	saved = save(engine, err);
	pool_finish(&engine->pool);
	if (engine->settings->roles[ROLE_SETUP].nr)
		snapshot_forget_run(engine->place.repo, engine->run->id);
	return saved < 0 ? -1 : live_end(engine->live, err);
}

int engine_run(struct engine_end *end, const struct engine_request *request, struct error *err)
{
	struct run *run = request->run;
	AUTO(engine) engine = { .run = run, .settings = request->settings };

	engine.place = (struct workplace){ .repo = request->repo, .settings = request->settings };
	engine.pool = (struct pool){
		.place = &engine.place,
		.launcher = launcher_of(request->settings),
		.most = request->settings->search.jobs +
			(search_runs_beside_lanes(&request->settings->search) ? JOBS_BESIDE_LANES
									      : 0),
		.usage = &run->usage,
		.signal_fd = -1,
	};
	engine.interactive = request->interactive;
	engine.feedback = request->resumed ? request->resumed->feedback : NULL;
	engine.next_look = clock_now() + STOP_LOOK_SECONDS;
	engine.clock.zero = clock_now() - run->seconds;
	engine.untimed = run->seconds && !run->worker_seconds;
	engine.checkpoint = clock_now() + CHECKPOINT_SECONDS;
	progress_init(&engine.progress, request->verbosity, request->color, request->interactive);
	engine.progress.narrates =
		engine.progress.terminal && request->settings->search.branches == 1;
	end->stored =
		!begin(&engine, request, err) && !loop(&engine, err) && !conclude(&engine, err);
	end->signal = engine.signal;
	if (!end->stored)
		return -1;
	return run->status == STATUS_FAILED ? error_set(err, "%s", run->error) : 0;
}

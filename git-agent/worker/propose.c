/* The jobs that end in a candidate's commit. */
#include "git-agent/worker/conversation.h"
#include "git-agent/worker/keep.h"
#include "git-agent/worker/pass.h"
#include "lib/path.h"
#include "lib/text.h"
#include "roles/agents/agent.h"

#define SUMMARY_MAX (16 * KIB)
#define LAST_WORDS_MAX 400

/* Candidates take the roles of a list in turn, going on from one round to the next. */
static const struct role_def *whose_turn(const struct worker *worker, enum role_kind kind)
{
	const struct role_list *list = &worker->settings->roles[kind];
	int64_t before = (int64_t)(worker->job->round - 1) * worker->settings->search.branches +
			 worker->job->candidate - 1;

	return list->nr ? &list->v[(size_t)before % list->nr] : NULL;
}

static char *owner_name(const struct worker *worker)
{
	AUTO_FREE char *label = job_label(worker->job);

	return keep_owner(worker->job->run, label);
}

/* Without a planner the plan is empty; if the planner fails there is none. */
static int make_plan(json_object **plan, struct worker *worker, const struct oid *parent,
		     struct error *err)
{
	struct role_call call = { .kind = ROLE_PLANNER, .def = whose_turn(worker, ROLE_PLANNER) };
	AUTO(role_result) planner = {};

	if (call.def && worker_visit(&planner, worker, &call, parent, "planner", err) < 0)
		return -1;
	if (worker_role_failed(worker, &planner))
		return 0;
	*plan = planner.output ? steal(planner.output) : json_object_new_object();
	strbuf_rtrim(&planner.out);
	if (!json_get(*plan, "summary"))
		json_set_string(*plan, "summary", strbuf_str(&planner.out));
	if (!json_get(*plan, "steps"))
		json_set(*plan, "steps", json_object_new_array());
	return 0;
}

/* However the executor ended, what it wrote is kept: as a commit, or else as the worktree. */
static int keep(struct worker *worker, struct worktree **worktree, struct error *err)
{
	AUTO_FREE char *label = job_label(worker->job);
	/* A node lacks the history to fold an attempt in, so cluster/submit.c does that. */
	const struct oid *parent =
		worker->place->on_cluster ? &worker->job->commit : &worker->job->parent;
	const struct keeping keeping = { .repo = worker->place->repo,
					 .run = worker->job->run,
					 .candidate = label,
					 .task = json_get_text(worker->job->input,
							       "goal.objective"),
					 .parent = parent,
					 .policy = worker->policy,
					 .secrets = &worker->secrets };
	struct result *result = &worker->result;
	struct link *link = worker->link;

	/* If the coordinator dies, recovery captures the worktree, and waits for us to let go. */
	process_linger(false);
	if (keep_work(result, *worktree, &keeping, err) < 0 ||
	    (link && link->hand_over && !oid_is_zero(&result->commit) &&
	     link->hand_over(link, &result->commit, err) < 0)) {
		result->commit = (struct oid){};
		return error_prefix(err, "cannot save the executor's work");
	}
	process_linger(true);
	worker->kept = steal(*worktree);
	return 0;
}

static void note_executor(struct worker *worker, const struct role_result *executor,
			  json_object *plan)
{
	const struct role_def *planner = whose_turn(worker, ROLE_PLANNER);
	const char *summary = json_get_string(executor->output, "summary");

	/* With file arguments, it is the plan that says what a candidate is about. */
	if (planner && planner->file_arguments && *json_get_text(plan, "summary"))
		summary = json_get_text(plan, "summary");
	if (summary)
		worker->result.summary = xstrndup(summary, strnlen(summary, SUMMARY_MAX));
	if (!worker_role_failed(worker, executor))
		worker_keep_tail(worker, executor);
}

/* Where a worktree costs nothing, a script's sandbox is built while the planner works. */
static bool warms_up(const struct worker *worker, const struct role_def *executor)
{
	return worker->settings->roles[ROLE_PLANNER].nr && executor && !executor->agent &&
	       !worker->job->interactive && worker->place->driver->layered;
}

static int open_conversation(char **folder, struct worker *worker, const struct role_call *call,
			     struct error *err)
{
	const char *agent = call->def->agent;
	bool found;

	if (!agent_remembers(call->def, &worker->settings->config) || worker->place->on_cluster ||
	    !search_seeks_one_change(&worker->settings->search))
		return 0;
	if (conversation_open(folder, &found, worker->place->repo, worker->job, agent,
			      call->worktree, err) < 0)
		return error_prefix(err,
				    "cannot take up the conversation; --fresh starts a new one");
	if (!found && text_equal(worker->job->last_agent, agent))
		link_post(worker->link, "troubled",
			  json_new_string("the conversation is not on this machine, so a new one "
					  "begins; the files are as they were left"));
	return 0;
}

/* With no agent to talk to, the user gets a shell. */
static int execute(struct role_result *out, struct worker *worker, struct role_call *call,
		   struct error *err)
{
	struct role_call own = *call;
	AUTO_FREE char *conversation = NULL;
	AUTO(strvec) shell = {};
	struct role_def stand_in;

	/* A sandbox that was built ahead is tied to that very call. */
	if (call->warm)
		return worker_run_role(out, worker, call, "executor", err);
	if (worker->job->interactive) {
		own.terminal = TERMINAL_SESSION;
		if (!own.def || !agent_has_interface(own.def, &worker->settings->config)) {
			strvec_push_owned(&shell, path_find_shell());
			stand_in = worker_stand_in(worker, ROLE_EXECUTOR, shell);
			own.def = &stand_in;
			fputs("What you leave in this sandbox is kept and judged when you exit.\n",
			      stderr);
		}
	}
	if (open_conversation(&conversation, worker, &own, err) < 0)
		return -1;
	own.conversation = conversation;
	return worker_run_role(out, worker, &own, "executor", err);
}

/* A script that succeeds has done its job. An agent must say so in the words that we asked for. */
static void explain_no_change(struct result *result, const struct role_def *def,
			      json_object *output)
{
	const char *finding = json_get_string(output, "no_change_needed");
	const char *said = finding ?: json_get_string(output, "summary") ?: json_get_text(output, "reason");
	AUTO_FREE char *words = text_one_line(text_tail(said, LAST_WORDS_MAX), LAST_WORDS_MAX);

	result->nothing_to_do = !def->agent || finding;
	if (!def->agent)
		outcome_set(&result->outcome, VERDICT_PENDING, "the executor changed nothing");
	else if (finding)
		outcome_set(&result->outcome, VERDICT_PENDING, "the agent found nothing to do: %s",
			    words);
	else
		outcome_set(&result->outcome, VERDICT_PENDING,
			    "the agent gave up and changed nothing; %s%s",
			    *words ? "its last words: " : "it said nothing", words);
}

/* While the base fails its checks, there is something to do. */
static int check_base(struct worker *worker, struct error *err)
{
	const struct search_settings *search = &worker->settings->search;
	struct result *result = &worker->result;
	const struct pass *baseline;

	/* A search scores its base before anything else. */
	if (!result->nothing_to_do || !settings_run_checks(worker->settings) ||
	    !oid_equal(&worker->job->parent, &worker->job->base) ||
	    (search->goal != GOAL_NONE && !search->score_per_round))
		return 0;
	if (baseline_get(&baseline, worker, err) < 0)
		return -1;
	result->base_passed = baseline_passed(baseline);
	result->nothing_to_do = result->base_passed == SAID_YES;
	if (!result->nothing_to_do)
		outcome_set(&result->outcome, result->outcome.verdict,
			    "the evaluators %s on the base, yet %s",
			    result->base_passed ? "fail" : "did not finish",
			    result->outcome.reason);
	return 0;
}

static int plan_and_execute(struct role_result *executor, struct worktree **worktree,
			    struct worker *worker, const struct worktree_spec *spec,
			    struct error *err)
{
	struct role_call call = { .kind = ROLE_EXECUTOR, .def = whose_turn(worker, ROLE_EXECUTOR) };
	AUTO_PTR(launch) warm = NULL;
	AUTO_PTR(json) plan = NULL;

	if (warms_up(worker, call.def)) {
		if (worker_open_worktree(worktree, worker, spec, err) < 0)
			return -1;
		call.worktree = *worktree;
		if (worker_warm_role(&warm, worker, &call, err) < 0)
			return -1;
	}
	if (make_plan(&plan, worker, &spec->commit, err) < 0 ||
	    (plan && !*worktree && worker_open_worktree(worktree, worker, spec, err) < 0))
		return -1;
	if (!plan)
		return 0;
	call.worktree = *worktree;
	call.plan = plan;
	if (execute(executor, worker, &call, err) < 0)
		return -1;
	note_executor(worker, executor, plan);
	return 0;
}

/* A node that added nothing to an attempt has no commit, but the candidate will have that one's. */
static bool has_change(const struct worker *worker)
{
	return !oid_is_zero(&worker->result.commit) ||
	       (worker->place->on_cluster &&
		!oid_equal(&worker->job->commit, &worker->job->parent));
}

int work_propose(struct worker *worker, struct error *err)
{
	AUTO_FREE char *owner = owner_name(worker);
	struct worktree_spec spec = { .commit = worker->job->commit,
				      .restricted = true,
				      .owner = owner };
	AUTO_PTR(worktree) worktree = NULL;
	AUTO(role_result) executor = {};
	AUTO(error) later = {};
	int result;

	result = plan_and_execute(&executor, &worktree, worker, &spec, err);
	if (worktree && keep(worker, &worktree, result < 0 ? &later : err) < 0)
		return -1;
	if (result < 0 || worker_has_failed(worker) || has_change(worker) ||
	    worker->job->interactive)
		return result;
	explain_no_change(&worker->result, whose_turn(worker, ROLE_EXECUTOR), executor.output);
	return check_base(worker, err);
}

int work_salvage(struct worker *worker, struct error *err)
{
	AUTO_FREE char *owner = owner_name(worker);
	AUTO_PTR(worktree) worktree = NULL;

	outcome_set(&worker->result.outcome, VERDICT_ROLE_ERROR, "%s", worker->job->cause);
	if (policy_compile(&worker->policy, &worker->settings->config.policy, NULL, err) < 0 ||
	    worktree_adopt(&worktree, worker->place->repo, owner, err) < 0)
		return -1;
	return worktree ? keep(worker, &worktree, err) : 0;
}

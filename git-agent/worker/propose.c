/* The jobs that end in a candidate's commit. */
#include "git-agent/ledger/salvage.h"
#include "git-agent/worker/naming.h"
#include "git-agent/worker/worker.h"
#include "lib/text.h"
#include "worktree/capture/capture.h"
#include "worktree/repo/change.h"

#define LEFT_OUT_MAX 100
#define SUMMARY_MAX (16 * KIB)

/* Candidates take the roles of a list in turn, going on from one round to the next. */
static const struct role_def *whose_turn(const struct worker *worker, enum role_kind kind)
{
	const struct role_list *list = &worker->settings->roles[kind];
	int64_t before =
		(json_get_int(worker->job, "round", 1) - 1) * worker->settings->search.branches +
		json_get_int(worker->job, "candidate", 1) - 1;

	return list->nr ? &list->v[(size_t)before % list->nr] : NULL;
}

static char *owner_name(const struct worker *worker)
{
	AUTO_FREE char *label = job_label(worker->job);

	return salvage_owner(json_get_text(worker->job, "run"), label);
}

/* Without a planner the plan is empty; if the planner fails there is none. */
static int make_plan(json_object **plan, struct worker *worker, const struct oid *parent,
		     struct error *err)
{
	struct role_call call = { .kind = ROLE_PLANNER, .def = whose_turn(worker, ROLE_PLANNER) };
	AUTO(role_result) planner = { 0 };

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

static void refuse(struct worker *worker, const char *reason)
{
	if (!json_get(worker->result, "verdict"))
		give_verdict(worker->result, "out-of-scope", "%s", reason);
}

static int strike_secrets(struct oid *tree, struct worker *worker, const struct oid *parent,
			  struct error *err)
{
	AUTO(strvec) found = { 0 };
	AUTO(strbuf) reason = { 0 };

	if (!worker->secrets.values.nr)
		return 0;
	if (tree_strike_secrets(tree, &found, worker->place->repo, parent, &worker->secrets, err) <
	    0)
		return -1;
	if (!found.nr)
		return 0;
	text_add_path(&reason, found.v[0]);
	strbuf_addstr(&reason, ": the change holds a secret from host.env, which was struck out");
	refuse(worker, reason.buf);
	return 0;
}

static void note_capture(struct worker *worker, const struct capture *capture)
{
	json_object *left_out = json_set(worker->result, "left_out", json_object_new_array());

	for (size_t i = 0; i < capture->left_out.nr && i < LEFT_OUT_MAX; i++)
		json_append(left_out, json_new_path(capture->left_out.v[i]));
	if (capture->refusal)
		refuse(worker, capture->refusal);
}

static int commit_tree(struct worker *worker, const struct oid *tree, const struct oid *parent,
		       struct error *err)
{
	AUTO_FREE char *task = naming_task(worker->settings);
	AUTO_FREE char *message =
		naming_commit_message(task, json_get_string(worker->result, "summary"),
				      json_get_text(worker->job, "run"));
	struct oid parent_tree, commit;

	if (repo_tree_of(&parent_tree, worker->place->repo, parent, err) < 0)
		return -1;
	if (oid_equal(tree, &parent_tree))
		return 0;
	if (repo_commit(&commit, worker->place->repo, tree, parent, 1, message, err) < 0)
		return -1;
	if (worker->link && worker->link->hand_over &&
	    worker->link->hand_over(worker->link, OID_HEX(&commit), err) < 0)
		return -1;
	json_set_string(worker->result, "commit", OID_HEX(&commit));
	return 0;
}

/* However the executor ended, what it wrote is kept: as a commit, or else as the worktree. */
static int keep_work(struct worker *worker, struct worktree **worktree, const struct oid *parent,
		     struct error *err)
{
	AUTO(capture) capture = { 0 };

	/* If the coordinator dies, recovery captures the worktree, and waits for us to let go. */
	process_linger(false);
	if (worktree_capture(&capture, *worktree, &worker->secrets, err) < 0 ||
	    strike_secrets(&capture.tree, worker, parent, err) < 0 ||
	    commit_tree(worker, &capture.tree, parent, err) < 0)
		return error_prefix(err, "cannot save the executor's work");
	process_linger(true);
	note_capture(worker, &capture);
	worker->kept = steal(*worktree);
	return 0;
}

static void note_executor(struct worker *worker, const struct role_result *executor)
{
	const char *summary = json_get_string(executor->output, "summary");

	if (summary)
		json_set(worker->result, "summary",
			 json_new_bytes(summary, strnlen(summary, SUMMARY_MAX)));
	if (!worker_role_failed(worker, executor))
		worker_keep_tail(worker, executor);
}

/* Where a worktree costs nothing, a script's sandbox is built while the planner works. */
static bool warms_up(const struct worker *worker, const struct role_def *executor)
{
	return worker->settings->roles[ROLE_PLANNER].nr && executor && !executor->agent &&
	       worker->place->driver == DRIVER_OVERLAY;
}

static int plan_and_execute(struct worktree **worktree, struct worker *worker,
			    const struct worktree_spec *spec, struct error *err)
{
	struct role_call call = { .kind = ROLE_EXECUTOR, .def = whose_turn(worker, ROLE_EXECUTOR) };
	AUTO_PTR(launch) warm = NULL;
	AUTO(role_result) executor = { 0 };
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
	if (worker_run_role(&executor, worker, &call, "executor", err) < 0)
		return -1;
	note_executor(worker, &executor);
	return 0;
}

int work_propose(struct worker *worker, struct error *err)
{
	AUTO_FREE char *owner = owner_name(worker);
	struct worktree_spec spec = { .restricted = true, .owner = owner };
	AUTO_PTR(worktree) worktree = NULL;
	AUTO(error) later = { 0 };
	int result;

	if (worker_oid(&spec.commit, worker, "commit", err) < 0)
		return -1;
	result = plan_and_execute(&worktree, worker, &spec, err);
	if (worktree && keep_work(worker, &worktree, &spec.commit, result < 0 ? &later : err) < 0)
		return -1;
	return result;
}

int work_salvage(struct worker *worker, struct error *err)
{
	AUTO_FREE char *owner = owner_name(worker);
	AUTO_PTR(worktree) worktree = NULL;
	struct oid parent;

	give_verdict(worker->result, "role-error", "%s", json_get_text(worker->job, "reason"));
	if (worker_oid(&parent, worker, "commit", err) < 0 ||
	    worktree_adopt(&worktree, worker->place->repo, owner, err) < 0)
		return -1;
	return worktree ? keep_work(worker, &worktree, &parent, err) : 0;
}

/* The jobs that are one role looking at one commit. */
#include "git-agent/worker/lack.h"

static int consult(struct role_result *out, struct worker *worker, struct role_call *call,
		   struct error *err)
{
	if (!call->def)
		call->def = worker->settings->roles[call->kind].v;
	return worker_visit(out, worker, call, &worker->job->commit, role_name(call->kind), err);
}

int work_strategist(struct worker *worker, struct error *err)
{
	AUTO(role_result) role = {};

	if (consult(&role, worker, &(struct role_call){ .kind = ROLE_STRATEGIST }, err) < 0)
		return -1;
	if (!worker_role_failed(worker, &role))
		worker->result.output = steal(role.output);
	return 0;
}

int work_goal_evaluator(struct worker *worker, struct error *err)
{
	struct role_call call = { .kind = ROLE_GOAL_EVALUATOR };
	AUTO(role_result) role = {};
	bool by_default;

	if (consult(&role, worker, &call, err) < 0)
		return -1;
	/* Exit status 1 is how a plain command says "not yet". */
	if (role.end != ROLE_EXITED && worker_role_failed(worker, &role))
		return 0;
	by_default = !call.def->file_arguments && !call.def->agent;
	worker->result.output = json_object_new_object();
	json_set_bool(worker->result.output, "goal_reached",
		      !role.exit && json_get_bool(role.output, "goal_reached", by_default));
	return 0;
}

struct role_def worker_stand_in(const struct worker *worker, enum role_kind kind,
				struct strvec argv)
{
	const struct role_def *role = worker->settings->roles[kind].v;

	if (!role)
		return (struct role_def){ .argv = argv };
	return (struct role_def){ .argv = argv,
				  .network = role->network,
				  .host_rules = role->host_rules };
}

int work_diagnose(struct worker *worker, struct error *err)
{
	struct role_def def = worker_stand_in(worker, ROLE_EVALUATOR, worker->job->argv);
	struct role_call call = { .kind = ROLE_EVALUATOR, .def = &def, .watched = true };
	AUTO(role_result) role = {};
	AUTO(lacks) lacks = {};

	if (consult(&role, worker, &call, err) < 0)
		return -1;
	lacks_find(&lacks, &role, worker);
	worker->result.exit = role.exit;
	worker->result.output = json_object_new_object();
	json_set(worker->result.output, "named", json_new_strings(&lacks.named));
	json_set(worker->result.output, "others", json_new_strings(&lacks.others));
	if (role.end == ROLE_LIMIT || role.end == ROLE_TIMEOUT)
		worker_role_failed(worker, &role);
	return 0;
}

int work_shell(struct worker *worker, struct error *err)
{
	AUTO(role_result) role = {};
	struct role_def def = worker_stand_in(worker, ROLE_EXECUTOR, worker->job->argv);
	struct role_call call = { .kind = ROLE_EXECUTOR, .def = &def, .terminal = TERMINAL_SHARED };

	if (consult(&role, worker, &call, err) < 0)
		return -1;
	worker->result.exit = role.exit;
	if (role.end == ROLE_LIMIT)
		worker_role_failed(worker, &role);
	return 0;
}

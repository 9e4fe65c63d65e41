#include "git-agent/engine/engine.h"

#include "git-agent/engine/pool.h"
#include "git-agent/ledger/branch.h"
#include "roles/agents/agent.h"
#include "roles/role.h"

static int check_cascade(const struct settings *settings, struct error *err)
{
	const struct role_list *evaluators = &settings->roles[ROLE_EVALUATOR];

	for (size_t i = 0; i < evaluators->nr; i++) {
		if (!evaluators->v[i].keep)
			continue;
		if (settings->search.goal == GOAL_NONE)
			return error_usage(err,
					   "'keep' goes by a score; add --maximize or --minimize");
		if (i + 1 == evaluators->nr)
			return error_usage(err,
					   "'keep' chooses what goes on to the next evaluator, "
					   "but evaluator %zu is the last",
					   i + 1);
	}
	return 0;
}

int preflight_search(const struct settings *settings, struct error *err)
{
	const struct search_settings *search = &settings->search;

	if (search->goal != GOAL_NONE && !settings->roles[ROLE_EVALUATOR].nr &&
	    !search->score_per_round)
		return error_usage(err, "a goal needs an evaluator that gives the score; "
					"name one with --evaluator");
	if (search->goal == GOAL_NONE &&
	    (search->repeat > 1 || search->min_gain > 0 || search->target.known))
		return error_usage(err, "repeat, min_gain and target are about a score; "
					"add --maximize or --minimize");
	if (settings->roles[ROLE_JUDGE].nr && !settings->roles[ROLE_EVALUATOR].nr)
		return error_usage(
			err, "a judge scores what an evaluator leaves; name one with --evaluator");
	if ((settings->prove || settings->tests.nr) && !settings_run_checks(settings))
		return error_usage(
			err, "'%s' needs a command that runs the tests; name it with --evaluator",
			settings->prove ? "prove" : "tests");
	return check_cascade(settings, err);
}

static int check_session(const struct settings *settings, struct error *err)
{
	const struct role_list *executors = &settings->roles[ROLE_EXECUTOR];

	if (settings->search.branches > 1)
		return error_usage(err, "-i is for one candidate at a time, not %d; add -k 1",
				   settings->search.branches);
	if (!launcher_of(settings)->local)
		return error_usage(err,
				   "-i needs the executor on this machine; add --launcher local");
	for (size_t i = 0; i < executors->nr; i++)
		if (agent_check_interface(&executors->v[i], &settings->config, err) < 0)
			return -1;
	return 0;
}

static bool will_start(const struct engine_request *request, bool only_judges, enum role_kind kind,
		       const struct role_def *def)
{
	if (kind == ROLE_EXECUTOR && request->interactive)
		return agent_has_interface(def, &request->settings->config);
	return !only_judges || (kind != ROLE_EXECUTOR && kind != ROLE_PLANNER);
}

static int check_settings(const struct engine_request *request, bool only_judges, struct error *err)
{
	const struct settings *settings = request->settings;
	bool has_words = settings->config.task || request->interactive || request->resumed;

	if (request->interactive && check_session(settings, err) < 0)
		return -1;
	if (!settings->roles[ROLE_EXECUTOR].nr && !request->interactive && !only_judges)
		return error_usage(err, "there is no executor; name a command with --executor, "
					"or an agent with --agent");
	if (settings->config.exposed_ports.nr && settings->search.jobs > 1)
		return error_usage(
			err, "only one executor at a time can have an exposed port; add -j 1");
	for (int kind = 0; kind < ROLE_KINDS; kind++) {
		for (size_t i = 0; i < settings->roles[kind].nr; i++) {
			const struct role_def *def = &settings->roles[kind].v[i];

			if (!will_start(request, only_judges, kind, def))
				continue;
			if (def->agent && !has_words)
				return error_usage(err, "an agent needs a task, as in: "
							"git agent run \"fix the failing test\"");
			if (role_check(def, &settings->config, &settings->budget, err) < 0)
				return -1;
		}
	}
	return preflight_search(settings, err);
}

/* The settings are stored and published, as the task is. */
static int check_secrets(const struct engine_request *request, struct error *err)
{
	const struct settings *settings = request->settings;
	const char *feedback = request->resumed ? request->resumed->feedback : NULL;
	AUTO(secrets) secrets = {};
	AUTO(strbuf) stored = {};

	secrets_add_variables(&secrets, &settings->config.host_env);
	if (secrets.values.nr)
		strbuf_addf(&stored, "%s%s", json_compact(settings->json), feedback ?: "");
	if (secrets_strike(&secrets, &stored))
		return error_usage(err,
				   "%s holds the value of a secret variable, and would be stored; "
				   "let the role expand it, as in '$NAME'",
				   feedback ? "the feedback or a setting"
					    : "the task or a setting");
	return 0;
}

static int check_leeway(const struct settings *settings, const struct run *run, bool only_judges,
			struct error *err)
{
	const char *reached = usage_reached(&run->usage, &settings->budget);

	if (reached && !only_judges)
		return error_usage(err, "the run has reached limits.%s; raise it with --max-%s",
				   reached, reached);
	if (settings->total_time > 0 && run->seconds >= settings->total_time)
		return error_usage(err, "the run has reached limits.total_time; raise it with "
					"--total-time");
	if (run->stop == STOP_TARGET && !only_judges)
		return error_usage(err, "the run has reached its target; start another with "
					"--base on its branch");
	return 0;
}

int preflight(const struct engine_request *request, bool only_judges, struct error *err)
{
	if (check_settings(request, only_judges, err) < 0 || check_secrets(request, err) < 0 ||
	    (request->resumed &&
	     check_leeway(request->settings, request->run, only_judges, err) < 0))
		return -1;
	if (request->resumed || !request->run->branch_wanted)
		return 0;
	return branch_check_new(request->repo, request->run->branch_wanted, err);
}

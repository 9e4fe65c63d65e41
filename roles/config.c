#include "roles/config.h"

const char *role_name(enum role_kind kind)
{
	static const char *const names[ROLE_KINDS] = {
		[ROLE_SETUP] = "setup",
		[ROLE_OBSERVER] = "observer",
		[ROLE_PLANNER] = "planner",
		[ROLE_EXECUTOR] = "executor",
		[ROLE_EVALUATOR] = "evaluator",
		[ROLE_STRATEGIST] = "strategist",
		[ROLE_GOAL_EVALUATOR] = "goal_evaluator",
		[ROLE_JUDGE] = "judge",
		[ROLE_VALIDATOR] = "validator",
	};

	return names[kind];
}

void role_list_hosts(struct strvec *hosts, const struct role_def *def,
		     const struct role_config *config)
{
	strvec_extend(hosts, &config->policy.network);
	strvec_extend(hosts, &def->network);
	for (size_t i = 0; i < config->host_rules.nr; i++)
		strvec_push(hosts, config->host_rules.v[i].host);
	for (size_t i = 0; i < def->host_rules.nr; i++)
		strvec_push(hosts, def->host_rules.v[i].host);
}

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

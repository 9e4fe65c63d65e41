/* What roles are, and the settings that they all run under. */
#pragma once

#include "roles/network/guard.h"
#include "roles/network/llm.h"
#include "worktree/policy/policy.h"
#include "worktree/sandbox/sandbox.h"

enum role_kind {
	ROLE_SETUP,
	ROLE_OBSERVER,
	ROLE_PLANNER,
	ROLE_EXECUTOR,
	ROLE_EVALUATOR,
	ROLE_STRATEGIST,
	ROLE_GOAL_EVALUATOR,
	ROLE_JUDGE,
	ROLE_VALIDATOR,
	ROLE_KINDS,
};

/* "setup", "planner", "goal_evaluator" and so on. */
const char *role_name(enum role_kind kind);

/* Exactly one of `shell`, `argv` and `agent` is set. */
struct role_def {
	char *shell;
	struct strvec argv;
	char *agent;
	char *model, *prompt;
	struct strvec args; /* more for the agent's command line */
	double timeout;	    /* 0 leaves it to the run's */
	struct strvec network;
	struct host_rules host_rules; /* those of its network rules that have the long form */
	bool personal;		      /* the agent gets the user's own instructions and skills */
	bool gateway; /* it has an agent or a model, or it is a script that may use one */
	/* It gets --input, --output and --worktree, and must write its output. */
	bool file_arguments;
	bool read_only_tmp;

	enum {
		PRIVATE_IF_IT_READS_HIDDEN,
		PRIVATE_ALWAYS,
		PRIVATE_NEVER,
	} privacy;
	struct strvec tests; /* globs of the JUnit files that it writes */
	double keep; /* the share of what it scores that goes on to the next evaluator; or 0 */
};

/* Whether it says if a commit passes, or how it scores. */
static inline bool role_gives_verdict(enum role_kind kind)
{
	return kind == ROLE_EVALUATOR || kind == ROLE_JUDGE || kind == ROLE_VALIDATOR;
}

static inline bool role_uses_model(const struct role_def *def)
{
	return def->agent || def->model;
}

struct role_list {
	struct role_def *v;
	size_t nr;
};

/* Only root could listen below this. */
#define PORT_LOWEST 1024

struct ports {
	int *v;
	size_t nr;
};

struct role_config {
	char *task, *instructions;
	struct policy_spec policy;
	struct strvec host_read, host_env, host_devices, sandbox_args;
	struct host_rules host_rules;
	struct ports host_ports, exposed_ports;
	bool registries;
	double timeout;
	uint64_t limits[RESOURCES]; /* for one role; 0 leaves one to the default */
	struct llm_config llm;
	json_object *agents; /* the manifest's own presets by name, or NULL */
	int max_turns;	     /* of the built-in agent */
};

/* Appends the hosts of all the network rules that a role has, in either form. */
void role_list_hosts(struct strvec *hosts, const struct role_def *def,
		     const struct role_config *config);

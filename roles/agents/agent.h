/* Coding agents as roles: the presets, the user's own, and the built-in one. */
#pragma once

#include "roles/config.h"

/* Checks one entry of the manifest's `agents`. Errors are usage errors. */
MUST_USE int agent_check_definition(const char *name, json_object *definition, struct error *err);

/*
 * Checks before a run that the agent is known and installed, and that it can be
 * held to the settings.
 */
MUST_USE int agent_check(const struct role_def *def, const struct role_config *config,
			 struct error *err);

/* Whether the role is an agent that a person can talk to; one that keeps its conversation. */
bool agent_has_interface(const struct role_def *def, const struct role_config *config);
bool agent_remembers(const struct role_def *def, const struct role_config *config);

/* Fails, with a usage error, for an agent that the user has chosen and cannot talk to. */
MUST_USE int agent_check_interface(const struct role_def *def, const struct role_config *config,
				   struct error *err);

/* Fails, with a usage error, where a vendor's model would be asked of a server that lacks it. */
MUST_USE int agent_check_model(const struct role_def *def, const struct role_config *config,
			       const struct llm *llm, struct error *err);

/* The provider that the agent needs, or NULL if it takes any. */
const char *agent_provider(const struct role_def *def, const struct role_config *config);

/* Whether the role gives a verdict on the work of others. */
static inline bool agent_is_judge(enum role_kind kind)
{
	return kind == ROLE_EVALUATOR || kind == ROLE_GOAL_EVALUATOR;
}

/* Fills an empty spec with the rules for such a role: a judge sees what is hidden from others. */
void agent_policy(struct policy_spec *out, const struct role_config *config, enum role_kind kind);

/* How much of a patch a prompt holds. */
#define AGENT_PATCH_MAX (192 * KIB)

struct agent_call {
	enum role_kind kind;
	const struct role_def *def;
	const struct role_config *config;
	const struct llm *llm;

	/*
	 * The role's input, as in GIT_AGENT_INPUT. Beside the keys that every role
	 * reads it has `round`, `candidate`, `candidates` (k) and `goal.direction`.
	 */
	json_object *input;
	json_object *observation; /* or NULL */
	const char *plan;	  /* or NULL */
	const char *patch;	  /* for an evaluator, else NULL; it may be cut past the limit */

	const char *conversation; /* a folder of the host that holds it and gets it; or NULL */
	bool interactive;	  /* the prompt is an argument, and may be empty */
};

/*
 * Completes a spec that has the worktree, the role's variables and the gateway:
 * the command, its install and its config. `prompt` gets what goes to its stdin.
 *
 * The built-in agent writes {"action": {...}} lines to its descriptor 3.
 */
MUST_USE int agent_prepare(struct sandbox_spec *spec, struct strbuf *prompt,
			   const struct agent_call *call, struct error *err);

/* Has a shell script, if it is not NULL, run in the command's place, with that as "$0" "$@". */
void agent_wrap(struct sandbox_spec *spec, const char *script);

/*
 * Turns the end of an agent's stdout into the role's output, as a script would
 * have written it. It fails with the agent's own words if the agent gave up,
 * and where a verdict is due and there is no clear one.
 *
 * This is all of an agent's output: any code that it runs could write to
 * GIT_AGENT_OUTPUT.
 */
MUST_USE int agent_read_output(json_object **out, const struct agent_call *call,
			       const char *printed, struct error *err);

/* For an agent that exited with a failure: its own words, if they are in its stderr; or NULL. */
MUST_USE char *agent_read_errors(const struct agent_call *call, const char *errors);

/*
 * What an agent is told, in Markdown. Every agent gets the same words. One that `remembers`
 * has been told some of them already.
 */
void prompt_write(struct strbuf *out, const struct agent_call *call, bool remembers);

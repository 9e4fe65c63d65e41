/*
 * Judging actions without running them.
 *
 *	simulation_use_*()	once: what judges
 *	simulation_add*()	what is judged
 *	simulation_print_*()
 */
#pragma once

#include "git-agent/config/settings.h"
#include "git-agent/model/run.h"
#include "lib/error.h"
#include "worktree/policy/rules.h"

struct finding {
	char *id, *tool, *kind;
	struct decision decision;
	struct strvec evidence; /* each is NAME=VALUE */
	size_t position;
};

struct finding_list {
	struct finding *v;
	size_t nr;
};

struct simulation {
	char *name;
	struct rules *rules;		  /* a policy file alone; or else */
	struct policy *roles[ROLE_KINDS]; /* the manifest, with each role's own grants */

	struct finding_list findings, integrity;
	size_t totals[EFFECT_DENY + 1];
	struct strvec notes; /* about deny rules that nearly matched, one for each */
	json_object *noted;
};

MUST_USE int simulation_use_file(struct simulation *simulation, const char *path,
				 struct error *err);
MUST_USE int simulation_use_settings(struct simulation *simulation, const struct settings *settings,
				     struct error *err);

/* Judges one action as a live run would. */
void simulation_add(struct simulation *simulation, const char *id, enum role_kind role,
		    const struct action *action);
void simulation_add_record(struct simulation *simulation, const struct run *run,
			   const struct candidate *only);

/* Judges a trace file as AgentPermit would, and sorts the findings by id. */
MUST_USE int simulation_add_trace(struct simulation *simulation, const char *path,
				  struct error *err);

bool simulation_is_ok(const struct simulation *simulation);
void simulation_release(struct simulation *simulation);

void simulation_print_text(const struct simulation *simulation);
void simulation_print_json(const struct simulation *simulation);
void simulation_print_markdown(const struct simulation *simulation);

/* A line for each finding, for when the user has just named the actions. */
void simulation_print_answers(const struct simulation *simulation);

/* A folder with a policy file and a trace file, under the names that AgentPermit uses. */
#define WORKSPACE_POLICY "agentpermit.policy.json"
#define WORKSPACE_TRACE "agentpermit.trace.json"

/* Writes a sample of both files, or neither. That one exists is a usage error. */
MUST_USE int workspace_create(const char *folder, struct error *err);

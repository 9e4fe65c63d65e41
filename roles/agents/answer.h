/*
 * From what an agent printed to its last word, and from that to a role's output.
 *
 * A definition (roles/agents/preset.h) says where to look, by selectors: "PATH" or
 * "PATH where PATH=VALUE". They apply to each line that is a JSON object, and to
 * an indented object at the end. The last string that is found counts.
 */
#pragma once

#include "roles/config.h"

/* What prompts ask for, and what is looked for here. */
#define ANSWER_COMMIT_OPEN "<commit>"
#define ANSWER_COMMIT_CLOSE "</commit>"
#define ANSWER_VERDICT "VERDICT"
#define ANSWER_SCORE "SCORE"
#define ANSWER_GOAL "GOAL"
#define ANSWER_NO_CHANGE "NO CHANGE NEEDED"

/*
 * Whether a reviewer's score counts: only if its own prompt has ANSWER_SCORE, in
 * capitals, as it takes the place of a measured score from earlier in the chain.
 */
bool answer_has_score(const struct role_def *def);

/* Gives the caller the agent's error, on one line, or NULL. */
MUST_USE char *answer_failure(json_object *definition, const char *printed);

MUST_USE int answer_read(json_object **out, enum role_kind kind, const struct role_def *def,
			 json_object *definition, const char *printed, struct error *err);

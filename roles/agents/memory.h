/*
 * What an agent knows before its prompt: its conversation so far, and the user's own instructions.
 * `definition` is as in preset.h, and `values` holds what the placeholders stand for.
 */
#pragma once

#include "roles/agents/agent.h"

/* Shows the call's conversation where the agent looks, and sets {memory}, {session} and {again}. */
void memory_add_conversation(struct sandbox_spec *spec, const struct agent_call *call,
			     json_object *definition, json_object *values);

MUST_USE int memory_add_personal(struct sandbox_spec *spec, json_object *definition,
				 struct error *err);

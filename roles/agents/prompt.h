/* What an agent is told, in Markdown. Every agent gets the same words. */
#ifndef ROLES_AGENTS_PROMPT_H
#define ROLES_AGENTS_PROMPT_H

#include "roles/agents/agent.h"

void prompt_write(struct strbuf *out, const struct agent_call *call);

#endif

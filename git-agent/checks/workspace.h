/* A folder with a policy file and a trace file, under the names that AgentPermit uses. */
#ifndef CHECKS_WORKSPACE_H
#define CHECKS_WORKSPACE_H

#include "lib/error.h"

#define WORKSPACE_POLICY "agentpermit.policy.json"
#define WORKSPACE_TRACE "agentpermit.trace.json"

/* Writes a sample of both files, or neither. That one exists is a usage error. */
MUST_USE int workspace_create(const char *folder, struct error *err);

#endif

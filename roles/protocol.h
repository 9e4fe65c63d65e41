/* What a role is told and what it may answer: docs/roles.md, as code. */
#pragma once

#include "roles/role.h"

/*
 * Writes the role's files into the empty `folder`, shows that to the sandbox and
 * sets the role's variables and command. Gives the caller the whole input.
 */
MUST_USE int protocol_prepare(json_object **input, struct sandbox_spec *spec, const char *folder,
			      const struct role_call *call, struct error *err);

/* Apart from the rest, as a sandbox may be made before there is a plan. NULL writes nothing. */
MUST_USE int protocol_write_plan(const char *folder, json_object *plan, struct error *err);

/* Moves the artifacts back to `path`, less all but their regular files and folders. */
MUST_USE int protocol_take_artifacts(const char *path, const char *folder, struct error *err);

/* Reads what the role wrote there; NULL if it wrote nothing. */
MUST_USE int protocol_read_output(json_object **output, const char *folder, struct error *err);

MUST_USE int protocol_parse_output(json_object **output, const char *data, size_t len,
				   struct error *err);

/* Checks the types of the keys that mean something for this role. NULL passes. */
MUST_USE int protocol_check_output(json_object *output, enum role_kind kind, struct error *err);

/* What the role says that it spent, less what the gateway has `counted` for it already. */
struct usage protocol_reported_usage(json_object *output, const struct usage *counted);

/*
 * Why an evaluator's checked output is no pass, or NULL. With `explicit`, a pass
 * must be spelt out. The text is lent.
 */
const char *protocol_objection(json_object *output, bool explicit);

/* The number that is the last line printed, or NAN. */
double protocol_printed_score(const char *printed);

/* The shape of policy and trace files. Errors name the place, as in "rules[2].effect". */
#pragma once

#include "lib/json.h"

#define TRACE_FILE_MAX (64 * MIB)

MUST_USE int schema_check_policy(json_object *policy, struct error *err);

/* Reads and checks a trace file's text. */
MUST_USE int schema_parse_trace(json_object **out, const char *data, size_t len, struct error *err);

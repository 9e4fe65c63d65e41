/*
 * What `doctor` and `verify` found: a JSON array of
 * {"id", "status", "summary", "entry"}, to which a probe adds its evidence as
 * "command" and "output".
 */
#pragma once

#include "lib/json.h"

enum check_status {
	CHECK_PASS,
	CHECK_WARN,
	CHECK_FAIL,
	CHECK_SKIP, /* a prerequisite is absent */
};

/* `entry` is the id of the catalog's entry that it concerns, or NULL. The new item is lent. */
json_object *checklist_add(json_object *list, const char *id, enum check_status status,
			   const char *entry, const char *summary, ...) PRINTF(5, 6);

/* Prints the list, or {"ok", "checks"}, on stdout. True if nothing failed. */
bool checklist_print(json_object *list, bool as_json);

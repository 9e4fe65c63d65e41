/*
 * A function that can fail returns 0 or -1 and takes a `struct error *` last.
 * Callers add context on the way up; only commands print. A message names
 * what failed, the value at fault and the next step.
 *
 *	if (fd < 0)
 *		return error_errno(err, "cannot open '%s'", path);
 *	if (parse(text, err) < 0)
 *		return error_prefix(err, "%s", path);
 */
#pragma once

#include "lib/common.h"

struct error {
	char *message;
	int errnum; /* from error_errno(), else 0 */
	bool usage; /* the user asked for something invalid, as against a failure to do it */
};

/* Each of these gives -1, in a way that static analysis can see. */
#define error_set(err, ...) (error_store((err), 0, false, __VA_ARGS__), -1)
#define error_errno(err, ...) (error_store((err), errno, false, __VA_ARGS__), -1)
#define error_usage(err, ...) (error_store((err), 0, true, __VA_ARGS__), -1)
#define error_prefix(err, ...) (error_prepend((err), __VA_ARGS__), -1)

void error_store(struct error *err, int errnum, bool usage, const char *format, ...) PRINTF(4, 5);
void error_prepend(struct error *err, const char *format, ...) PRINTF(2, 3);
void error_release(struct error *err);

/* For best-effort work: true if `result` is success; either way `err` is left clear. */
bool error_ignore(int result, struct error *err);

/* Recognising keys and tokens by their shape, in any bytes, also where JSON has escaped them. */
#pragma once

#include "lib/common.h"

/* No shape is longer than this, or depends on more than this before or after it. */
#define CREDENTIAL_MAX (4 * KIB)

struct credential {
	const char *kind; /* such as "a GitHub token" */
	size_t start, end;
	/* Enough of it to tell it from others, however it was escaped, indented or quoted. */
	char value[CREDENTIAL_MAX];
};

/* Finds the first that starts at `from` or later. Examples and placeholders are passed over. */
MUST_USE bool credential_find(struct credential *out, const char *data, size_t len, size_t from);

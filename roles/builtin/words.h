/* Taking a command line apart where there is no shell to do it. */
#pragma once

#include "lib/error.h"
#include "lib/strvec.h"

/*
 * Splits at spaces, with a POSIX shell's quotes and backslashes. Nothing is
 * expanded. An unquoted operator is an error, so that "a; b" never runs as `a`
 * with surprising arguments.
 */
MUST_USE int words_split(struct strvec *words, const char *line, struct error *err);

/* One spelling for all lines that split alike. The caller frees it. */
ALLOCATES char *words_join(const struct strvec *words);

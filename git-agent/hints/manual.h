/* The catalog as Markdown: docs/troubleshooting.md, or one section of it. */
#ifndef HINTS_MANUAL_H
#define HINTS_MANUAL_H

#include "git-agent/hints/catalog.h"

void manual_print(FILE *out);
void manual_print_entry(FILE *out, const struct catalog_entry *entry);

#endif

/*
 * The ways in which a correct sandbox makes things fail. Hints, doctor, verify
 * and docs/troubleshooting.md all come from this one table.
 */
#pragma once

#include "lib/common.h"

struct catalog_entry {
	const char *id, *title;

	/*
	 * How a message starts, as its program prints it; "*" is any text, "#" a
	 * number and a final "$" the line's end. The list ends in NULL.
	 */
	const char *const *symptoms;

	const char *cause, *fix, *notes; /* sentences, with code in backticks */
	const char
		*yields_to; /* an entry that, where it matches too, explains this one's symptom */
	bool checked;	    /* a setting is involved, and `verify` checks it */
};

/* It ends with a row that has no id. */
extern const struct catalog_entry catalog[];

/* NOLINTBEGIN(bugprone-macro-parentheses): a declarator */
#define catalog_for_each(entry) \
	for (const struct catalog_entry *entry = catalog; (entry)->id; (entry)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* NULL if there is no such entry. */
const struct catalog_entry *catalog_find(const char *id);

/* The catalog as Markdown: docs/troubleshooting.md, or one section of it. */
void manual_print(FILE *out);
void manual_print_entry(FILE *out, const struct catalog_entry *entry);

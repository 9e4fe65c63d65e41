/*
 * Command-line options from a table, which gives parsing, help and completion.
 *
 * Options and arguments mix freely until "--". A value follows as the next
 * word or after "=", or directly after a letter. As in git, letters can be
 * bundled ("-qk4"), a long name can be cut to any unique start, and "--no-NAME"
 * takes an earlier switch back.
 */
#pragma once

#include "lib/error.h"
#include "lib/strvec.h"

/* A table ends with a row that has no help. */
struct option_spec {
	const char *name; /* without the dashes; NULL if there is only a letter */
	char letter;
	const char *value; /* the value's name in help; NULL for a switch */
	const char *help;
};

struct option_use {
	const struct option_spec *spec;
	const char *value; /* "" for a switch */
};

/* What was given, in order. Values point into argv. */
struct options {
	struct option_use *v;
	size_t nr;
	struct strvec args;
	size_t before_dashes; /* how many of those stood before any "--" */
	/* Parsing stops at a request for help, which no table lists. */
	enum {
		HELP_NONE,
		HELP_USAGE,  /* -h */
		HELP_MANUAL, /* --help */
	} help;
};

/* With getopt_long(), so argv[0] is passed over. Errors are usage errors. */
MUST_USE int options_parse(struct options *out, const struct option_spec *table, char **argv,
			   struct error *err);

/* The same for switches, which must be spelt out. Every other word goes to `args`, even "--". */
void options_pick(struct options *out, const struct option_spec *table, char **argv);

/* The last value given for an option, by its name or else its letter; NULL if none was. */
const char *options_get(const struct options *options, const char *name);

/* Lends the first long name that was given among `names`, which have spaces between them. */
const char *options_find(const struct options *options, const char *names);

/* options_get() as a whole number from `min` to `max`; `out` is left alone if none was given. */
MUST_USE int options_get_int(long *out, const struct options *options, const char *name, long min,
			     long max, struct error *err);

/* Gives the caller a table of `own`, which may be NULL, and the rows of `other` in `names`. */
ALLOCATES struct option_spec *options_combine(const struct option_spec *own,
					      const struct option_spec *other, const char *names);

void options_print_help(FILE *out, const struct option_spec *table);

/* The long options on one line, as git's --git-completion-helper gives them. */
void options_print_completion(FILE *out, const struct option_spec *table);

void options_release(struct options *options);

/*
 * What a person sees on stderr while a run goes on: a table that is redrawn in
 * place on a terminal, and plain lines elsewhere.
 */
#pragma once

#include "git-agent/model/run.h"

enum verbosity {
	VERBOSITY_QUIET = -1,
	VERBOSITY_NORMAL,
	VERBOSITY_VERBOSE,
};

/* A line of the table. */
struct progress_row {
	char *label;
	const struct candidate *candidate; /* lent; NULL for the round as a whole */
	int round;
	char *phase; /* NULL when nothing runs */
	double since;
	int64_t tokens;
	struct strbuf recent; /* the end of what it printed */
	size_t unshown;	      /* how much of that -v has yet to show */
};

struct progress {
	enum verbosity verbosity;
	bool terminal, color;
	bool narrates; /* what an agent does stays on the screen, even without -v */
	bool muted;    /* a role has the terminal, so what is to be said waits in `held` */
	struct strbuf held;
	LIST(struct progress_row) rows;
	struct progress_row *base; /* among them, and outlasts rounds; or NULL */
	int drawn;		   /* lines on the screen */
	double due;
};

/* On a terminal that is `shared` with a role, no table is drawn. */
void progress_init(struct progress *progress, enum verbosity verbosity, bool color, bool shared);

/* A line that stays. */
void progress_say(struct progress *progress, const char *format, ...) PRINTF(2, 3);

/* Lends a candidate's row, or for NULL the round's. A new row clears idle ones of earlier rounds.
 */
struct progress_row *progress_row(struct progress *progress, int round,
				  const struct candidate *candidate);
struct progress_row *progress_base_row(struct progress *progress);
void progress_clear_rows(struct progress *progress);

/* What a row is doing from now on, or NULL. Plain lines tell only of roles. */
void progress_set_phase(struct progress *progress, struct progress_row *row, const char *phase,
			bool is_role);
void progress_role_ended(struct progress *progress, struct progress_row *row, int status);
void progress_printed(struct progress *progress, struct progress_row *row, const char *text);

void progress_narrated(struct progress *progress, struct progress_row *row, const char *lines);
void progress_unmute(struct progress *progress);

/* Brings the display up to date if that is due; gives when it next is, or 0 for never. */
double progress_refresh(struct progress *progress);

void progress_release(struct progress *progress);

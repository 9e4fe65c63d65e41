/*
 * What a person sees on stderr while a run goes on: a table that is redrawn in
 * place on a terminal, and plain lines elsewhere.
 */
#ifndef OUTPUT_PROGRESS_H
#define OUTPUT_PROGRESS_H

#include "git-agent/engine/engine.h"

/* A line of the table. Its owner keeps it alive until progress_clear_rows(). */
struct progress_row {
	char *label;
	json_object *entry; /* lent: the record's, for score and verdict */
	char *activity;	    /* NULL when nothing runs */
	double since;
	int64_t tokens;
	struct strbuf recent; /* the end of what it printed */
	size_t unshown;	      /* how much of that -v has yet to show */
};

struct progress {
	enum verbosity verbosity;
	bool terminal, color;
	struct progress_row **rows;
	size_t rows_nr;
	int drawn; /* lines on the screen */
	double due;
};

void progress_init(struct progress *progress, enum verbosity verbosity, bool color);

/* A line that stays. */
void progress_say(struct progress *progress, const char *format, ...) PRINTF(2, 3);

void progress_add_row(struct progress *progress, struct progress_row *row);
void progress_clear_rows(struct progress *progress);

/* What a row is doing from now on, or NULL. Plain lines tell only of roles. */
void progress_set_activity(struct progress *progress, struct progress_row *row,
			   const char *activity, bool is_role);
void progress_role_ended(struct progress *progress, struct progress_row *row, int status);
void progress_printed(struct progress *progress, struct progress_row *row, const char *text);

/* Brings the display up to date if that is due; gives when it next is, or 0 for never. */
double progress_refresh(struct progress *progress);

void progress_row_release(struct progress_row *row);
void progress_release(struct progress *progress);

#endif

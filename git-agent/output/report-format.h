/*
 * How a report looks. report.c decides what it says and calls a format to
 * write it. Every string that a format is given is untrusted.
 */
#pragma once

#include "git-agent/output/report.h"

#define SCORE "%.10g"

/* A candidate, or with no id the base. */
struct plot_point {
	double x;     /* from 0 to the plot's `end` */
	double score; /* NAN for none */
	const char *id;
	enum verdict verdict;
	const struct plot_point *built_on, *merge_of; /* NULL where no line is to be drawn */
};

static inline bool plot_is_best_so_far(const struct plot_point *point)
{
	return !isnan(point->score) && (!point->id || point->verdict == VERDICT_ACCEPTED);
}

/* Points are in the record's order. There is a plot only where one of them has a score. */
struct plot {
	struct plot_point *v;
	size_t nr;
	double end;	   /* above 0 */
	double low, high;  /* they differ */
	double least_step; /* between labels of x */
	const char *unit, *goal;
};

/* Where a score lies between `low` and `high`, from 0 to 1. */
static inline double plot_position(const struct plot *plot, double score)
{
	/* Halved, because the difference of two finite numbers need not be finite. */
	double range = plot->high / 2 - plot->low / 2;

	return range > 0 ? (score / 2 - plot->low / 2) / range : 0.5;
}

/* A step of 1, 2, 5 or 10 times a power of ten, and at least `rough`. */
static inline double plot_step(double rough)
{
	double unit = pow(10, floor(log10(rough)));

	return unit * (rough <= unit ? 1 : rough <= 2 * unit ? 2 : rough <= 5 * unit ? 5 : 10);
}

enum cell_kind {
	CELL_TEXT,
	CELL_CODE,
	CELL_NUMBER,
	CELL_VERDICT,
};

/* A table's columns end with one that has no title. */
struct column {
	const char *title;
	enum cell_kind kind;
};

struct report_format {
	const char *name;
	size_t rows_max;  /* in a table, and candidates shown in detail */
	size_t block_max; /* bytes of output for the result's diff; an eighth for other blocks */
	size_t size_max;  /* of the whole report */

	void (*begin)(struct strbuf *out, const struct word *status, const char *task);
	/* Names and values in turn. */
	void (*facts)(struct strbuf *out, const struct strvec *facts);
	void (*heading)(struct strbuf *out, const char *title);
	void (*paragraph)(struct strbuf *out, const char *text);
	void (*plot)(struct strbuf *out, const struct plot *plot);

	void (*begin_table)(struct strbuf *out, const struct column *columns);
	/* `tone` is that of the row's verdict. */
	void (*row)(struct strbuf *out, const struct column *columns, const struct strvec *cells,
		    enum tone tone);
	const char *end_table;

	/* Lines under a title that folds them away. */
	void (*begin_block)(struct strbuf *out, const char *title, bool diff, bool open);
	void (*line)(struct strbuf *out, const char *line, size_t len, bool diff);
	const char *end_block;

	const char *end;
};

extern const struct report_format report_html, report_markdown;

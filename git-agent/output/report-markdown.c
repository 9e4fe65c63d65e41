#include "git-agent/output/report-format.h"

#include "lib/text.h"

#define PLOT_COLUMNS 56
#define PLOT_ROWS 16

/*
 * No two backticks touch, so that text cannot end the span or the fence that
 * holds it. In a table, a pipe must be escaped even within a span.
 */
static void add_fenced(struct strbuf *out, const char *data, size_t len, bool in_table)
{
	AUTO(strbuf) text = {};

	mention_add_defused(&text, data, len);
	for (const char *at = strbuf_str(&text); *at; at++) {
		if (in_table && *at == '|')
			strbuf_addstr(out, WORD_JOINER "\\");
		strbuf_addch(out, *at);
		if (at[0] == '`' && at[1] == '`')
			strbuf_addstr(out, WORD_JOINER);
	}
}

/* Whether no dialect of Markdown makes anything of this, not even a link. */
static bool is_prose(const char *text)
{
	for (const char *at = text; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr(" ,;%+-/()'", *at) &&
		    !(strchr(".:", *at) &&
		      (!at[1] || at[1] == ' ' || isdigit((unsigned char)at[1]))))
			return false;
	return *text != '/';
}

static void add_inline(struct strbuf *out, const char *text, bool code, bool in_table)
{
	AUTO_FREE char *line = text_one_line(text, 300);
	const char *quote = *line && (code || !is_prose(line)) ? "`" : "";
	bool padded = strchr(line, '`');

	strbuf_addstr(out, padded ? "`` " : quote);
	add_fenced(out, line, strlen(line), in_table);
	strbuf_addstr(out, padded ? " ``" : quote);
}

static void begin(struct strbuf *out, const struct word *status, const char *task)
{
	strbuf_addstr(out, "## ");
	add_inline(out, task, false, false);
	strbuf_addstr(out, "\n\n- **Verdict:** ");
	add_inline(out, status->name, false, false);
	strbuf_addch(out, '\n');
}

static void facts(struct strbuf *out, const struct strvec *list)
{
	for (size_t i = 0; i < list->nr; i += 2) {
		strbuf_addf(out, "- **%s:** ", list->v[i]);
		add_inline(out, list->v[i + 1], false, false);
		strbuf_addch(out, '\n');
	}
}

static void heading(struct strbuf *out, const char *title)
{
	strbuf_addf(out, "\n### %s\n", title);
}

static void paragraph(struct strbuf *out, const char *text)
{
	strbuf_addch(out, '\n');
	add_inline(out, text, false, false);
	strbuf_addch(out, '\n');
}

/* The points after `from` and up to `to`, on one line if there are any. */
static void add_plot_row(struct strbuf *out, const struct plot *plot, double from, double to)
{
	char row[PLOT_COLUMNS + 1] = {};
	size_t unscored = 0, points = 0;
	double best = NAN;

	memset(row, ' ', PLOT_COLUMNS);
	for (const struct plot_point *point = plot->v; point < plot->v + plot->nr; point++) {
		char *mark;

		if (point->x <= from || point->x > to || (!point->id && isnan(point->score)))
			continue;
		points++;
		unscored += isnan(point->score) != 0;
		if (isnan(point->score))
			continue;
		mark = row + lround(plot_position(plot, point->score) * (PLOT_COLUMNS - 1));
		if (plot_is_best_so_far(point)) {
			*mark = '*';
			best = point->score;
		} else if (*mark == ' ') {
			*mark = 'o';
		}
	}
	if (!points)
		return;
	strbuf_addf(out, "%12.8g |%s|", to, row);
	if (!isnan(best))
		strbuf_addf(out, " " SCORE, best);
	if (unscored)
		strbuf_addf(out, " (%zu without a score)", unscored);
	strbuf_addch(out, '\n');
}

/* In text, since forges strip pictures that are not files of their own. */
static void plot(struct strbuf *out, const struct plot *scores)
{
	double step = fmax(plot_step(scores->end / PLOT_ROWS), scores->least_step);

	strbuf_addf(out, "\n```\n%12s  %-*.10g%*.10g\n", scores->unit, PLOT_COLUMNS / 2,
		    scores->low, PLOT_COLUMNS / 2, scores->high);
	for (int row = 0; (row - 1) * step < scores->end; row++)
		add_plot_row(out, scores, (row - 1) * step, row * step);
	strbuf_addf(out, "%14s* the base, or accepted   o not accepted   %s\n```\n", "",
		    scores->goal);
}

static void begin_table(struct strbuf *out, const struct column *columns)
{
	strbuf_addch(out, '\n');
	for (const struct column *column = columns; column->title; column++)
		strbuf_addf(out, "| %s ", column->title);
	strbuf_addstr(out, "|\n");
	for (const struct column *column = columns; column->title; column++)
		strbuf_addstr(out, column->kind == CELL_NUMBER ? "|--:" : "|---");
	strbuf_addstr(out, "|\n");
}

static void row(struct strbuf *out, const struct column *columns, const struct strvec *cells,
		UNUSED enum tone tone)
{
	for (size_t i = 0; i < cells->nr; i++) {
		strbuf_addstr(out, "| ");
		add_inline(out, cells->v[i], columns[i].kind == CELL_CODE, true);
		strbuf_addch(out, ' ');
	}
	strbuf_addstr(out, "|\n");
}

/*
 * Spans mean nothing in a <summary>, so only a title that needs none goes there.
 * Diffs stay folded: the forge shows its own.
 */
static void begin_block(struct strbuf *out, const char *title, bool diff, bool open)
{
	strbuf_addf(out, "\n<details%s><summary>", open && !diff ? " open" : "");
	add_inline(out, is_prose(title) ? title : "Details", false, false);
	strbuf_addf(out, "</summary>\n\n```%s\n", diff ? "diff" : "text");
}

static void line(struct strbuf *out, const char *text, size_t len, UNUSED bool diff)
{
	add_fenced(out, text, len, false);
	strbuf_addch(out, '\n');
}

const struct report_format report_markdown = {
	.name = "md",
	.rows_max = 20,
	.block_max = 24000,
	.size_max = 60000, /* GitHub takes 65,536 characters */
	.begin = begin,
	.facts = facts,
	.heading = heading,
	.paragraph = paragraph,
	.plot = plot,
	.begin_table = begin_table,
	.row = row,
	.end_table = "",
	.begin_block = begin_block,
	.line = line,
	.end_block = "```\n\n</details>\n",
	.end = "",
};

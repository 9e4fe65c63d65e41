#include "git-agent/output/report-format.h"

#include "lib/text.h"

/* The plot, in the units of its viewBox. Candidates without a score lie in a lane below it. */
#define WIDTH 920
#define HEIGHT 316
#define LEFT 80
#define RIGHT 900
#define TOP 16
#define BOTTOM 232
#define MARGIN 16
#define LANE 264
#define CROWD 200 /* more marks than this are drawn smaller */
#define STEPS_MAX MIB
#define CELL 4 /* of two marks this close, one is drawn */

static const char style[] =
	":root{color-scheme:light dark;--page:#f6f7f9;--card:#fff;--ink:#1b1f27;--dim:#5d6675;"
	"--rule:#e1e4ea;--good:#13794a;--bad:#c0342f;--warn:#946200;--accent:#3558c9}\n"
	"@media(prefers-color-scheme:dark){:root{--page:#0f1218;--card:#181c25;--ink:#e6e9ef;"
	"--dim:#97a0b0;--rule:#2a303c;--good:#4cc98a;--bad:#f47c76;--warn:#e2b04a;--accent:#8ba6ff}}\n"
	"body{margin:0 auto;max-width:60rem;padding:2.5rem 1.25rem;background:var(--page);"
	"color:var(--ink);font:15px/1.5 Inter,system-ui,sans-serif}\n"
	"h1{margin:.6rem 0 1.25rem;font-size:1.7rem;line-height:1.25;letter-spacing:-.02em}\n"
	"h2{margin:2rem 0 .7rem;font-size:1.05rem}\n"
	"h1,p,dd,td{overflow-wrap:anywhere}p,dt,th,figcaption{color:var(--dim)}\n"
	"code,pre{font:12.5px/1.55 ui-monospace,'DejaVu Sans Mono',monospace}\n"
	"dl,figure,.table,details{margin:0 0 .6rem;background:var(--card);"
	"border:1px solid var(--rule);border-radius:10px;overflow:auto}\n"
	"dl{display:flex;flex-wrap:wrap;gap:.9rem 2.4rem;padding:1rem 1.25rem}\n"
	"dt,th,figcaption{font-size:.78rem;font-weight:500}dd{margin:0;font-weight:600}\n"
	"figure{padding:.9rem .5rem}figcaption{text-align:center}\n"
	"table{width:100%;border-collapse:collapse;font-size:.88rem}\n"
	"th,td{padding:.45rem .8rem;text-align:left;vertical-align:baseline}\n"
	"td{border-top:1px solid var(--rule)}td.text{min-width:10rem}\n"
	"th,.number,.verdict{white-space:nowrap}\n"
	".number{text-align:right;font-variant-numeric:tabular-nums}\n"
	".good{color:var(--good)}.bad{color:var(--bad)}.warn{color:var(--warn)}"
	".plain{color:var(--dim)}\n"
	"mark,ins,del{background:color-mix(in srgb,currentColor 13%,transparent)}\n"
	"mark{padding:.15em .7em;border-radius:1em;font-size:.8rem;font-weight:600}\n"
	"summary{padding:.55rem 1rem;cursor:pointer;font-size:.88rem}\n"
	"pre{margin:0;padding-bottom:.5rem;border-top:1px solid var(--rule);overflow:auto}\n"
	"pre>*{display:block;white-space:pre-wrap;overflow-wrap:anywhere;"
	"min-height:1.55em;padding:0 1rem;text-decoration:none;font-style:normal}\n"
	"pre b{padding-block:.45rem;background:var(--page)}pre i{color:var(--accent)}\n"
	"ins{color:var(--good)}del{color:var(--bad)}\n"
	"svg text{fill:var(--dim);font-size:12px}svg line{stroke:var(--rule)}\n"
	"svg circle{fill:currentColor;stroke:var(--card);stroke-width:1.5}\n"
	"svg path{fill:none;stroke:var(--good);stroke-width:2;stroke-linejoin:round}\n"
	"svg path.lineage{stroke:var(--dim);stroke-width:1;opacity:.3}\n";

static void add_escaped(struct strbuf *out, const char *data, size_t len)
{
	AUTO(strbuf) text = {};

	text_add_inert(&text, data, len);
	for (const char *at = strbuf_str(&text); *at; at++)
		if (strchr("<>&\"'", *at))
			strbuf_addf(out, "&#%d;", *at);
		else
			strbuf_addch(out, *at);
}

/* `open` and `close` are markup; `text` is not. */
static void add_between(struct strbuf *out, const char *open, const char *text, const char *close)
{
	AUTO_FREE char *line = text_one_line(text, 300);

	strbuf_addstr(out, open);
	add_escaped(out, line, strlen(line));
	strbuf_addstr(out, close);
}

static const char *const tone_classes[] = {
	[TONE_PLAIN] = "plain",	 [TONE_ACTIVE] = "warn", [TONE_GOOD] = "good",
	[TONE_WARNING] = "warn", [TONE_BAD] = "bad",
};

static void add_badge(struct strbuf *out, const char *word, enum tone tone)
{
	strbuf_addf(out, "<mark class=\"%s\">", tone_classes[tone]);
	add_between(out, "", word, "</mark>");
}

static void begin(struct strbuf *out, const struct word *status, const char *task)
{
	strbuf_addstr(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
			   "<meta http-equiv=\"Content-Security-Policy\" "
			   "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
			   "<meta name=\"viewport\" content=\"width=device-width\">\n");
	add_between(out, "<title>", task, "</title>\n");
	strbuf_addf(out, "<style>\n%s</style>\n", style);
	add_badge(out, status->name, status->tone);
	add_between(out, "\n<h1>", task, "</h1>\n");
}

static void facts(struct strbuf *out, const struct strvec *list)
{
	strbuf_addstr(out, "<dl>\n");
	for (size_t i = 0; i < list->nr; i += 2) {
		add_between(out, "<div><dt>", list->v[i], "</dt>");
		add_between(out, "<dd>", list->v[i + 1], "</dd></div>\n");
	}
	strbuf_addstr(out, "</dl>\n");
}

static void heading(struct strbuf *out, const char *title)
{
	add_between(out, "<h2>", title, "</h2>\n");
}

static void paragraph(struct strbuf *out, const char *text)
{
	add_between(out, "<p>", text, "</p>\n");
}

static int plot_x(const struct plot *plot, double x)
{
	return LEFT + MARGIN + (int)(x / plot->end * (RIGHT - LEFT - 2 * MARGIN));
}

static int plot_y(const struct plot *plot, double score)
{
	return isnan(score) ? LANE : BOTTOM - (int)(plot_position(plot, score) * (BOTTOM - TOP));
}

static void add_grid_line(struct strbuf *out, int y, const char *label)
{
	strbuf_addf(out,
		    "<line x1=\"%d\" x2=\"%d\" y1=\"%d\" y2=\"%d\"/>"
		    "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>\n",
		    LEFT, RIGHT, y, y, LEFT - 8, y + 4, label);
}

static void add_axes(struct strbuf *out, const struct plot *plot)
{
	double step = plot_step(plot->high / 7 - plot->low / 7);

	for (int i = 0; i < 12; i++) {
		double score = (ceil(plot->low / step) + i) * step;
		AUTO_FREE char *label = xasprintf("%.8g", score);

		if (score >= plot->low && score <= plot->high)
			add_grid_line(out, plot_y(plot, score), label);
	}
	add_grid_line(out, LANE, "no score");
	step = fmax(plot_step(plot->end / 10), plot->least_step);
	for (int i = 0; i * step <= plot->end; i++)
		strbuf_addf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%.8g</text>\n",
			    plot_x(plot, i * step), HEIGHT - 26, i * step);
	strbuf_addf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>\n",
		    (LEFT + RIGHT) / 2, HEIGHT - 8, plot->unit);
}

static void add_link(struct strbuf *out, const struct plot *plot, const struct plot_point *from,
		     const struct plot_point *to)
{
	if (from && !isnan(from->score) && !isnan(to->score))
		strbuf_addf(out, "<path class=\"lineage\" d=\"M%d %dL%d %d\"/>\n",
			    plot_x(plot, from->x), plot_y(plot, from->score), plot_x(plot, to->x),
			    plot_y(plot, to->score));
}

/* The best so far as steps, over a line to each candidate from what it was built on. */
static void add_lines(struct strbuf *out, const struct plot *plot)
{
	AUTO(strbuf) steps = {};

	for (const struct plot_point *point = plot->v; point < plot->v + plot->nr; point++) {
		add_link(out, plot, point->built_on, point);
		add_link(out, plot, point->merge_of, point);
		if (plot_is_best_so_far(point) && steps.len < STEPS_MAX)
			strbuf_addf(&steps, steps.len ? "H%dV%d" : "M%d %d", plot_x(plot, point->x),
				    plot_y(plot, point->score));
	}
	if (steps.len)
		strbuf_addf(out, "<path d=\"%sH%d\"/>\n", steps.buf, plot_x(plot, plot->end));
}

static void add_mark(struct strbuf *out, bool marked[][HEIGHT / CELL], const struct plot *plot,
		     const struct plot_point *point)
{
	const struct word *verdict = &verdicts[point->verdict];
	int x = plot_x(plot, point->x), y = plot_y(plot, point->score);
	int radius = (plot_is_best_so_far(point) ? 7 : 5) - (plot->nr > CROWD ? 2 : 0);
	AUTO_FREE char *title = NULL;

	if (marked[x / CELL][y / CELL] || (!point->id && isnan(point->score)))
		return;
	marked[x / CELL][y / CELL] = true;
	title = xasprintf(isnan(point->score) ? "%.16s %.16s" : "%.16s %.16s: " SCORE,
			  point->id ?: "the", point->id ? verdict->name ?: "" : "base",
			  point->score);
	strbuf_addf(out, "<circle class=\"%s\" cx=\"%d\" cy=\"%d\" r=\"%d\">",
		    tone_classes[point->id ? verdict->tone : TONE_PLAIN], x, y, radius);
	add_between(out, "<title>", title, "</title></circle>\n");
}

/* The best take their places first, and are drawn over the others. */
static void add_marks(struct strbuf *out, const struct plot *plot)
{
	bool marked[WIDTH / CELL][HEIGHT / CELL] = {};
	AUTO(strbuf) best = {};

	for (size_t i = 0; i < plot->nr; i++)
		if (plot_is_best_so_far(&plot->v[i]))
			add_mark(&best, marked, plot, &plot->v[i]);
	for (size_t i = 0; i < plot->nr; i++)
		add_mark(out, marked, plot, &plot->v[i]);
	strbuf_addstr(out, strbuf_str(&best));
}

static void plot(struct strbuf *out, const struct plot *scores)
{
	strbuf_addf(out,
		    "<figure><svg viewBox=\"0 0 %d %d\" role=\"img\" "
		    "aria-label=\"Each candidate's score and the best so far, by %s\">\n",
		    WIDTH, HEIGHT, scores->unit);
	add_axes(out, scores);
	add_lines(out, scores);
	add_marks(out, scores);
	strbuf_addf(out,
		    "</svg><figcaption><span class=\"good\">&#9679;</span> accepted &emsp; "
		    "&#9679; not accepted &emsp; <span class=\"bad\">&#9679;</span> failed &emsp; "
		    "%s%s</figcaption></figure>\n",
		    scores->v[scores->nr - 1].built_on ? "&#9585; built on &emsp; " : "",
		    scores->goal);
}

static const char *const cell_classes[] = {
	[CELL_TEXT] = "text",
	[CELL_CODE] = "code",
	[CELL_NUMBER] = "number",
	[CELL_VERDICT] = "verdict",
};

static void begin_table(struct strbuf *out, const struct column *columns)
{
	strbuf_addstr(out, "<div class=\"table\"><table>\n<tr>");
	for (; columns->title; columns++)
		strbuf_addf(out, "<th class=\"%s\">%s", cell_classes[columns->kind],
			    columns->title);
	strbuf_addch(out, '\n');
}

static void row(struct strbuf *out, const struct column *columns, const struct strvec *cells,
		enum tone tone)
{
	strbuf_addstr(out, "<tr>");
	for (size_t i = 0; i < cells->nr; i++) {
		strbuf_addf(out, "<td class=\"%s\">", cell_classes[columns[i].kind]);
		if (columns[i].kind == CELL_VERDICT)
			add_badge(out, cells->v[i], tone);
		else if (columns[i].kind == CELL_CODE)
			add_between(out, "<code>", cells->v[i], "</code>");
		else
			add_between(out, "", cells->v[i], "");
	}
	strbuf_addch(out, '\n');
}

static void begin_block(struct strbuf *out, const char *title, UNUSED bool diff, bool open)
{
	add_between(out, open ? "<details open><summary>" : "<details><summary>", title,
		    "</summary><pre>");
}

static const char *diff_tag(char first)
{
	switch (first) {
	case 'd':
		return "b";
	case '@':
		return "i";
	case '+':
		return "ins";
	case '-':
		return "del";
	default:
		return "span";
	}
}

static void line(struct strbuf *out, const char *text, size_t len, bool diff)
{
	const char *tag = diff && len ? diff_tag(*text) : "span";

	strbuf_addf(out, "<%s>", tag);
	add_escaped(out, text, len);
	strbuf_addf(out, "</%s>", tag);
}

const struct report_format report_html = {
	.name = "html",
	.rows_max = 200,
	.block_max = 512 * KIB,
	.size_max = 8 * MIB,
	.begin = begin,
	.facts = facts,
	.heading = heading,
	.paragraph = paragraph,
	.plot = plot,
	.begin_table = begin_table,
	.row = row,
	.end_table = "</table></div>\n",
	.begin_block = begin_block,
	.line = line,
	.end_block = "</pre></details>\n",
	.end = "</html>\n",
};

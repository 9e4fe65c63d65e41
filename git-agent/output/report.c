#include "git-agent/output/report-format.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "git-agent/ledger/record.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "worktree/repo/patch.h"

#define LINE_BYTES_MAX 1000
#define SUMMARY_WIDTH 120
#define PLOT_ROUNDS_MAX 1000000

/* Enough for one more row, or the start of a block, and all the markup that ends a report. */
#define RESERVE (16 * KIB)

struct page {
	struct strbuf out;
	const struct report_format *format;
	struct repo *repo;
	json_object *record;
	json_object *ranking; /* the candidates, best first */
};

static size_t room(const struct page *page)
{
	return page->format->size_max - MIN(page->out.len + RESERVE, page->format->size_max);
}

static bool row_fits(const struct page *page, size_t rows)
{
	return rows < page->format->rows_max && room(page);
}

static void note_left_out(struct page *page, size_t count)
{
	AUTO_FREE char *note = xasprintf("%zu more are in the record.", count);

	if (count)
		page->format->paragraph(&page->out, note);
}

static bool is_minimizing(json_object *record)
{
	return text_equal(json_get_string(record, "config.search.goal"), "minimize");
}

static char *format_score(double score)
{
	return isnan(score) ? xstrdup("") : xasprintf(SCORE, score);
}

static void push_fact(struct strvec *facts, const char *name, char *value)
{
	if (*value)
		strvec_pushl(facts, name, value, NULL);
	free(value);
}

static char *describe_score(json_object *record)
{
	double base = json_get_number(record, "base_score", NAN);
	double best = json_get_number(record, "score", NAN);

	if (isnan(base) || isnan(best) || base == best)
		return format_score(best);
	if (base == 0)
		return xasprintf(SCORE " to " SCORE, base, best);
	return xasprintf(SCORE " to " SCORE " (%+.1f%%)", base, best,
			 (best - base) / fabs(base) * 100);
}

static char *describe_spend(json_object *record)
{
	int64_t in = json_get_int(record, "usage.input_tokens", 0);
	int64_t out = json_get_int(record, "usage.output_tokens", 0);
	double usd = json_get_number(record, "usage.usd", NAN);

	if (!in && !out && !(usd > 0))
		return xstrdup("no tokens");
	return xasprintf(isnan(usd) ? "%" PRId64 " tokens in, %" PRId64 " out, price unknown"
				    : "%" PRId64 " tokens in, %" PRId64 " out, USD %.4g",
			 in, out, usd);
}

static char *describe_sandbox(json_object *record)
{
	const char *backend = json_get_text(record, "sandbox.backend");

	return xstrdup(text_equal(backend, "none") ? "NONE, the roles ran unconfined" : backend);
}

static char *describe_evaluation(json_object *record)
{
	json_for_each(candidate, json_get_array(record, "candidates"))
		if (text_equal(json_get_string(candidate, "verdict"), "accepted") &&
		    !json_get_bool(candidate, "evaluated", false))
			return xstrdup("NONE, the change was not checked");
	return xstrdup("");
}

static void add_facts(struct page *page)
{
	json_object *record = page->record;
	AUTO(strvec) facts = { 0 };

	push_fact(&facts, "Error", text_one_line(json_get_text(record, "error"), 300));
	push_fact(&facts, "Evaluator", describe_evaluation(record));
	push_fact(&facts, "Score", describe_score(record));
	push_fact(&facts, "Candidates", xasprintf("%zu", json_length(page->ranking)));
	push_fact(&facts, "Stopped by", xstrndup(json_get_text(record, "stop"), 20));
	push_fact(&facts, "Time",
		  clock_format_duration(fmin(fabs(json_get_number(record, "seconds", 0)), 1e9)));
	push_fact(&facts, "Spend", describe_spend(record));
	push_fact(&facts, "Sandbox", describe_sandbox(record));
	push_fact(&facts, "Branch", xstrdup(json_get_text(record, "branch")));
	push_fact(&facts, "Base", xstrndup(json_get_text(record, "base"), 12));
	push_fact(&facts, "Run", xstrdup(json_get_text(record, "id")));
	page->format->facts(&page->out, &facts);
}

static void add_point(struct plot *plot, struct plot_point point)
{
	*ARRAY_APPEND(plot->v, plot->nr) = point;
	plot->rounds = MAX(plot->rounds, point.round);
	plot->low = fmin(plot->low, point.score);
	plot->high = fmax(plot->high, point.score);
}

static void add_plot(struct page *page)
{
	struct plot plot = { .low = NAN, .high = NAN, .rounds = 1 };
	double base = json_get_number(page->record, "base_score", NAN);

	plot.goal = is_minimizing(page->record) ? "lower is better" : "higher is better";
	if (!isnan(base))
		add_point(&plot, (struct plot_point){ 0, base, "the", "base" });
	json_for_each(candidate, json_get_array(page->record, "candidates")) {
		int64_t round = json_get_int(candidate, "round", 1);

		add_point(&plot, (struct plot_point){ (int)MAX(1, MIN(round, PLOT_ROUNDS_MAX)),
						      json_get_number(candidate, "score", NAN),
						      json_get_text(candidate, "id"),
						      json_get_text(candidate, "verdict") });
	}
	if (!isnan(plot.low)) {
		if (plot.low == plot.high) {
			plot.low -= 1;
			plot.high += 1;
		}
		page->format->heading(&page->out, "Score by round");
		page->format->plot(&page->out, &plot);
	}
	free(plot.v);
}

static void add_rank(struct page *page, const struct column *columns, json_object *candidate)
{
	AUTO(strvec) cells = { 0 };

	strvec_push(&cells, json_get_text(candidate, "id"));
	strvec_push(&cells, json_get_string(candidate, "verdict") ?: "running");
	strvec_push_owned(&cells, format_score(json_get_number(candidate, "score", NAN)));
	strvec_push_owned(&cells, record_describe_size(candidate));
	strvec_push_owned(&cells,
			  text_one_line(json_get_text(candidate, "summary"), SUMMARY_WIDTH));
	strvec_push_owned(&cells, text_one_line(json_get_text(candidate, "reason"), 200));
	page->format->row(&page->out, columns, &cells);
}

static void add_ranking(struct page *page)
{
	static const struct column columns[] = {
		{ "Candidate", CELL_NUMBER },
		{ "Verdict", CELL_VERDICT },
		{ "Score", CELL_NUMBER },
		{ "Lines", CELL_NUMBER },
		{ "Summary", CELL_TEXT },
		{ "Reason", CELL_TEXT },
		{ 0 },
	};
	size_t rows = 0, total = json_length(page->ranking);

	if (!total)
		return;
	page->format->heading(&page->out, "Ranking");
	page->format->begin_table(&page->out, columns);
	for (; rows < total && row_fits(page, rows); rows++)
		add_rank(page, columns, json_object_array_get_idx(page->ranking, rows));
	strbuf_addstr(&page->out, page->format->end_table);
	note_left_out(page, total - rows);
}

static const struct column action_columns[] = {
	{ "Candidate", CELL_NUMBER }, { "Effect", CELL_VERDICT }, { "Action", CELL_CODE },
	{ "Rule", CELL_CODE },	      { "Reason", CELL_TEXT },	  { 0 },
};

static void add_action(struct page *page, const char *who, json_object *action)
{
	AUTO(strvec) cells = { 0 };

	strvec_pushl(&cells, who, json_get_text(action, "effect"), NULL);
	strvec_pushf(&cells, "%.20s %.160s", json_get_text(action, "kind"),
		     record_action_subject(action));
	strvec_push_owned(&cells, text_one_line(json_get_text(action, "rule"), 40));
	strvec_push_owned(&cells, text_one_line(json_get_text(action, "reason"), 160));
	page->format->row(&page->out, action_columns, &cells);
}

/* Adds, from the record's rounds or candidates, the actions that had this effect. */
static void add_actions_of(struct page *page, const char *owners, const char *effect, size_t *rows,
			   size_t *total)
{
	json_for_each(owner, json_get_array(page->record, owners))
		json_for_each(action, json_get_array(owner, "actions")) {
			if (!text_equal(json_get_string(action, "effect"), effect))
				continue;
			if (!(*total)++) {
				page->format->heading(&page->out, "Refused and warned actions");
				page->format->begin_table(&page->out, action_columns);
			}
			if (!row_fits(page, *rows))
				continue;
			add_action(page, json_get_text(owner, "id"), action);
			(*rows)++;
		}
}

static void add_actions(struct page *page)
{
	size_t rows = 0, total = 0;

	add_actions_of(page, "candidates", "deny", &rows, &total);
	add_actions_of(page, "rounds", "deny", &rows, &total);
	add_actions_of(page, "candidates", "warn", &rows, &total);
	add_actions_of(page, "rounds", "warn", &rows, &total);
	if (total)
		strbuf_addstr(&page->out, page->format->end_table);
	note_left_out(page, total - rows);
}

static const char *add_line(struct page *page, const char *text, const char *end, bool diff)
{
	const char *newline = memchr(text, '\n', end - text) ?: end;
	size_t len = newline - text - (newline > text && newline[-1] == '\r');
	AUTO(strbuf) line = { 0 };

	strbuf_add(&line, text, MIN(len, LINE_BYTES_MAX));
	if (len > LINE_BYTES_MAX)
		strbuf_addstr(&line, " [cut]");
	page->format->line(&page->out, strbuf_str(&line), line.len, diff);
	return newline + (newline < end);
}

struct block {
	const char *title;
	size_t max;
	bool diff, open;
};

static void add_block(struct page *page, const struct block *block, const char *text, size_t len)
{
	static const char cut[] = "[cut here; the ledger has the rest]";
	size_t limit = page->out.len + MIN(block->max, room(page));
	const char *end = text + len;

	if (!len || !room(page))
		return;
	page->format->begin_block(&page->out, block->title, block->diff, block->open);
	while (text < end && page->out.len < limit)
		text = add_line(page, text, end, block->diff);
	if (text < end)
		page->format->line(&page->out, cut, strlen(cut), false);
	strbuf_addstr(&page->out, page->format->end_block);
}

/* What leads from the commit under the key `from` to `owner`'s own. */
static int add_diff(struct page *page, const struct block *block, json_object *owner,
		    const char *from, struct error *err)
{
	AUTO(strbuf) diff = { 0 };
	struct oid before, after;

	if (!oid_parse(&before, json_get_string(owner, from)) ||
	    !oid_parse(&after, json_get_string(owner, "commit")) || !room(page))
		return 0;
	if (patch_add_readable(&diff, page->repo, &before, &after, block->max, err) < 0)
		return -1;
	add_block(page, block, strbuf_str(&diff), diff.len);
	return 0;
}

/* Where the ranking has not shown all of it. */
static void add_summary(struct page *page)
{
	json_object *best = record_accepted(page->record, json_get_string(page->record, "commit"));
	const char *text = json_get_text(best, "summary");
	struct block block = { "What the executor says", page->format->block_max / 4,
			       .open = true };

	if (strlen(text) > SUMMARY_WIDTH || strchr(text, '\n'))
		add_block(page, &block, text, strlen(text));
}

static int add_result(struct page *page, struct error *err)
{
	struct block block = { "From the base to the review branch", page->format->block_max,
			       .diff = true, .open = true };

	if (!json_get_string(page->record, "commit") || !room(page))
		return 0;
	page->format->heading(&page->out, "The change");
	add_summary(page);
	return add_diff(page, &block, page->record, "base", err);
}

static int add_candidate(struct page *page, json_object *candidate, struct error *err)
{
	const char *id = json_get_text(candidate, "id");
	const char *output = json_get_text(candidate, "output_tail");
	AUTO_FREE char *changed = xasprintf("%.20s: what it changed", id);
	AUTO_FREE char *printed = xasprintf("%.20s: what was printed last", id);
	size_t max = page->format->block_max / 8;

	if (add_diff(page, &(struct block){ changed, max, .diff = true }, candidate, "parent",
		     err) < 0)
		return -1;
	if (report_is_failure(json_get_string(candidate, "verdict")))
		add_block(page, &(struct block){ .title = printed, .max = max }, output,
			  strlen(output));
	return 0;
}

/* A lone accepted candidate is the result, which has been shown. */
static int add_candidates(struct page *page, struct error *err)
{
	size_t total = json_length(page->ranking), shown = 0;
	size_t before = page->out.len, after;

	if (total == 1 && json_get_string(page->record, "commit"))
		return 0;
	page->format->heading(&page->out, "Candidates");
	after = page->out.len;
	for (; shown < total && row_fits(page, shown); shown++)
		if (add_candidate(page, json_object_array_get_idx(page->ranking, shown), err) < 0)
			return -1;
	if (page->out.len == after)
		strbuf_setlen(&page->out, before);
	else
		note_left_out(page, total - shown);
	return 0;
}

static int write_page(struct page *page, struct error *err)
{
	const char *task = json_get_text(page->record, "task");
	AUTO_FREE char *title = report_title(page->record);

	page->format->begin(&page->out, json_get_text(page->record, "status"), title);
	add_facts(page);
	if (*task && strcmp(task, title) != 0)
		add_block(page, &(struct block){ .title = "The whole task", .max = 4 * KIB }, task,
			  strlen(task));
	add_plot(page);
	add_ranking(page);
	add_actions(page);
	if (add_result(page, err) < 0 || add_candidates(page, err) < 0)
		return -1;
	strbuf_addstr(&page->out, page->format->end);
	return 0;
}

char *report_title(json_object *record)
{
	const char *task = json_get_text(record, "task");
	AUTO_FREE char *first = NULL;

	task += strspn(task, " \t\r\n");
	first = xstrndup(task, strcspn(task, "\n"));
	return text_one_line(*first ? first : json_get_text(record, "id"), 100);
}

int report_render(struct strbuf *out, const char *format, struct repo *repo, json_object *record,
		  struct error *err)
{
	AUTO_PTR(json) ranking = record_ranking(record);
	struct page page = { .repo = repo, .record = record, .ranking = ranking };
	int result;

	page.format = text_equal(format, report_html.name) ? &report_html : &report_markdown;
	if (!text_equal(format, page.format->name))
		return error_usage(err, "'%s' is not a report format; use md or html", format);
	result = write_page(&page, err);
	strbuf_add(out, strbuf_str(&page.out), page.out.len);
	strbuf_release(&page.out);
	return result;
}

#include "git-agent/output/report-format.h"

#include "git-agent/output/display.h"
#include "git-agent/output/evidence.h"
#include "git-agent/output/timeline.h"
#include "git-agent/search/rank.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "worktree/repo/patch.h"

#define LINE_BYTES_MAX 1000
#define DIFF_FILE_MAX (2 * MIB)
#define SUMMARY_WIDTH 120
/* A fetched record can hold any number. */
#define PLOT_END_MAX 1e15
/* With more candidates, lines between them all would hide the marks. */
#define PLOT_LINKED_MAX 200

/* Enough for one more row, or the start of a block, and all the markup that ends a report. */
#define RESERVE (16 * KIB)

struct page {
	struct strbuf out;
	const struct report_format *format;
	struct repo *repo;
	const struct run *run;
	struct candidates ranking;
	struct timeline timeline;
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

static char *format_score(struct score score)
{
	return score.known ? xasprintf(SCORE, score.value) : xstrdup("");
}

static void push_fact(struct strvec *facts, const char *name, char *value)
{
	if (*value)
		strvec_pushl(facts, name, value, NULL);
	free(value);
}

static char *describe_score(const struct run *run)
{
	double base = run->base_score.value, best = run_score(run).value;

	if (!run->base_score.known || !run_score(run).known || base == best)
		return format_score(run_score(run));
	if (base == 0)
		return xasprintf(SCORE " to " SCORE, base, best);
	return xasprintf(SCORE " to " SCORE " (%+.1f%%)", base, best,
			 (best - base) / fabs(base) * 100);
}

static char *describe_spend(const struct usage *usage)
{
	if (!usage->input_tokens && !usage->output_tokens && usage->usd <= 0)
		return xstrdup("no tokens");
	return xasprintf(usage->usd_unknown ? "%" PRId64 " tokens in, %" PRId64
					      " out, price unknown"
					    : "%" PRId64 " tokens in, %" PRId64 " out, USD %.4g",
			 usage->input_tokens, usage->output_tokens, usage->usd);
}

static char *describe_evaluation(const struct run *run)
{
	list_for_each(candidate, &run->candidates)
		if (candidate_is_accepted(candidate) && !candidate->evaluated)
			return xstrdup("NONE, the change was not checked");
	return xstrdup("");
}

static void add_facts(struct page *page)
{
	const struct run *run = page->run;
	enum conclusion conclusion = run_conclusion(run);
	AUTO(strvec) facts = {};

	if (run->status != STATUS_RUNNING && conclusion != CONCLUSION_CHANGED)
		push_fact(&facts, "Conclusion", xstrdup(conclusions[conclusion].name));
	push_fact(&facts, "Error", text_one_line(run->error ?: "", 300));
	push_fact(&facts, "In doubt", text_one_line(run_doubt(run) ?: "", 300));
	push_fact(&facts, "Evaluator", describe_evaluation(run));
	push_fact(&facts, "Score", describe_score(run));
	evidence_list(&facts, run, run_winner(run));
	push_fact(&facts, "Candidates", xasprintf("%zu", run->candidates.nr));
	push_fact(&facts, "Stopped by", xstrdup(stops[run->stop].name ?: ""));
	push_fact(&facts, "Time", clock_format_duration(fmin(fabs(run->seconds), 1e9)));
	push_fact(&facts, "Workers", timeline_describe_workers(run));
	push_fact(&facts, "Spend", describe_spend(&run->usage));
	push_fact(&facts, "Sandbox", xstrdup(run_was_unconfined(run) ? "NONE, the roles ran unconfined" : run->sandbox.backend ?: ""));
	push_fact(&facts, "Branch", xstrdup(run->branch ?: ""));
	push_fact(&facts, "Base", xstrndup(OID_HEX(&run->base), 12));
	push_fact(&facts, "Run", xstrdup(run->id));
	page->format->facts(&page->out, &facts);
}

/* The base comes first, so each candidate's point is one further than its milestone. */
static const struct plot_point *point_of(const struct plot *plot, const struct timeline *timeline,
					 const struct milestone *milestone)
{
	return milestone ? plot->v + 1 + (milestone - timeline->v) : NULL;
}

static void add_plot(struct page *page, const char *title, struct plot plot, bool by_cost)
{
	const struct timeline *timeline = &page->timeline;
	struct score base = page->run->base_score;
	AUTO_FREE struct plot_point *points = xcalloc(timeline->nr + 1, sizeof(*points));

	plot.v = points;
	plot.nr = timeline->nr + 1;
	plot.goal = run_goal(page->run) == GOAL_MINIMIZE ? "lower is better" : "higher is better";
	plot.low = plot.high = points->score = base.known ? base.value : NAN;
	for (const struct milestone *at = timeline->v; at < timeline->v + timeline->nr; at++) {
		const struct candidate *candidate = at->candidate;
		struct plot_point *point = points + 1 + (at - timeline->v);

		*point = (struct plot_point){ fmin(fmax(by_cost ? at->cost : at->when, 0),
						   PLOT_END_MAX),
					      candidate->score.known ? candidate->score.value : NAN,
					      candidate->id, candidate->outcome.verdict };
		if (!by_cost && timeline->nr <= PLOT_LINKED_MAX) {
			point->built_on = point_of(&plot, timeline, at->built_on) ?: points;
			point->merge_of = point_of(&plot, timeline, at->merge_of);
		}
		plot.end = fmax(plot.end, point->x);
		plot.low = fmin(plot.low, point->score);
		plot.high = fmax(plot.high, point->score);
	}
	if (isnan(plot.low))
		return;
	if (plot.low == plot.high) {
		plot.low -= 1;
		plot.high += 1;
	}
	plot.end = fmax(plot.end, 1e-6);
	page->format->heading(&page->out, title);
	page->format->plot(&page->out, &plot);
}

static void add_plots(struct page *page)
{
	if (page->timeline.timed)
		add_plot(page, "Score by time", (struct plot){ .unit = "seconds" }, false);
	else
		add_plot(page, "Score by round", (struct plot){ .unit = "round", .least_step = 1 },
			 false);
	if (page->timeline.nr > 1)
		add_plot(page, "Score by cost", (struct plot){ .unit = page->timeline.cost_unit },
			 true);
}

static char *describe_parents(const struct milestone *milestone)
{
	return xasprintf("%s%s%s", milestone_id(milestone->built_on) ?: "base",
			 milestone->merge_of ? " + " : "", milestone_id(milestone->merge_of) ?: "");
}

static void add_ancestor(struct page *page, const struct column *columns,
			 const struct milestone *milestone)
{
	const struct candidate *candidate = milestone->candidate;
	const struct word *verdict = &verdicts[candidate->outcome.verdict];
	AUTO(strvec) cells = {};

	strvec_push(&cells, candidate->id);
	strvec_push_owned(&cells, describe_parents(milestone));
	strvec_push(&cells, verdict->name ?: statuses[STATUS_RUNNING].name);
	strvec_push_owned(&cells, format_score(candidate->score));
	strvec_pushf(&cells, "%zu", milestone->offspring);
	strvec_push_owned(&cells, text_one_line(candidate->summary ?: "", SUMMARY_WIDTH));
	page->format->row(&page->out, columns, &cells, verdict->tone);
}

/* From the result back to the base. The ranking says what the other candidates were built on. */
static void add_lineage(struct page *page)
{
	static const struct column columns[] = {
		{ "Candidate", CELL_NUMBER },
		{ "Built on", CELL_NUMBER },
		{ "Verdict", CELL_VERDICT },
		{ "Score", CELL_NUMBER },
		{ "Tries from it", CELL_NUMBER },
		{ "Summary", CELL_TEXT },
		{},
	};
	const struct candidate *winner = run_winner(page->run);
	size_t rows = 0, left_out = 0;

	if (!winner || !page->timeline.branches)
		return;
	page->format->heading(&page->out, "Lineage of the result");
	page->format->begin_table(&page->out, columns);
	for (const struct milestone *at = timeline_find(&page->timeline, winner->id); at;
	     at = at->built_on)
		if (row_fits(page, rows++))
			add_ancestor(page, columns, at);
		else
			left_out++;
	strbuf_addstr(&page->out, page->format->end_table);
	note_left_out(page, left_out);
}

static void add_rank(struct page *page, const struct column *columns,
		     const struct candidate *candidate)
{
	const struct word *verdict = &verdicts[candidate->outcome.verdict];
	AUTO(strvec) cells = {};

	strvec_pushl(&cells, candidate->id, verdict->name ?: statuses[STATUS_RUNNING].name, NULL);
	strvec_push_owned(&cells, format_score(candidate->score));
	strvec_push_owned(&cells, describe_size(candidate));
	strvec_push_owned(&cells, text_one_line(candidate->summary ?: "", SUMMARY_WIDTH));
	strvec_push_owned(&cells, text_one_line(outcome_reason(&candidate->outcome), 200));
	if (page->timeline.branches)
		strvec_push_owned(&cells,
				  describe_parents(timeline_find(&page->timeline, candidate->id)));
	page->format->row(&page->out, columns, &cells, verdict->tone);
}

static void add_ranking(struct page *page)
{
	const struct column columns[] = {
		{ "Candidate", CELL_NUMBER },
		{ "Verdict", CELL_VERDICT },
		{ "Score", CELL_NUMBER },
		{ "Lines", CELL_NUMBER },
		{ "Summary", CELL_TEXT },
		{ "Reason", CELL_TEXT },
		{ page->timeline.branches ? "Built on" : NULL, CELL_NUMBER },
		{},
	};
	size_t rows = 0, total = page->ranking.nr;

	if (!total)
		return;
	page->format->heading(&page->out, "Ranking");
	page->format->begin_table(&page->out, columns);
	for (; rows < total && row_fits(page, rows); rows++)
		add_rank(page, columns, page->ranking.v[rows]);
	strbuf_addstr(&page->out, page->format->end_table);
	note_left_out(page, total - rows);
}

static const struct column action_columns[] = {
	{ "Candidate", CELL_NUMBER }, { "Effect", CELL_VERDICT }, { "Action", CELL_CODE },
	{ "Rule", CELL_CODE },	      { "Reason", CELL_TEXT },	  {},
};

struct action_table {
	size_t rows, total;
};

/* Adds the actions that had this effect. `who` is a candidate's id, or "" for a round. */
static void add_actions_of(struct page *page, struct action_table *table, const char *who,
			   const struct activity *activity, enum effect effect)
{
	json_for_each(action, activity->actions) {
		AUTO(strvec) cells = {};

		if (!action_has_effect(action, effect))
			continue;
		if (!table->total++) {
			page->format->heading(&page->out, "Refused and warned actions");
			page->format->begin_table(&page->out, action_columns);
		}
		if (!row_fits(page, table->rows))
			continue;
		strvec_pushl(&cells, who, effect_name(effect), NULL);
		strvec_pushf(&cells, "%.20s %.160s", json_get_text(action, "kind"),
			     describe_subject(action));
		strvec_push_owned(&cells, text_one_line(json_get_text(action, "rule"), 40));
		strvec_push_owned(&cells, text_one_line(json_get_text(action, "reason"), 160));
		page->format->row(&page->out, action_columns, &cells,
				  effect == EFFECT_DENY ? TONE_BAD : TONE_WARNING);
		table->rows++;
	}
}

static void add_actions(struct page *page)
{
	struct action_table table = {};

	for (enum effect effect = EFFECT_DENY; effect != EFFECT_ALLOW; effect--) {
		list_for_each(candidate, &page->run->candidates)
			add_actions_of(page, &table, candidate->id, &candidate->activity, effect);
		list_for_each(round, &page->run->rounds)
			add_actions_of(page, &table, "", &round->activity, effect);
	}
	if (table.total)
		strbuf_addstr(&page->out, page->format->end_table);
	note_left_out(page, table.total - table.rows);
}

static const char *add_line(struct page *page, const char *text, const char *end, bool diff)
{
	const char *newline = memchr(text, '\n', end - text) ?: end;
	size_t len = newline - text - (newline > text && newline[-1] == '\r');
	AUTO(strbuf) line = {};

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

/* `to` may be zero, which adds nothing. */
static int add_diff(struct page *page, const struct block *block, const struct oid *from,
		    const struct oid *to, struct error *err)
{
	AUTO(changes) changes = {};
	AUTO(strbuf) diff = {};

	if (oid_is_zero(to) || !room(page))
		return 0;
	if (changes_list(&changes, page->repo, from, to, err) < 0 ||
	    patch_add_readable(&diff, page->repo, &changes, block->max, DIFF_FILE_MAX, err) < 0)
		return -1;
	add_block(page, block, strbuf_str(&diff), diff.len);
	return 0;
}

/* Where the ranking has not shown all of it. */
static void add_summary(struct page *page)
{
	const struct candidate *winner = run_winner(page->run);
	const char *text = winner && winner->summary ? winner->summary : "";
	struct block block = { "What the executor says", page->format->block_max / 4,
			       .open = true };

	if (strlen(text) > SUMMARY_WIDTH || strchr(text, '\n'))
		add_block(page, &block, text, strlen(text));
}

static int add_result(struct page *page, struct error *err)
{
	struct block block = { "From the base to the review branch", page->format->block_max,
			       .diff = true, .open = true };

	if (!run_has_result(page->run) || !room(page))
		return 0;
	page->format->heading(&page->out, "The change");
	add_summary(page);
	return add_diff(page, &block, &page->run->base, &page->run->commit, err);
}

static int add_candidate(struct page *page, const struct candidate *candidate, struct error *err)
{
	const char *id = candidate->id, *output = candidate->output_tail ?: "";
	AUTO_FREE char *changed = xasprintf("%.20s: what it changed", id);
	AUTO_FREE char *printed = xasprintf("%.20s: what was printed last", id);
	size_t max = page->format->block_max / 8;

	if (add_diff(page, &(struct block){ changed, max, .diff = true }, &candidate->parent,
		     &candidate->commit, err) < 0)
		return -1;
	if (verdict_is_failure(candidate->outcome.verdict))
		add_block(page, &(struct block){ .title = printed, .max = max }, output,
			  strlen(output));
	return 0;
}

/* A lone accepted candidate is the result, which has been shown. */
static int add_candidates(struct page *page, struct error *err)
{
	size_t total = page->ranking.nr, shown = 0;
	size_t before = page->out.len, after;

	if (total == 1 && run_is_proven(page->run))
		return 0;
	page->format->heading(&page->out, "Candidates");
	after = page->out.len;
	for (; shown < total && row_fits(page, shown); shown++)
		if (add_candidate(page, page->ranking.v[shown], err) < 0)
			return -1;
	if (page->out.len == after)
		strbuf_setlen(&page->out, before);
	else
		note_left_out(page, total - shown);
	return 0;
}

static int write_page(struct page *page, struct error *err)
{
	const char *task = page->run->task ?: "";
	AUTO_FREE char *title = report_title(page->run);

	page->format->begin(&page->out, &statuses[page->run->status], title);
	add_facts(page);
	if (*task && strcmp(task, title) != 0)
		add_block(page, &(struct block){ .title = "The whole task", .max = 4 * KIB }, task,
			  strlen(task));
	add_plots(page);
	add_lineage(page);
	add_ranking(page);
	add_actions(page);
	if (add_result(page, err) < 0 || add_candidates(page, err) < 0)
		return -1;
	strbuf_addstr(&page->out, page->format->end);
	return 0;
}

char *report_title(const struct run *run)
{
	const char *task = run->task ?: "";
	AUTO_FREE char *first = NULL;

	task += strspn(task, " \t\r\n");
	first = xstrndup(task, strcspn(task, "\n"));
	return text_one_line(*first ? first : run->id, 100);
}

int report_render(struct strbuf *out, const char *format, struct repo *repo, const struct run *run,
		  struct error *err)
{
	struct page page = { .repo = repo, .run = run };
	int result;

	page.format = text_equal(format, report_html.name) ? &report_html : &report_markdown;
	if (!text_equal(format, page.format->name))
		return error_usage(err, "'%s' is not a report format; use md or html", format);
	rank_candidates(&page.ranking, run, 0);
	timeline_trace(&page.timeline, run);
	result = write_page(&page, err);
	timeline_release(&page.timeline);
	candidates_release(&page.ranking);
	strbuf_add(out, strbuf_str(&page.out), page.out.len);
	strbuf_release(&page.out);
	return result;
}

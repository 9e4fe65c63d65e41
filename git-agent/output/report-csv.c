/* A table of a run's candidates, for spreadsheets and plotting scripts. */
#include "git-agent/output/report.h"

#include "git-agent/output/timeline.h"
#include "lib/text.h"

#define CELL_MAX 2000

static const char heading[] =
	"run,candidate,round,number,built_on,verdict,score,files,insertions,deletions,seconds,"
	"input_tokens,output_tokens,usd,commit,summary,reason,metrics,began,ended,source,merge_of\n";

/* A spreadsheet takes a cell for a formula by its first sign, quoted or not. */
static bool starts_formula(const char *cell)
{
	static const char *const signs[] = { "=", "+", "-", "@", "＝", "＋", "－", "＠" };

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (starts_with(cell + strspn(cell, " \""), signs[i]))
			return true;
	return false;
}

static void add_text(struct strbuf *row, const char *text, const char *end)
{
	AUTO_FREE char *line = text_one_line(text ?: "", CELL_MAX);

	strbuf_addch(row, '"');
	for (const char *at = line; *at; at++) {
		/* In many locales a spreadsheet starts a new cell at each semicolon. */
		if ((at == line || at[-1] == ';') && starts_formula(at))
			strbuf_addch(row, '\'');
		if (*at == '"')
			strbuf_addch(row, '"');
		strbuf_addch(row, *at);
	}
	strbuf_addf(row, "\"%s", end);
}

static void add_number(struct strbuf *row, bool known, double value)
{
	AUTO_PTR(json) number = known ? json_new_number(value) : NULL;

	strbuf_addf(row, "%s,", number ? json_compact(number) : "");
}

static void add_spending(struct strbuf *row, const struct activity *activity)
{
	struct usage usage = timeline_usage_of(activity);

	strbuf_addf(row, "%.3f,%jd,%jd,", activity_seconds(activity), (intmax_t)usage.input_tokens,
		    (intmax_t)usage.output_tokens);
	add_number(row, !usage.usd_unknown, usage.usd);
}

static void add_row(struct strbuf *row, const struct run *run, const struct milestone *milestone)
{
	const struct candidate *candidate = milestone->candidate;

	add_text(row, run->id, ",");
	add_text(row, candidate->id, ",");
	strbuf_addf(row, "%d,%d,", candidate->round, candidate_number(candidate));
	add_text(row, milestone_id(milestone->built_on), ",");
	add_text(row, verdicts[candidate->outcome.verdict].name, ",");
	add_number(row, candidate->score.known, candidate->score.value);
	strbuf_addf(row, "%zu,", candidate->files.nr);
	add_number(row, candidate->insertions.known, (double)candidate->insertions.value);
	add_number(row, candidate->deletions.known, (double)candidate->deletions.value);
	add_spending(row, &candidate->activity);
	add_text(row, candidate_has_commit(candidate) ? OID_HEX(&candidate->commit) : NULL, ",");
	add_text(row, candidate->summary, ",");
	add_text(row, candidate->outcome.reason, ",");
	add_text(row, candidate->metrics ? json_compact(candidate->metrics) : NULL, ",");
	add_number(row, candidate->began > 0, candidate->began);
	add_number(row, candidate->ended > 0, candidate->ended);
	add_text(row, sources[candidate->source].name, ",");
	add_text(row, milestone_id(milestone->merge_of), "\n");
}

void report_csv(struct strbuf *out, const struct run *run, const struct candidate *only)
{
	AUTO(timeline) timeline = {};

	timeline_trace(&timeline, run);
	strbuf_addstr(out, heading);
	for (size_t i = 0; i < timeline.nr; i++)
		if (!only || timeline.v[i].candidate == only)
			add_row(out, run, &timeline.v[i]);
}

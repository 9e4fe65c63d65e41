/* The table of a run's candidates. */
#include "git-agent/output/display.h"
#include "git-agent/search/rank.h"
#include "lib/text.h"

#define REASON_WIDTH 60

static void print_row(const struct display *display, const struct candidate *candidate, bool scores)
{
	const struct word *verdict = &verdicts[candidate->outcome.verdict];
	bool won = candidate_is_accepted(candidate) && candidate->summary && *candidate->summary;
	AUTO_FREE char *why = text_one_line(
		won ? candidate->summary : outcome_reason(&candidate->outcome), REASON_WIDTH);
	AUTO_FREE char *number =
		candidate->score.known ? xasprintf("%.6g", candidate->score.value) : xstrdup("");
	AUTO_FREE char *size = describe_size(candidate);

	fprintf(display->out, "  %-7s", candidate->id);
	display_print(display, color_of_tone(verdict->tone), "%-12s", verdict->name ?: "at work");
	if (scores)
		fprintf(display->out, " %11s", number);
	display_print(display, NULL, " %11s%s%s\n", size, *why ? "  " : "", why);
}

void display_ranking(const struct display *display)
{
	AUTO(candidates) ranking = { 0 };
	size_t shown = 0;
	bool scores = false;

	rank_candidates(&ranking, display->run, 0);
	if (ranking.nr < 2)
		return;
	list_for_each(candidate, &ranking)
		scores |= candidate->score.known;
	display_print(display, COLOR_DIM, "\n  %-7s%-12s%s %11s", "", "verdict",
		      scores ? "       score" : "", "lines");
	putc('\n', display->out);
	while (shown < ranking.nr && (display_has_room(display, shown) || ranking.nr - shown == 1))
		print_row(display, ranking.v[shown++], scores);
	if (shown < ranking.nr)
		fprintf(display->out, "  and %zu more, which 'git agent show' lists\n",
			ranking.nr - shown);
}

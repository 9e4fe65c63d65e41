#include <inttypes.h>
#include <math.h>

#include "git-agent/output/display.h"
#include "git-agent/output/summary.h"
#include "lib/text.h"

#define REASON_WIDTH 60

static void print_row(const struct display *display, json_object *candidate, bool scores)
{
	const char *verdict = json_get_string(candidate, "verdict");
	const char *summary = json_get_text(candidate, "summary");
	bool won = text_equal(verdict, "accepted") && *summary;
	AUTO_FREE char *why =
		text_one_line(won ? summary : json_get_text(candidate, "reason"), REASON_WIDTH);
	double score = json_get_number(candidate, "score", NAN);
	AUTO_FREE char *number = isnan(score) ? xstrdup("") : xasprintf("%.6g", score);
	AUTO_FREE char *size = record_describe_size(candidate);

	fprintf(display->out, "  %-7s", json_get_text(candidate, "id"));
	display_print(display, summary_color(verdict), "%-12s", verdict ? verdict : "at work");
	if (scores)
		fprintf(display->out, " %11s", number);
	display_print(display, NULL, " %11s%s%s\n", size, *why ? "  " : "", why);
}

void display_ranking(const struct display *display)
{
	AUTO_PTR(json) ranking = record_ranking(display->record);
	size_t nr = json_length(ranking), shown = 0;
	bool scores = false;

	if (nr < 2)
		return;
	json_for_each(candidate, ranking)
		scores |= json_get(candidate, "score") != NULL;
	display_print(display, COLOR_DIM, "\n  %-7s%-12s%s %11s", "", "verdict",
		      scores ? "       score" : "", "lines");
	putc('\n', display->out);
	while (shown < nr && (display_has_room(display, shown) || nr - shown == 1))
		print_row(display, json_object_array_get_idx(ranking, shown++), scores);
	if (shown < nr)
		fprintf(display->out, "  and %zu more, which 'git agent show' lists\n", nr - shown);
}

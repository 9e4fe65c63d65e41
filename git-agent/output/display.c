#include "git-agent/output/display.h"

#include "git-agent/hints/hints.h"
#include "git-agent/search/rank.h"
#include "lib/text.h"

#define TAIL_LINES 12
#define LINE_MAX_SHOWN 300

/* Whether a list goes on after `shown` items. */
static bool has_room(const struct display *display, size_t shown)
{
	return display->all || shown < 10;
}

void display_lines(const struct display *display, const char *code, const char *margin,
		   const char *text)
{
	AUTO(strbuf) inert = {};
	char *rest, *line;

	text_add_inert(&inert, text, strlen(text));
	strbuf_rtrim(&inert);
	for (rest = inert.len ? inert.buf : NULL; (line = strsep(&rest, "\n"));) {
		display_print(display, code, "%s%s", margin, line);
		putc('\n', display->out);
	}
}

void display_field(const struct display *display, const char *label, const char *format, ...)
{
	AUTO_FREE char *value = NULL, *line = NULL;

	value = FORMATTED(format);
	line = text_one_line(value, 4 * KIB);
	display_print(display, COLOR_DIM, "%-8s", label);
	display_print(display, NULL, "%s\n", line);
}

static const char *last_lines(const char *text, int count)
{
	const char *at = text + strlen(text);

	while (at > text && at[-1] == '\n')
		at--;
	while (at > text && (at[-1] != '\n' || --count))
		at--;
	return at;
}

void display_output_tail(const struct display *display, const struct candidate *candidate)
{
	const char *tail = candidate && candidate->output_tail ? candidate->output_tail : "";

	if (!tail[strspn(tail, " \t\r\n")])
		return;
	putc('\n', display->out);
	display_lines(display, COLOR_DIM, "  | ",
		      display->all ? tail : last_lines(tail, TAIL_LINES));
}

/* Lines to print, each once and in the order first seen, with how often it came. */
static void tally(json_object *lines, const char *text)
{
	AUTO_FREE char *line = text_one_line(text, LINE_MAX_SHOWN);

	json_set_int(lines, line, json_object_get_int64(json_object_object_get(lines, line)) + 1);
}

struct activities {
	const struct activity **v;
	size_t nr;
};

static void activities_release(struct activities *all)
{
	free(all->v);
}

/* Of one candidate, or of every round and candidate. */
static struct activities gather(const struct run *run, const struct candidate *only)
{
	struct activities all = {};

	list_for_each(round, &run->rounds)
		if (!only)
			list_append(&all, &round->activity);
	list_for_each(candidate, &run->candidates)
		if (!only || candidate == only)
			list_append(&all, &candidate->activity);
	return all;
}

static void tally_action(json_object *lines, json_object *action)
{
	const char *subject = describe_subject(action), *reason = json_get_text(action, "reason");
	AUTO_FREE char *text = strstr(reason, subject)
				       ? xstrdup(reason)
				       : xasprintf("%s%s%s", subject, *reason ? ": " : "", reason);

	tally(lines, text);
}

static void print_tally(const struct display *display, const char *code, const char *title,
			json_object *lines)
{
	size_t shown = 0, total = json_object_object_length(lines);

	if (!total)
		return;
	display_print(display, code, "\n%s", title);
	putc('\n', display->out);
	json_object_object_foreach(lines, line, count) {
		int times = json_object_get_int(count);

		if (!has_room(display, shown))
			break;
		display_print(display, NULL, times > 1 ? "  %s (%d times)\n" : "  %s\n", line,
			      times);
		shown++;
	}
	if (shown < total)
		fprintf(display->out, "  and %zu more\n", total - shown);
}

/* A lone candidate's reason has already said why it is out of scope. */
static bool is_told(const struct display *display, const struct candidate *only,
		    json_object *action)
{
	const struct candidates *candidates = &display->run->candidates;
	const char *reason = json_get_text(action, "reason");

	if (!only && candidates->nr == 1)
		only = candidates->v[0];
	return only && *reason && strstr(outcome_reason(&only->outcome), reason);
}

void display_actions(const struct display *display, const struct candidate *only)
{
	AUTO(activities) all = gather(display->run, only);
	AUTO_PTR(json) refused = json_object_new_object();
	AUTO_PTR(json) warned = json_object_new_object();

	list_for_each(activity, &all)
		json_for_each(action, activity->actions) {
			if (action_has_effect(action, EFFECT_DENY) &&
			    !is_told(display, only, action))
				tally_action(refused, action);
			else if (action_has_effect(action, EFFECT_WARN))
				tally_action(warned, action);
		}
	print_tally(display, COLOR_RED, "Refused:", refused);
	print_tally(display, COLOR_YELLOW, "Allowed with a warning:", warned);
}

void display_hints(const struct display *display, const struct candidate *only)
{
	AUTO(activities) all = gather(display->run, only);
	AUTO_PTR(json) seen = json_object_new_object();

	list_for_each(activity, &all)
		json_for_each(hint, activity->hints) {
			AUTO_FREE char *text = text_one_line(json_get_text(hint, "text"), 4 * KIB);

			if (json_object_object_get(seen, text))
				continue;
			if (!json_object_object_length(seen))
				putc('\n', display->out);
			json_set_bool(seen, text, true);
			display_lines(display, COLOR_YELLOW, HINT_PREFIX, text);
		}
}

void display_left_out(const struct display *display, const struct candidate *candidate)
{
	AUTO_PTR(json) paths = json_object_new_object();

	if (!candidate)
		return;
	strvec_for_each(path, &candidate->left_out)
		tally(paths, path);
	print_tally(display, COLOR_DIM, "Left out of the commit:", paths);
}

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

	fprintf(display->out, "  %-6s ", candidate->id);
	display_print(display, color_of_tone(verdict->tone), "%-12s", verdict->name ?: "at work");
	if (scores)
		fprintf(display->out, " %11s", number);
	display_print(display, NULL, " %11s%s%s\n", size, *why ? "  " : "", why);
}

void display_ranking(const struct display *display)
{
	AUTO(candidates) ranking = {};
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
	while (shown < ranking.nr && (has_room(display, shown) || ranking.nr - shown == 1))
		print_row(display, ranking.v[shown++], scores);
	if (shown < ranking.nr)
		fprintf(display->out, "  and %zu more, which 'git agent show' lists\n",
			ranking.nr - shown);
}

char *describe_size(const struct candidate *candidate)
{
	size_t files = candidate->files.nr;

	if (!files)
		return xstrdup("");
	if (!candidate->insertions.known)
		return xasprintf("%zu file%s", files, plural(files));
	return xasprintf("+%" PRId64 " -%" PRId64, candidate->insertions.value,
			 candidate->deletions.value);
}

const char *describe_subject(json_object *action)
{
	static const char *const keys[] = { "path", "command", "url", "target" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (json_get_string(action, keys[i]))
			return json_get_string(action, keys[i]);
	return json_get_text(action, "tool");
}

bool action_has_effect(json_object *action, enum effect effect)
{
	return text_equal(json_get_string(action, "effect"), effect_name(effect));
}

#include "git-agent/output/summary.h"

#include <inttypes.h>
#include <math.h>

#include "git-agent/output/display.h"
#include "lib/clock.h"
#include "lib/text.h"

#define TITLE_WIDTH 200

/* A table ends with a row that has no word, and gives the fallback. */
struct gloss {
	const char *word, *meaning;
};

static const char *look_up(const struct gloss *table, const char *word)
{
	while (table->word && !text_equal(table->word, word))
		table++;
	return table->meaning;
}

const char *summary_color(const char *word)
{
	static const struct gloss colors[] = {
		{ "accepted", COLOR_GREEN },   { "running", COLOR_CYAN },
		{ "outranked", COLOR_DIM },    { "no-gain", COLOR_DIM },
		{ "no-change", COLOR_YELLOW }, { "interrupted", COLOR_YELLOW },
		{ "rejected", COLOR_YELLOW },  { NULL, COLOR_RED },
	};

	return look_up(colors, word ? word : "running");
}

static const char *verdict_title(json_object *candidate)
{
	static const struct gloss titles[] = {
		{ "", "At work" },
		{ "accepted", "Accepted" },
		{ "outranked", "Outranked" },
		{ "no-gain", "Rejected, no gain" },
		{ "failed-gate", "Rejected by the evaluator" },
		{ "out-of-scope", "Rejected, out of scope" },
		{ "no-change", "No change" },
		{ "role-error", "A role failed" },
		{ "timeout", "Timed out" },
		{ "limit", "Stopped at a limit" },
		{ "interrupted", "Interrupted" },
		{ NULL, "Rejected" },
	};

	if (record_is(candidate, "verdict", "accepted") &&
	    !json_get_bool(candidate, "evaluated", false))
		return "Accepted, not evaluated";
	return look_up(titles, json_get_text(candidate, "verdict"));
}

static void print_headline(const struct display *display, const char *word, const char *title,
			   const char *subject)
{
	AUTO_FREE char *code = xasprintf(COLOR_BOLD "%s", summary_color(word));
	AUTO_FREE char *line = text_one_line(subject, TITLE_WIDTH);

	display_print(display, code, "%s%s", title, *line ? ":" : "");
	display_print(display, NULL, "%s%s\n", *line ? " " : "", line);
}

static void print_verdict(const struct display *display, json_object *candidate)
{
	const char *summary = json_get_text(candidate, "summary");
	AUTO_FREE char *subject = xstrndup(summary, strcspn(summary, "\n"));

	print_headline(display, json_get_string(candidate, "verdict"), verdict_title(candidate),
		       *subject ? subject : json_get_text(display->record, "task"));
	display_lines(display, NULL, "  ", json_get_text(candidate, "reason"));
}

static void print_outcome(const struct display *display, json_object *focus)
{
	static const struct gloss titles[] = {
		{ "running", "Running" },
		{ "interrupted", "Interrupted" },
		{ "failed", "Failed" },
		{ NULL, "Nothing was accepted" },
	};
	const char *status = json_get_text(display->record, "status");
	bool lone = json_length(json_get(display->record, "candidates")) == 1;

	if (focus && (!strcmp(status, "accepted") || (lone && !strcmp(status, "rejected")))) {
		print_verdict(display, focus);
		return;
	}
	print_headline(display, status, look_up(titles, status),
		       json_get_text(display->record, "task"));
	display_lines(display, NULL, "  ", json_get_text(display->record, "error"));
	if (lone && !json_get(display->record, "error"))
		display_lines(display, NULL, "  ", json_get_text(focus, "reason"));
}

static void print_score(const struct display *display, json_object *owner)
{
	double score = json_get_number(owner, "score", NAN);
	double base = json_get_number(display->record, "base_score", NAN);

	if (isnan(score))
		return;
	if (isnan(base))
		display_field(display, "Score", "%.6g", score);
	else if (score == base)
		display_field(display, "Score", "%.6g, as at the base", score);
	else if (base == 0)
		display_field(display, "Score", "%.6g, from 0", score);
	else
		display_field(display, "Score", "%.6g, from %.6g (%+.1f%%)", score, base,
			      100 * (score - base) / fabs(base));
}

static void print_spend(const struct display *display, json_object *usage)
{
	int64_t in = json_get_int(usage, "input_tokens", 0);
	int64_t out = json_get_int(usage, "output_tokens", 0);
	double usd = json_get_number(usage, "usd", NAN);
	AUTO_FREE char *cost =
		isnan(usd) ? xstrdup("price unknown") : xasprintf("$%.*f", usd < 0.01 ? 4 : 2, usd);

	if (in || out)
		display_field(display, "Spent", "%" PRId64 " tokens in, %" PRId64 " out, %s", in,
			      out, cost);
	else if (usd > 0)
		display_field(display, "Spent", "%s", cost);
}

static void print_run_line(const struct display *display)
{
	static const struct gloss stops[] = {
		{ "stall", ", until it stalled" },
		{ "target", ", until the target was reached" },
		{ "goal", ", until the goal was reached" },
		{ "tokens", ", until the token budget was spent" },
		{ "usd", ", until the dollar budget was spent" },
		{ "time", ", until its time was up" },
		{ NULL, "" },
	};
	json_object *candidates = json_get(display->record, "candidates");
	size_t nr = json_length(candidates);
	size_t rounds =
		nr ? json_get_int(json_object_array_get_idx(candidates, nr - 1), "round", 0) : 0;
	AUTO_FREE char *took =
		clock_format_duration(json_get_number(display->record, "seconds", 0));
	AUTO(strbuf) line = { 0 };

	strbuf_addstr(&line, json_get_text(display->record, "id"));
	if (nr > 1)
		strbuf_addf(&line, ", %zu candidates in %zu round%s", nr, rounds, plural(rounds));
	if (!record_is(display->record, "status", "running"))
		strbuf_addf(&line, ", %s", took);
	display_field(display, "Run", "%s%s", line.buf,
		      look_up(stops, json_get_text(display->record, "stop")));
}

static void print_origin(const struct display *display)
{
	json_object *record = display->record;

	display_field(display, "Task", "%s", json_get_text(record, "task"));
	json_for_each(feedback, json_get(record, "feedback"))
		display_field(display, "Advice", "%s", json_get_text(feedback, ""));
	display_field(display, "Started", "%s", json_get_text(record, "started"));
	if (json_get(record, "head") && !record_is(record, "head", json_get_text(record, "base")))
		display_field(display, "Base", "%.12s and uncommitted work",
			      json_get_text(record, "head"));
	else
		display_field(display, "Base", "%.12s", json_get_text(record, "base"));
}

static void print_facts(const struct display *display)
{
	json_object *record = display->record;

	putc('\n', display->out);
	if (display->all)
		print_origin(display);
	print_score(display, record);
	json_for_each(round, json_get(record, "rounds"))
		if (!json_get_int(round, "round", -1) && !json_get(record, "base_score") &&
		    json_get_bool(round, "finished", false) && *json_get_text(round, "reason"))
			display_field(display, "Before", "the base had no score: %s",
				      json_get_text(round, "reason"));
	if (json_get(record, "branch") && json_get(record, "commit"))
		display_field(display, "Branch", "%s", json_get_text(record, "branch"));
	if (json_get_string(record, "branch_note"))
		display_field(display, "", "%s", json_get_text(record, "branch_note"));
	print_spend(display, json_get(record, "usage"));
	if (record_is(record, "sandbox.backend", "none"))
		display_field(display, "Sandbox", "none: the roles ran unconfined");
	print_run_line(display);
}

/* Padded to one width, so that what is typed can be copied with or without its comment. */
static void suggest(const struct display *display, const char *command, json_object *candidate,
		    const char *purpose)
{
	AUTO_FREE char *line = xasprintf("git agent %s %s%s%s", command,
					 run_id_short(json_get_text(display->record, "id")),
					 candidate ? "/" : "", json_get_text(candidate, "id"));

	display_print(display, COLOR_CYAN, "  %-28s", line);
	display_print(display, COLOR_DIM, " # %s", purpose);
	putc('\n', display->out);
}

static void print_next_steps(const struct display *display)
{
	json_object *record = display->record, *attempt = record_last_attempt(record);
	bool lone = json_length(json_get(record, "candidates")) == 1;

	putc('\n', display->out);
	if (record_is(record, "status", "running")) {
		suggest(display, "log -f", NULL, "watch it");
		return;
	}
	if (json_get(record, "commit")) {
		suggest(display, "diff", NULL, "review the change");
		suggest(display, "apply", NULL, "bring it into your branch");
	} else {
		suggest(display, "log", NULL, "read what the roles printed");
		if (attempt)
			suggest(display, "diff", lone ? NULL : attempt, "see what was tried");
	}
	if (record_is(record, "status", "interrupted"))
		suggest(display, "resume", NULL, "go on");
}

static bool has_failed(json_object *candidate)
{
	return json_get(candidate, "verdict") &&
	       !strcmp(summary_color(json_get_text(candidate, "verdict")), COLOR_RED);
}

/* Without a result, the last failure is the best clue to why. */
static void print_last_failure(const struct display *display)
{
	json_object *candidates = json_get(display->record, "candidates"), *last = NULL;

	json_for_each(candidate, candidates)
		if (has_failed(candidate) || record_is(candidate, "verdict", "no-change"))
			last = candidate;
	if (last && json_length(candidates) > 1) {
		display_print(display, NULL, "\nCandidate %s:\n", json_get_text(last, "id"));
		display_lines(display, NULL, "  ", json_get_text(last, "reason"));
	}
	display_output_tail(display, last);
}

static void print_run(const struct display *display)
{
	json_object *record = display->record, *candidates = json_get(record, "candidates");
	json_object *best = record_accepted(record, json_get_string(record, "commit"));
	json_object *focus = best;

	if (!focus && json_length(candidates) == 1)
		focus = json_object_array_get_idx(candidates, 0);
	print_outcome(display, focus);
	display_ranking(display);
	if (!best)
		print_last_failure(display);
	display_diffstat(display, json_get_string(record, "base"), focus);
	display_left_out(display, focus);
	display_actions(display, NULL);
	display_hints(display, NULL);
	print_facts(display);
	print_next_steps(display);
}

void summary_print(FILE *out, struct repo *repo, json_object *record, bool color)
{
	print_run(&(struct display){ out, repo, record, color, false });
}

void summary_print_all(FILE *out, struct repo *repo, json_object *record, bool color)
{
	print_run(&(struct display){ out, repo, record, color, true });
}

static void print_role(const struct display *display, json_object *role)
{
	AUTO_FREE char *took = clock_format_duration(json_get_number(role, "seconds", 0));
	const char *agent = json_get_string(role, "agent");

	display_field(display, "Role", "%s%s%s, exit %" PRId64 ", %s", json_get_text(role, "role"),
		      agent ? " " : "", agent ? agent : "", json_get_int(role, "exit", 0), took);
	print_spend(display, json_get(role, "usage"));
}

static void print_candidate_facts(const struct display *display, json_object *candidate)
{
	json_object *metrics = json_get_object(candidate, "metrics");

	putc('\n', display->out);
	display_field(display, "Run", "%s/%s", json_get_text(display->record, "id"),
		      json_get_text(candidate, "id"));
	if (json_get(candidate, "commit"))
		display_field(display, "Commit", "%.12s, on %.12s",
			      json_get_text(candidate, "commit"),
			      json_get_text(candidate, "parent"));
	print_score(display, candidate);
	if (metrics && json_object_object_length(metrics))
		display_field(display, "Metrics", "%s", json_compact(metrics));
	if (json_get(candidate, "samples"))
		display_field(display, "Samples", "%s",
			      json_compact(json_get(candidate, "samples")));
	if (json_get_string(candidate, "node"))
		display_field(display, "Node", "%s", json_get_text(candidate, "node"));
	json_for_each(role, json_get(candidate, "roles"))
		print_role(display, role);
}

void summary_print_candidate(FILE *out, struct repo *repo, json_object *record,
			     json_object *candidate, bool color)
{
	const struct display display = { out, repo, record, color, true };
	const char *more = strchr(json_get_text(candidate, "summary"), '\n');

	print_verdict(&display, candidate);
	if (more)
		display_lines(&display, NULL, "  ", more);
	display_output_tail(&display, candidate);
	display_diffstat(&display, json_get_string(candidate, "parent"), candidate);
	display_left_out(&display, candidate);
	display_actions(&display, candidate);
	display_hints(&display, candidate);
	print_candidate_facts(&display, candidate);
	putc('\n', out);
	suggest(&display, "log", candidate, "read what its roles printed");
	if (json_get(candidate, "commit"))
		suggest(&display, "diff", candidate, "review its change");
}

#include "git-agent/output/display.h"

#include "git-agent/output/evidence.h"
#include "git-agent/output/timeline.h"
#include "lib/clock.h"
#include "lib/text.h"

#define TITLE_WIDTH 200

static void print_headline(const struct display *display, enum tone tone, const char *title,
			   const char *subject)
{
	AUTO_FREE char *code = xasprintf(COLOR_BOLD "%s", color_of_tone(tone));
	AUTO_FREE char *line = text_one_line(subject ?: "", TITLE_WIDTH);

	display_print(display, code, "%s%s", title, *line ? ":" : "");
	display_print(display, NULL, "%s%s\n", *line ? " " : "", line);
}

static void print_verdict(const struct display *display, const struct candidate *candidate)
{
	const struct word *verdict = &verdicts[candidate->outcome.verdict];
	const char *summary = candidate->summary ?: "";
	AUTO_FREE char *subject = xstrndup(summary, strcspn(summary, "\n"));
	AUTO_FREE char *title = xasprintf(
		"%s%s", verdict->title,
		candidate_is_accepted(candidate) && !candidate->evaluated ? ", not evaluated" : "");

	print_headline(display, verdict->tone, title, *subject ? subject : display->run->task);
	display_lines(display, NULL, "  ", outcome_reason(&candidate->outcome));
}

/* The last attempt, if it went on from a result and did not replace it; or NULL. */
static const struct candidate *failed_sequel(const struct run *run)
{
	const struct candidate *last = list_last(&run->candidates), *winner = run_winner(run);

	if (!winner || !last->from || last->round <= winner->round ||
	    run->status != run_final_status(run))
		return NULL;
	/* A search merges and explores by itself, and its lanes overlap. */
	if (last->source != SOURCE_ATTEMPT &&
	    (run_goal(run) != GOAL_NONE || (last->began && last->began < winner->ended)))
		return NULL;
	return last;
}

/* `focus` is the winner, or else the only candidate, or NULL. */
static void print_outcome(const struct display *display, const struct candidate *focus)
{
	const struct run *run = display->run;
	const struct candidate *last = failed_sequel(run);
	bool lone = focus && run->candidates.nr == 1;

	if (last) {
		print_verdict(display, last);
		display_print(display, NULL, "  The review branch stays at candidate %s.\n",
			      focus->id);
		return;
	}
	if (focus && candidate_is_branch(focus) && !candidate_is_accepted(focus) &&
	    run->status == run_final_status(run)) {
		print_verdict(display, focus);
		return;
	}
	if (run_needs_no_change(run) && run_goal(run) == GOAL_NONE) {
		const struct word *word = &conclusions[CONCLUSION_NOTHING_TO_DO];

		print_headline(display, word->tone, word->title, run->task);
		if (lone)
			display_lines(display, NULL, "  ", outcome_reason(&focus->outcome));
		return;
	}
	if (run->status == STATUS_UNPROVEN) {
		print_headline(display, statuses[run->status].tone, statuses[run->status].title,
			       run->task);
		display_lines(display, NULL, "  ", run_doubt(run) ?: "");
		return;
	}
	if (focus && (run->status == STATUS_ACCEPTED || (lone && run->status == STATUS_REJECTED))) {
		print_verdict(display, focus);
		return;
	}
	print_headline(display, statuses[run->status].tone, statuses[run->status].title, run->task);
	if (run->error || lone)
		display_lines(display, NULL, "  ", run->error ?: outcome_reason(&focus->outcome));
}

static void print_score(const struct display *display, struct score score)
{
	struct score base = display->run->base_score;

	if (!score.known)
		return;
	if (!base.known)
		display_field(display, "Score", "%.6g", score.value);
	else if (score.value == base.value)
		display_field(display, "Score", "%.6g, as at the base", score.value);
	else if (base.value == 0)
		display_field(display, "Score", "%.6g, from 0", score.value);
	else
		display_field(display, "Score", "%.6g, from %.6g (%+.1f%%)", score.value,
			      base.value, 100 * (score.value - base.value) / fabs(base.value));
}

static void print_spend(const struct display *display, const struct usage *usage)
{
	AUTO_FREE char *cost = usage->usd_unknown
				       ? xstrdup("price unknown")
				       : xasprintf("$%.*f", usage->usd < 0.01 ? 4 : 2, usage->usd);

	if (usage->input_tokens || usage->output_tokens)
		display_field(display, "Spent", "%" PRId64 " tokens in, %" PRId64 " out, %s",
			      usage->input_tokens, usage->output_tokens, cost);
	else if (usage->usd > 0)
		display_field(display, "Spent", "%s", cost);
}

/* A fast lane numbers its candidates beyond the rounds that the run as a whole has played. */
static int count_rounds(const struct run *run)
{
	const struct round *last = list_last(&run->rounds);
	int finished = run_finished_rounds(run);

	return MAX(1, finished + (last && !last->finished && run->stop != STOP_ROUNDS));
}

static void print_run_line(const struct display *display)
{
	const struct run *run = display->run;
	int rounds = count_rounds(run);
	size_t merges = 0;
	AUTO_FREE char *took = clock_format_duration(run->seconds);
	AUTO(strbuf) line = {};

	strbuf_addstr(&line, run->id);
	list_for_each(candidate, &run->candidates)
		merges += candidate->source == SOURCE_MERGE;
	if (run->candidates.nr > 1)
		strbuf_addf(&line, ", %zu candidates in %d round%s", run->candidates.nr - merges,
			    rounds, plural(rounds));
	if (merges)
		strbuf_addf(&line, " and %zu merge%s", merges, plural(merges));
	if (run->status != STATUS_RUNNING)
		strbuf_addf(&line, ", %s", took);
	if (stops[run->stop].title)
		strbuf_addf(&line, ", until %s", stops[run->stop].title);
	display_field(display, "Run", "%s", line.buf);
}

static void print_origin(const struct display *display)
{
	const struct run *run = display->run;

	display_field(display, "Task", "%s", run->task ?: "");
	strvec_for_each(feedback, &run->feedback)
		display_field(display, "Advice", "%s", feedback);
	display_field(display, "Started", "%s", run->started ?: "");
	if (run_is_dirty(run))
		display_field(display, "Base", "%.12s and uncommitted work", OID_HEX(&run->head));
	else
		display_field(display, "Base", "%.12s", OID_HEX(&run->base));
}

static void print_evidence(const struct display *display, const struct candidate *candidate)
{
	AUTO(strvec) facts = {};

	evidence_list(&facts, display->run, candidate);
	for (size_t i = 0; i < facts.nr; i += 2)
		display_field(display, facts.v[i], "%s", facts.v[i + 1]);
}

static void print_facts(const struct display *display, const struct candidate *focus)
{
	const struct run *run = display->run;
	AUTO_FREE char *workers = timeline_describe_workers(run);

	putc('\n', display->out);
	if (display->all)
		print_origin(display);
	print_score(display, run_score(run));
	print_evidence(display, focus);
	list_for_each(round, &run->rounds)
		if (!round->number && !run->base_score.known && round->finished && round->reason &&
		    *round->reason)
			display_field(display, "Before", "the base had no score: %s",
				      round->reason);
	if (run->branch && run_has_result(run))
		display_field(display, "Branch", "%s", run->branch);
	if (run->branch_note)
		display_field(display, "", "%s", run->branch_note);
	print_spend(display, &run->usage);
	if (*workers)
		display_field(display, "Workers", "%s", workers);
	if (run_was_unconfined(run))
		display_field(display, "Sandbox", "none: the roles ran unconfined");
	print_run_line(display);
}

/* Padded to one width, so that what is typed can be copied with or without its comment. */
static void suggest(const struct display *display, const char *command,
		    const struct candidate *candidate, const char *purpose)
{
	AUTO_FREE char *line =
		xasprintf("git agent %s %s%s%s", command, run_id_short(display->run->id),
			  candidate ? "/" : "", candidate ? candidate->id : "");

	display_print(display, COLOR_CYAN, "  %-28s", line);
	display_print(display, COLOR_DIM, " # %s", purpose);
	putc('\n', display->out);
}

static void print_next_steps(const struct display *display)
{
	const struct run *run = display->run;
	const struct candidate *attempt = run_last_attempt(run);

	putc('\n', display->out);
	if (run->status == STATUS_RUNNING) {
		suggest(display, "log -f", NULL, "watch it");
		return;
	}
	if (run_awaits_verdict(run)) {
		suggest(display, "diff", NULL, "review the change");
		suggest(display, "resume --evaluate", NULL, "judge it");
	} else if (run_is_proven(run)) {
		suggest(display, "diff", NULL, "review the change");
		suggest(display, "apply", NULL, "bring it into your branch");
	} else if (run_has_result(run)) {
		suggest(display, "diff", NULL, "review the change");
		suggest(display, "apply", run_winner(run), "take it all the same");
		if (run_winner(run) && run_winner(run)->findings.checks.nr &&
		    !candidate_is_accepted(run_winner(run)))
			suggest(display, "resume --allow-check GLOB", NULL,
				"if changing a check is the task");
	} else {
		suggest(display, "log", NULL, "read what the roles printed");
		if (attempt)
			suggest(display, "diff", run->candidates.nr == 1 ? NULL : attempt,
				"see what was tried");
	}
	if (run->status == STATUS_INTERRUPTED)
		suggest(display, "resume", NULL, "go on");
	else if (run->status != STATUS_FAILED && run_goal(run) == GOAL_NONE &&
		 (run->status == STATUS_REJECTED || failed_sequel(run)))
		suggest(display, "resume --feedback TEXT", NULL, "go on from the last attempt");
}

/* Without a result, the last failure is the best clue to why. */
static void print_last_failure(const struct display *display)
{
	const struct candidate *last = NULL;

	list_for_each(candidate, &display->run->candidates)
		if (verdicts[candidate->outcome.verdict].tone == TONE_BAD ||
		    candidate->outcome.verdict == VERDICT_NO_CHANGE)
			last = candidate;
	if (last && display->run->candidates.nr > 1) {
		display_print(display, NULL, "\nCandidate %s:\n", last->id);
		display_lines(display, NULL, "  ", outcome_reason(&last->outcome));
	}
	display_output_tail(display, last);
}

static void print_run(const struct display *display)
{
	const struct run *run = display->run;
	const struct candidate *winner = run_winner(run), *focus = winner;

	if (!focus && run->candidates.nr == 1)
		focus = run->candidates.v[0];
	print_outcome(display, focus);
	display_ranking(display);
	if (!winner)
		print_last_failure(display);
	else if (failed_sequel(run))
		display_output_tail(display, failed_sequel(run));
	else if (!candidate_is_accepted(winner))
		display_output_tail(display, winner);
	display_diffstat(display, &run->base, focus);
	display_left_out(display, focus);
	display_actions(display, NULL);
	display_hints(display, NULL);
	print_facts(display, focus);
	print_next_steps(display);
}

void summary_print(FILE *out, struct repo *repo, const struct run *run, bool color)
{
	print_run(&(struct display){ out, repo, run, color, false });
}

void summary_print_all(FILE *out, struct repo *repo, const struct run *run, bool color)
{
	print_run(&(struct display){ out, repo, run, color, true });
}

static void print_candidate_facts(const struct display *display, const struct candidate *candidate)
{
	json_object *metrics = json_get_object(candidate->metrics, "");
	AUTO_PTR(json) samples = samples_to_json(&candidate->samples);

	putc('\n', display->out);
	display_field(display, "Run", "%s/%s", display->run->id, candidate->id);
	if (candidate_has_commit(candidate))
		display_field(display, "Commit", "%.12s, on %.12s", OID_HEX(&candidate->commit),
			      OID_HEX(&candidate->parent));
	if (sources[candidate->source].title)
		display_field(display, "Source", "%s", sources[candidate->source].title);
	if (candidate->from)
		display_field(display, "After", "%s", candidate->from);
	print_score(display, candidate->score);
	print_evidence(display, candidate);
	if (metrics && json_object_object_length(metrics))
		display_field(display, "Metrics", "%s", json_compact(metrics));
	if (samples)
		display_field(display, "Samples", "%s", json_compact(samples));
	if (candidate->node)
		display_field(display, "Node", "%s", candidate->node);
	list_for_each(turn, &candidate->activity.turns) {
		AUTO_FREE char *took = clock_format_duration(turn->seconds);

		display_field(display, "Role", "%s%s%s, exit %d, %s", turn->role ?: "",
			      turn->agent ? " " : "", turn->agent ?: "", turn->exit, took);
		print_spend(display, &turn->usage);
	}
}

void summary_print_candidate(FILE *out, struct repo *repo, const struct run *run,
			     const struct candidate *candidate, bool color)
{
	const struct display display = { out, repo, run, color, true };
	const char *more = strchr(candidate->summary ?: "", '\n');

	print_verdict(&display, candidate);
	if (more)
		display_lines(&display, NULL, "  ", more);
	display_output_tail(&display, candidate);
	display_diffstat(&display, &candidate->parent, candidate);
	display_left_out(&display, candidate);
	display_actions(&display, candidate);
	display_hints(&display, candidate);
	print_candidate_facts(&display, candidate);
	putc('\n', out);
	suggest(&display, "log", candidate, "read what its roles printed");
	if (candidate_has_commit(candidate))
		suggest(&display, "diff", candidate, "review its change");
}

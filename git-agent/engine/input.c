#include "git-agent/engine/engine.h"

#include "lib/text.h"

#define NAME_MAX_CHARACTERS 72
/* How far back a conversation is looked for. */
#define EARLIER_MAX 32
/* An input is stored and sent in one message, and this leaves room for the rest of that. */
#define HISTORY_BYTES_MAX (16 * MIB)

static json_object *describe_goal(const struct search_settings *search, const char *task)
{
	static const char *const directions[] = {
		[GOAL_MAXIMIZE] = "maximize",
		[GOAL_MINIMIZE] = "minimize",
	};
	AUTO_FREE char *name = text_one_line(task, NAME_MAX_CHARACTERS);
	json_object *goal = json_object_new_object();

	json_set_string(goal, "name", name);
	json_set_string(goal, "objective", task);
	json_set_string(goal, "direction", directions[search->goal]);
	json_set(goal, "target", score_to_json(search->target));
	return goal;
}

static json_object *public_metrics(const struct candidate *candidate)
{
	const struct strvec *private = &candidate->findings.private_metrics;
	json_object *metrics =
		private->nr ? json_copy(candidate->metrics) : json_object_get(candidate->metrics);

	strvec_for_each(name, private)
		if (json_is_object(metrics))
			json_object_object_del(metrics, name);
	return metrics;
}

static json_object *describe_candidate(const struct run *run, const struct candidate *candidate,
				       bool summary)
{
	/* A record of release 0.1 does not say whether an evaluator read a hidden file. */
	bool unknown = candidate->evaluated && candidate->findings.private == NOT_ASKED &&
		       json_length(json_get(run->config, "paths.hide"));
	json_object *entry = json_object_new_object();

	json_set_stringf(entry, "run_id", "%s-%s", run->id, candidate->id);
	json_set_bool(entry, verdicts[VERDICT_ACCEPTED].name, candidate_is_accepted(candidate));
	json_set_string(entry, "summary", summary && candidate->summary ? candidate->summary : "");
	json_set_string(entry, "verdict", verdicts[candidate->outcome.verdict].name);
	json_set(entry, "score", score_to_json(candidate->score));
	json_set(entry, "metrics", unknown ? json_object_new_object() : public_metrics(candidate));
	if (unknown || candidate->findings.private == SAID_YES) {
		json_set_string(entry, "reason", "the evaluator's output is private");
		json_set_string(entry, "output_tail", "");
	} else if (summary || candidate->evaluated) {
		/* Where no evaluator spoke, these quote the executor. */
		json_set_string(entry, "reason", candidate->outcome.reason);
		json_set_string(entry, "output_tail", candidate->output_tail);
	}
	return entry;
}

/* The last candidates of the rounds before `round`, oldest first. */
static json_object *describe_history(const struct run *run, int round, size_t most, bool summaries)
{
	json_object *history = json_object_new_array();
	struct candidate *const *all = run->candidates.v;
	size_t end = run->candidates.nr, start, bytes = 0;

	while (end && all[end - 1]->round >= round)
		end--;
	for (start = end; start && end - start < most && bytes < HISTORY_BYTES_MAX; start--)
		bytes += strlen(json_compact(all[start - 1]->metrics));
	for (size_t i = start; i < end; i++)
		json_append(history, describe_candidate(run, all[i], summaries));
	return history;
}

/* Of the newest round's winner, or else of its last candidate. */
static json_object *latest_evaluation(const struct run *run)
{
	const struct candidate *latest = list_last(&run->candidates), *winner = run_winner(run);
	json_object *evaluation;
	bool passed;

	if (!latest)
		return json_object_new_object();
	if (winner && winner->round == latest->round)
		latest = winner;
	evaluation = describe_candidate(run, latest, true);
	json_set(evaluation, "fitness", score_to_json(latest->score));
	passed = verdict_passed_gates(latest->outcome.verdict);
	json_set_bool(evaluation, "hard_gates_passed", passed);
	json_set_string(evaluation, "recommendation", passed ? "accept" : "reject");
	return evaluation;
}

static void add_earlier(struct job *job, const struct run *run, const struct candidate *from)
{
	json_object *previous =
		json_set(job->input, "previous", describe_candidate(run, from, true));

	json_set_string(previous, "source", sources[from->source].name);
	json_set_bool(previous, "in_conflict", from->outcome.verdict == VERDICT_CONFLICT);
	json_set_bool(previous, "needs_work",
		      verdicts[from->outcome.verdict].tone == TONE_BAD ||
			      from->outcome.verdict == VERDICT_UNPROVEN);
	for (; from && job->earlier.nr < EARLIER_MAX; from = candidate_before(run, from)) {
		strvec_push(&job->earlier, from->id);
		list_for_each(turn, &from->activity.turns)
			if (!job->last_agent && text_equal(turn->role, role_name(ROLE_EXECUTOR)))
				job->last_agent = xstrdup(turn->agent ?: "");
	}
}

static void add_strategy(json_object *input, const struct run *run,
			 const struct search_settings *search)
{
	bool fresh =
		run->strategy && !(run_finished_rounds(run) % MAX(search->strategist_every, 1));

	if (fresh || !search->strategy_once)
		json_share(input, "strategy", run->strategy);
}

void input_complete_job(struct job *job, const struct workplace *place, const struct run *run)
{
	const struct settings *settings = place->settings;
	AUTO_FREE char *label = job_label(job), *feedback = strvec_join(&run->feedback, "\n\n");
	bool after_round = job->kind == JOB_GOAL_EVALUATOR;
	json_object *input = job->input = json_object_new_object();
	const struct candidate *candidate = job->candidate ? run_find_candidate(run, label) : NULL;
	const char *task = run->task ?: "";

	job->run = xstrdup(run->id);
	job->base = candidate ? *run_base_of(run, candidate) : run->base;
	job->scorer = xstrdup_or_null(run->scorer);
	json_set_stringf(input, "run_id", "%s-%s", run->id, label);
	json_set_int(input, "round", job->round);
	json_set_int(input, "candidate", job->candidate);
	json_set_int(input, "candidates", settings->search.branches);
	json_set(input, "goal", describe_goal(&settings->search, task));
	json_set_string(input, "baseline_commit", OID_HEX(&job->parent));
	json_set(input, "baseline_score", score_to_json(run->score));
	json_set(input, "allowed_paths", json_new_strings(&settings->config.policy.write));
	json_set(input, "history",
		 describe_history(run, job->round + after_round, settings->search.history,
				  !job_judges(job)));
	json_set_string(input, "feedback", run->feedback.nr ? feedback : NULL);
	add_strategy(input, run, &settings->search);
	if (job->kind == JOB_PROPOSE && candidate && candidate_before(run, candidate))
		add_earlier(job, run, candidate_before(run, candidate));
	if (settings_run_checks(settings) && !job_judges(job)) {
		json_object *checks = json_set(input, "checks", json_object_new_object());

		json_set(checks, "allowed", json_new_strings(&settings->allowed_checks));
		json_set_bool(checks, "prove", settings->prove);
	}
	if (!after_round && job->kind != JOB_STRATEGIST)
		return;
	json_set_string(input, "mission", task);
	json_set_int(input, "current_round", job->round - !after_round);
	json_set(input, "latest_evaluation", latest_evaluation(run));
}

#include "git-agent/engine/input.h"

#include "git-agent/engine/job.h"
#include "git-agent/ledger/record.h"
#include "lib/text.h"

#define NAME_MAX_CHARACTERS 72
/* An input is stored and sent in one message, and this leaves room for the rest of that. */
#define HISTORY_BYTES_MAX (16 * MIB)

static json_object *describe_goal(const struct settings *settings, const char *task)
{
	static const char *const directions[] = {
		[GOAL_MAXIMIZE] = "maximize",
		[GOAL_MINIMIZE] = "minimize",
	};
	AUTO_FREE char *name = text_one_line(task, NAME_MAX_CHARACTERS);
	json_object *goal = json_object_new_object();

	json_set_string(goal, "name", name);
	json_set_string(goal, "objective", task);
	json_set_string(goal, "direction", directions[settings->search.goal]);
	json_set_number(goal, "target", settings->search.target);
	return goal;
}

static json_object *describe_candidate(json_object *record, json_object *candidate, bool summary)
{
	static const char *const keys[] = { "verdict", "score", "metrics" };
	json_object *entry = json_object_new_object();

	json_set_stringf(entry, "run_id", "%s-%s", json_get_text(record, "id"),
			 json_get_text(candidate, "id"));
	json_set_bool(entry, "accepted", record_is(candidate, "verdict", "accepted"));
	json_set_string(entry, "summary", summary ? json_get_text(candidate, "summary") : "");
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		json_share(entry, keys[i], json_get(candidate, keys[i]));
	/* Where no evaluator spoke, these quote the executor. */
	if (summary || json_get_bool(candidate, "evaluated", false)) {
		json_share(entry, "reason", json_get(candidate, "reason"));
		json_share(entry, "output_tail", json_get(candidate, "output_tail"));
	}
	return entry;
}

/* The last candidates of the rounds before `round`, oldest first. */
static json_object *describe_history(json_object *record, int64_t round, size_t most,
				     bool summaries)
{
	json_object *candidates = json_get_array(record, "candidates");
	json_object *history = json_object_new_array();
	size_t end = json_length(candidates), start, bytes = 0;

	while (end &&
	       json_get_int(json_object_array_get_idx(candidates, end - 1), "round", 0) >= round)
		end--;
	for (start = end; start && end - start < most && bytes < HISTORY_BYTES_MAX; start--)
		bytes += strlen(json_compact(
			json_get(json_object_array_get_idx(candidates, start - 1), "metrics")));
	for (size_t i = start; i < end; i++)
		json_append(history,
			    describe_candidate(record, json_object_array_get_idx(candidates, i),
					       summaries));
	return history;
}

/* Of the newest round's winner, or else of its last candidate. */
static json_object *latest_evaluation(json_object *record)
{
	json_object *candidates = json_get_array(record, "candidates"), *latest = NULL, *evaluation;

	for (size_t i = json_length(candidates); i--;) {
		json_object *candidate = json_object_array_get_idx(candidates, i);

		if (latest &&
		    json_get_int(candidate, "round", 0) != json_get_int(latest, "round", 0))
			break;
		if (!latest || record_is(candidate, "verdict", "accepted"))
			latest = candidate;
	}
	if (!latest)
		return json_object_new_object();
	evaluation = describe_candidate(record, latest, true);
	json_share(evaluation, "fitness", json_get(latest, "score"));
	return evaluation;
}

static void add_guidance(json_object *input, json_object *record)
{
	AUTO(strvec) feedback = { 0 };
	AUTO_FREE char *joined = NULL;

	json_get_strings(&feedback, record, "feedback");
	joined = strvec_join(&feedback, "\n\n");
	json_set_string(input, "feedback", feedback.nr ? joined : NULL);
	json_share(input, "strategy", json_get(record, "strategy"));
}

void input_add(json_object *job, const struct settings *settings, json_object *record,
	       const char *baseline)
{
	const char *kind = json_get_text(job, "kind"), *task = json_get_text(record, "task");
	int64_t round = json_get_int(job, "round", 0),
		candidate = json_get_int(job, "candidate", 0);
	bool after_round = !strcmp(kind, "goal_evaluator");
	json_object *input = json_set(job, "input", json_object_new_object());
	AUTO_FREE char *label = job_label(job);

	json_set_stringf(input, "run_id", "%s-%s", json_get_text(record, "id"), label);
	json_set_int(input, "round", round);
	json_set_int(input, "candidate", candidate);
	json_set_int(input, "candidates", settings->search.branches);
	json_set(input, "goal", describe_goal(settings, task));
	json_set_string(input, "baseline_commit", baseline);
	json_share(input, "baseline_score", json_get(record, "score"));
	json_set(input, "allowed_paths", json_new_strings(&settings->config.policy.write));
	json_set(input, "history",
		 describe_history(record, round + after_round, settings->search.history,
				  strcmp(kind, "evaluate") != 0));
	add_guidance(input, record);
	if (!after_round && strcmp(kind, "strategist") != 0)
		return;
	json_set_string(input, "mission", task);
	json_set_int(input, "current_round", round - !after_round);
	json_set(input, "latest_evaluation", latest_evaluation(record));
}

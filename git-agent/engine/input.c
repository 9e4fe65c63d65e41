#include "git-agent/engine/engine.h"

#include "lib/text.h"

#define NAME_MAX_CHARACTERS 72
/* How far back a conversation is looked for. */
#define EARLIER_MAX 32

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

static void add_earlier(struct job *job, const struct run *run, const struct candidate *from)
{
	json_object *previous =
		json_set(job->input, "previous", briefing_describe(run, from, true));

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

void input_complete_job(struct job *job, const struct workplace *place, const struct run *run,
			struct briefing *briefing)
{
	const struct settings *settings = place->settings;
	AUTO_FREE char *label = job_label(job), *feedback = strvec_join(&run->feedback, "\n\n");
	bool after_round = job->kind == JOB_GOAL_EVALUATOR;
	json_object *input = job->input = json_object_new_object();
	const struct candidate *candidate = job->candidate ? run_find_candidate(run, label) : NULL;
	const struct candidate *from =
		job->kind == JOB_PROPOSE && candidate ? candidate_before(run, candidate) : NULL;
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
	briefing_tell(briefing, job, run, candidate, &settings->search);
	json_set_string(input, "feedback", run->feedback.nr ? feedback : NULL);
	add_strategy(input, run, &settings->search);
	if (from)
		add_earlier(job, run, from);
	if (settings_run_checks(settings) && !job_judges(job)) {
		json_object *checks = json_set(input, "checks", json_object_new_object());

		json_set(checks, "allowed", json_new_strings(&settings->allowed_checks));
		json_set_bool(checks, "prove", settings->prove);
	}
	if (!after_round && job->kind != JOB_STRATEGIST)
		return;
	json_set_string(input, "mission", task);
	json_set_int(input, "current_round", job->round - !after_round);
}

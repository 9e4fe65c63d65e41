#include "git-agent/search/state.h"

struct search *search_new(struct run *run, const struct search_plan *plan)
{
	struct search *search = xcalloc(1, sizeof(*search));

	assert(run->status == STATUS_RUNNING && run_goal(run) == plan->settings->goal);
	*search = (struct search){
		.run = run, .plan = *plan, .settings = plan->settings, .spare = SPARE_MEASUREMENTS
	};
	list_for_each(candidate, &run->candidates)
		search->failed_duels +=
			candidate->samples.best.nr && !candidate_is_accepted(candidate);
	search->screenings = xcalloc(plan->evaluators->nr + 1, sizeof(*search->screenings));
	return search;
}

void step_release(struct step *step)
{
	outcome_release(&step->outcome);
	free(steal(step->text));
}

void search_free(struct search *search)
{
	for (size_t i = search->steps_taken; i < search->steps_nr; i++)
		step_release(&search->steps[i]);
	free(search->steps);
	free(search->error);
	/* The first call forgets the older trees, and the second the rest. */
	trial_forget_trees(search);
	trial_forget_trees(search);
	json_object_put(search->observation);
	candidates_release(&search->contest.ranking);
	for (size_t i = 0; i < search->plan.evaluators->nr; i++)
		free(search->screenings[i].v);
	free(search->screenings);
	free(search->lanes.v);
	free(search);
}

static struct step *add_step(struct search *search, struct step step)
{
	*ARRAY_APPEND(search->steps, search->steps_nr) = step;
	return &search->steps[search->steps_nr - 1];
}

void search_cancel(struct search *search)
{
	search_explain_halt(&add_step(search, (struct step){ STEP_CANCEL })->outcome, search);
}

struct step *search_start(struct search *search, enum job_kind job, struct candidate *candidate,
			  const struct oid *commit)
{
	const struct search_settings *settings = search->settings;
	bool minds_load = settings->goal != GOAL_NONE && !settings->parallel_scoring &&
			  !search->plan.many_machines;
	bool scores = job == JOB_SCREEN || job == JOB_EVALUATE || job == JOB_MEASURE;
	bool in_lanes = search->phase == PHASE_LANES;
	size_t index = search->steps_nr;

	add_step(search,
		 (struct step){
			 .kind = STEP_START,
			 .candidate = candidate,
			 .round = (candidate ? run_find_round(search->run, candidate->round) : NULL)
					  ?: search->round,
			 .job = job,
			 .commit = *commit,
			 .alone = minds_load && scores && !in_lanes,
			 .pausable = minds_load && in_lanes,
			 .quiet = minds_load && in_lanes && !duel_scores_repeat(search),
			 .observation = search->observation,
		 });
	search->jobs++;
	if (!candidate) {
		search->round_job.kind = job;
		search->round_job.round = search->round;
	}
	if (search_is_halted(search) && (job != JOB_VALIDATE || search->interrupted))
		search_cancel(search);
	return &search->steps[index];
}

void search_start_for(struct search *search, enum job_kind job, struct round *round)
{
	search_start(search, job, NULL, run_tip(search->run))->round = round;
	search->round_job.round = round;
}

struct step *search_copy(struct search *search, struct candidate *original, enum source source,
			 const struct oid *onto)
{
	struct round *round =
		source == SOURCE_MERGE ? run_find_round(search->run, original->round) : NULL;

	return add_step(search, (struct step){ STEP_COPY, original, round ?: search->round,
					       .onto = *onto, .source = source });
}

void search_copied(struct search *search, struct candidate *original, struct candidate *copy)
{
	if (!copy)
		return;
	if (copy->outcome.verdict == VERDICT_PENDING)
		trial_evaluate(search, copy);
	search_note(search, copy);
	if (copy->source == SOURCE_MERGE)
		merges_take(search, original, copy);
}

void search_note_round(struct search *search, struct round *round)
{
	add_step(search, (struct step){ STEP_NOTE, .round = round });
}

void search_note(struct search *search, struct candidate *candidate)
{
	add_step(search, (struct step){ STEP_NOTE, candidate });
}

void search_save(struct search *search)
{
	add_step(search, (struct step){ search->jobs ? STEP_SAVE_SOON : STEP_SAVE });
}

void search_say(struct search *search, const char *format, ...)
{
	add_step(search, (struct step){ STEP_SAY, .text = FORMATTED(format) });
}

/* The schedule moves on only once the earlier steps are done, so each sees the run as it was. */
bool search_next(struct step *out, struct search *search)
{
	if (search->steps_taken == search->steps_nr) {
		free(steal(search->steps));
		search->steps_nr = search->steps_taken = 0;
	}
	while (!search->steps_nr && course_advance(search))
		continue;
	if (!search->steps_nr)
		return false;
	*out = search->steps[search->steps_taken++];
	return true;
}

bool search_is_over(const struct search *search)
{
	return search->phase == PHASE_OVER;
}

void search_job_ended(struct search *search, struct candidate *candidate, struct result *result)
{
	assert(search->jobs > 0 && result->outcome.verdict != VERDICT_PENDING);
	search->jobs--;
	if (result->error) {
		search->errors += candidate != NULL;
		if (!search->error)
			search->error = xstrdup(result->error);
		if (result->fatal)
			search_halt(search, STOP_ERROR, search->error);
	}
	if (result->base_passed &&
	    (!candidate || oid_equal(run_base_of(search->run, candidate), &search->run->base)))
		search->run->base_passed = result->base_passed;
	if (candidate ? candidate->state == CANDIDATE_CONFIRMING
		      : search->round_job.kind == JOB_VALIDATE)
		duel_measured(search, result);
	else if (!candidate)
		course_job_ended(search, result);
	else if (candidate->state == CANDIDATE_SCREENING)
		trial_screened(search, candidate, result);
	else if (candidate->state == CANDIDATE_PROPOSING)
		trial_proposed(search, candidate, result);
	else
		trial_evaluated(search, candidate, result);
}

bool search_is_halted(const struct search *search)
{
	return search->stop == STOP_SIGNAL || search->stop == STOP_TIME ||
	       search->stop == STOP_ERROR;
}

void search_halt(struct search *search, enum stop stop, const char *error)
{
	assert((stop == STOP_ERROR) == (error != NULL));
	search->interrupted |= stop == STOP_SIGNAL;
	/* A search that is given a time is meant to use it up, so the validator comes on top. */
	if (search->phase == PHASE_CONCLUDE ? stop == STOP_TIME : search_is_halted(search))
		return;
	search->stop = stop;
	assert(search_is_halted(search));
	if (error)
		text_replace(&search->error, error);
	search_cancel(search);
}

bool search_is_ending(const struct search *search)
{
	return search_is_halted(search) || search->lanes.called_off;
}

void search_explain_halt(struct outcome *out, const struct search *search)
{
	if (!search_is_halted(search))
		outcome_set(out, VERDICT_INTERRUPTED, "the run had reached its %s",
			    stops[search->stop].name);
	else if (search->stop == STOP_TIME)
		outcome_set(out, VERDICT_LIMIT, "the run reached limits.total_time");
	else if (search->stop == STOP_ERROR)
		outcome_set(out, VERDICT_INTERRUPTED, "the run could not go on");
	else
		outcome_set(out, VERDICT_INTERRUPTED, "the run was interrupted");
}

void search_budget_spent(struct search *search, enum stop stop)
{
	if (!search->stop)
		search->stop = stop;
}

void search_hurry(struct search *search)
{
	struct step *step = add_step(search, (struct step){ STEP_CANCEL, .only_proposals = true });

	search->hurried = true;
	outcome_set(&step->outcome, VERDICT_LIMIT,
		    "what is left of limits.total_time is needed to score the others");
}

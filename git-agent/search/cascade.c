/*
 * An evaluator with `keep` ends a stage. Each stage is a job of its own, and only a candidate
 * that has come through all of them gets the evaluation that gives a verdict.
 */
#include "git-agent/search/state.h"

/* A merge, or work that is judged again, is worth the whole evaluation. */
bool cascade_screen(struct search *search, struct candidate *candidate)
{
	const struct role_list *evaluators = search->plan.evaluators;

	while ((size_t)candidate->stage < evaluators->nr && !evaluators->v[candidate->stage].keep)
		candidate->stage++;
	if ((size_t)candidate->stage == evaluators->nr || candidate->source != SOURCE_EXECUTOR)
		return false;
	candidate->state = CANDIDATE_SCREENING;
	search_start(search, JOB_SCREEN, candidate, &candidate->commit);
	return true;
}

void cascade_note(struct search *search, const struct candidate *candidate, double score)
{
	struct series *scores = &search->screenings[candidate->stage];

	*ARRAY_APPEND(scores->v, scores->nr) = score;
}

/* Scores rise as a run goes on, so only the latest are its rivals. Ties go on together. */
static bool is_kept(const struct search *search, int stage, double score)
{
	const struct series *scores = &search->screenings[stage];
	double keep = search->plan.evaluators->v[stage].keep;
	size_t rivals = (size_t)MIN(MAX(search->settings->branches, ceil(1 / keep)), scores->nr);
	double better = 0;

	for (size_t i = scores->nr - rivals; i < scores->nr; i++)
		better += score_gain(scores->v[i], score, search->settings->goal) > 0;
	return better < keep * (double)rivals;
}

/* A stage's score is of another kind than the run's, so the candidate does not keep it. */
void cascade_sift(struct search *search, struct candidate *candidate)
{
	double score = candidate->score.value;
	int stage = candidate->stage++;

	candidate->score = (struct score){};
	candidate->state = CANDIDATE_IDLE;
	if (is_kept(search, stage, score)) {
		candidate->evaluated = false;
		trial_evaluate(search, candidate);
	} else {
		outcome_set(&candidate->outcome, VERDICT_NO_GAIN,
			    "evaluator %d scores it %g, which is not among its best %g%%",
			    stage + 1, score, 100 * search->plan.evaluators->v[stage].keep);
	}
	search_note(search, candidate);
}

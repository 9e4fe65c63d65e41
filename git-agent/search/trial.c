/* One candidate, from its proposal through its gates. Identical trees are evaluated once. */
#include <search.h>

#include "git-agent/search/state.h"

struct evaluation {
	struct oid tree; /* first, so that an id can be looked up as one of these */
	struct result result;
};

static int by_tree(const void *a, const void *b)
{
	return oid_cmp(a, b);
}

static struct result *recall(const struct search *search, const struct oid *tree)
{
	struct evaluation **found = tfind(tree, &search->evaluations, by_tree)
					    ?: tfind(tree, &search->older_evaluations, by_tree);

	return found ? &(*found)->result : NULL;
}

/* Takes what `result` holds. */
static void remember(struct search *search, const struct oid *tree, struct result *result)
{
	struct evaluation *evaluation = xcalloc(1, sizeof(*evaluation));

	assert(!recall(search, tree));
	*evaluation = (struct evaluation){ *tree, *result };
	*result = (struct result){};
	if (!tsearch(evaluation, &search->evaluations, by_tree))
		abort();
}

static void evaluation_free(void *evaluation)
{
	result_release(&((struct evaluation *)evaluation)->result);
	free(evaluation);
}

void trial_forget_trees(struct search *search)
{
	tdestroy(search->older_evaluations, evaluation_free);
	search->older_evaluations = steal(search->evaluations);
}

const char *trial_scorer(const struct search *search, const struct candidate *candidate)
{
	const struct result *known = recall(search, &candidate->tree);

	return known ? known->scorer : NULL;
}

void trial_refuse_tree(struct search *search, const struct candidate *candidate)
{
	struct result *known = recall(search, &candidate->tree);

	if (!known)
		return;
	outcome_set(&known->outcome, candidate->outcome.verdict, "it is the same as %s: %s",
		    candidate->id, outcome_reason(&candidate->outcome));
	known->score = candidate->score;
}

static void take_evaluation(struct search *search, struct candidate *candidate,
			    const struct result *result)
{
	enum verdict verdict = result->outcome.verdict;

	outcome_copy(&candidate->outcome, &result->outcome);
	candidate->state = result_passed(result) || verdict == VERDICT_UNPROVEN ? CANDIDATE_PASSED
										: CANDIDATE_IDLE;
	if (result_passed(result))
		candidate->outcome.verdict = VERDICT_PENDING;
	candidate->evaluated = verdict == VERDICT_PASSED || verdict == VERDICT_FAILED_GATE ||
			       verdict == VERDICT_NO_GAIN || verdict == VERDICT_UNPROVEN;
	candidate->score = result->score;
	candidate->own_score = result->own_score;
	findings_copy(&candidate->findings, &result->findings);
	if (result->metrics)
		json_replace(&candidate->metrics, result->metrics);
	if (result->output_tail)
		text_replace(&candidate->output_tail, result->output_tail);
	search->hopeless += search->base_unscored && verdict == VERDICT_ROLE_ERROR;
}

/* The first candidate of this round that has this tree and is in this state, or NULL. */
static struct candidate *find_twin(const struct search *search, const struct oid *tree,
				   enum candidate_state state)
{
	for (size_t i = search->first; i < search->run->candidates.nr; i++) {
		struct candidate *other = search->run->candidates.v[i];

		if (other->state == state && oid_equal(&other->tree, tree))
			return other;
	}
	return NULL;
}

void trial_evaluate(struct search *search, struct candidate *candidate)
{
	const struct result *known = recall(search, &candidate->tree);

	if (!search->plan.evaluators->nr) {
		candidate->state = CANDIDATE_PASSED;
	} else if (known) {
		take_evaluation(search, candidate, known);
	} else if (search->lanes.called_off) {
		candidate->state = CANDIDATE_IDLE;
		search_explain_halt(&candidate->outcome, search);
	} else if (find_twin(search, &candidate->tree, CANDIDATE_EVALUATING)) {
		candidate->state = CANDIDATE_WAITING;
	} else if (!cascade_screen(search, candidate)) {
		candidate->state = CANDIDATE_EVALUATING;
		search_start(search, JOB_EVALUATE, candidate, &candidate->commit);
	}
}

void trial_begin(struct search *search, struct candidate *candidate)
{
	candidate->state = CANDIDATE_PROPOSING;
	search_note(search, candidate);
	search_start(search, JOB_PROPOSE, candidate, candidate_start(search->run, candidate));
}

void trial_proposed(struct search *search, struct candidate *candidate, struct result *result)
{
	candidate->state = CANDIDATE_IDLE;
	text_replace(&candidate->summary, result->summary);
	text_replace(&candidate->output_tail, result->output_tail);
	search->hopeless += result->missing && !candidate_has_commit(candidate);
	if (!result_passed(result)) {
		outcome_copy(&candidate->outcome, &result->outcome);
	} else if (!candidate_has_commit(candidate)) {
		outcome_set(&candidate->outcome, VERDICT_NO_CHANGE, "%s",
			    result->outcome.reason ?: "the executor changed nothing");
		candidate->nothing_to_do = result->nothing_to_do ? SAID_YES : SAID_NO;
	} else {
		trial_evaluate(search, candidate);
	}
	search_note(search, candidate);
}

void trial_screened(struct search *search, struct candidate *candidate, struct result *result)
{
	take_evaluation(search, candidate, result);
	if (result_passed(result)) {
		candidate->state = CANDIDATE_SCREENED;
		cascade_note(search, candidate, result->score.value);
	} else {
		search_note(search, candidate);
	}
}

void trial_evaluated(struct search *search, struct candidate *candidate, struct result *result)
{
	bool by_accident = result->killed || result->lost;
	struct candidate *twin;

	take_evaluation(search, candidate, result);
	search_note(search, candidate);
	/* An evaluator that was killed has said nothing about the tree, so a twin gets its own. */
	if (by_accident && !search_is_ending(search)) {
		if ((twin = find_twin(search, &candidate->tree, CANDIDATE_WAITING)))
			trial_evaluate(search, twin);
		return;
	}
	while ((twin = find_twin(search, &candidate->tree, CANDIDATE_WAITING))) {
		take_evaluation(search, twin, result);
		search_note(search, twin);
	}
	/* A timeout, a limit or a model that failed may go otherwise in a later round. */
	if (!by_accident && (candidate->evaluated || result->unscored))
		remember(search, &candidate->tree, result);
}

/* What is settled once no more rounds are to be played. */
#include "git-agent/search/state.h"

/* Of each side. If they all repeat, the validator's score is taken to be exact. */
#define VALIDATIONS 3

static void take_recheck(struct search *search, struct result *result, bool gain)
{
	const struct duel *duel = &search->duel;
	struct candidate *winner = duel->candidate;

	/* A job that was cut short, or a rival that fails, says nothing against the winner. */
	if (!result_passed(result) && result->outcome.verdict != VERDICT_FAILED_GATE) {
		winner->confirmed = SAID_NO;
		return;
	}
	if (gain) {
		winner->confirmed = SAID_YES;
		search->run->score = winner->score = duel->scores[0];
		return;
	}
	run_withdraw_winner(search->run, winner);
	if (result_passed(result)) {
		winner->score = duel->scores[0];
		outcome_set(&winner->outcome, VERDICT_NO_GAIN,
			    "measured again at the end, %g against %g is no clear gain",
			    duel->scores[0].value, duel->scores[1].value);
	} else {
		outcome_set(&winner->outcome, VERDICT_FAILED_GATE, "measured again at the end: %s",
			    outcome_reason(&result->outcome));
		winner->findings.private = MAX(winner->findings.private, result->findings.private);
	}
	search_say(search, "%s did not hold up, and is taken back", winner->id);
}

/* A later win rests on one repeat, and its candidate may be the one that brought in noise. */
bool closing_recheck(struct search *search)
{
	struct candidate *winner = run_winner(search->run);
	const struct candidate *before =
		winner ? run_find_winner(search->run, &winner->parent) : NULL;

	if (!duel_is_automatic(search) || search_is_halted(search) || !search->round || !before ||
	    !candidate_is_accepted(winner) || !candidate_is_accepted(before) ||
	    winner->confirmed != NOT_ASKED)
		return false;
	if (search->run->noisy != SAID_YES && search->spare < LAST_GAIN_EXTRA)
		return false;
	search->spare -= LAST_GAIN_EXTRA;
	search->duel = (struct duel){
		.job = JOB_MEASURE,
		.candidate = winner,
		.rival = before,
		.samples = &winner->samples,
		.scores = { winner->score, before->score },
		.done = take_recheck,
	};
	duel_begin(search, 1, 1);
	return true;
}

static void take_validation(struct search *search, struct result *result, bool gain)
{
	struct validation *validation = &search->run->validation;
	const struct score *scores = search->duel.scores;
	bool scored = search->settings->goal != GOAL_NONE;

	validation->passed = result->rival_failed || (scored ? gain : result_passed(result))
				     ? SAID_YES
				     : SAID_NO;
	free(validation->reason);
	if (result->rival_failed)
		validation->reason = xstrdup("the validator passes it, and not the base");
	else if (!result_passed(result))
		validation->reason = xstrdup(outcome_reason(&result->outcome));
	else if (!scored)
		validation->reason = xstrdup("the validator passes it");
	else
		validation->reason = xasprintf("the validator scores it %g against the base's %g%s",
					       scores[0].value, scores[1].value,
					       gain ? "" : ", which is no clear gain");
}

void closing_validate(struct search *search)
{
	struct run *run = search->run;
	struct candidate *winner = run_winner(run);
	bool scored = search->settings->goal != GOAL_NONE;

	if (!search->plan.has_validator || !winner || !candidate_is_accepted(winner) ||
	    run->validation.passed == SAID_YES || search->interrupted || search->stop == STOP_ERROR)
		return;
	search->round = list_last(&run->rounds);
	search->duel = (struct duel){
		.job = JOB_VALIDATE,
		.candidate = winner,
		.samples = &run->validation.samples,
		.done = take_validation,
	};
	search_save(search);
	duel_begin(search, scored ? VALIDATIONS : 1, scored ? VALIDATIONS : 0);
}

void closing_conclude(struct search *search)
{
	struct run *run = search->run;

	if ((search->settings->goal != GOAL_NONE || search->lanes.v) && !search->interrupted)
		contest_keep_unproven(search, 0);
	run->stop = search->stop;
	if (run->stop == STOP_ERROR) {
		run->status = STATUS_FAILED;
		text_replace(&run->error, search->error);
	} else if (search->interrupted) {
		run->status = STATUS_INTERRUPTED;
	} else {
		run->status = run_final_status(run);
	}
}

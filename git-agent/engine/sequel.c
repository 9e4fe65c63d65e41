/* Where a resumed run takes up its work, and what it judges before any executor starts. */
#include "git-agent/engine/engine.h"
#include "git-agent/worker/keep.h"
#include "git-agent/worker/message.h"
#include "worktree/repo/merge.h"

struct planning {
	const struct engine_request *request;
	const struct resumption *asked;
	const struct policy *policy;
	struct repo *repo;
	struct run *run;
	struct sequel *sequel;
};

/* Gives the candidate its commit, and its verdict too if that is out of scope. */
static int fill(struct planning *it, struct candidate *given, struct oid commit, struct error *err)
{
	AUTO(result) result = { .outcome.verdict = VERDICT_PASSED, .commit = commit };

	it->sequel->given = given;
	given->commit = (struct oid){};
	outcome_set(&given->outcome, VERDICT_PENDING, "%s", "");
	if (inspect_work(given, &result, it->repo, it->run, it->policy, err) < 0)
		return -1;
	if (!result_passed(&result))
		outcome_copy(&given->outcome, &result.outcome);
	if (candidate_is_branch(given))
		run_give_branch(it->run, given, it->run->branch ?: "");
	return 0;
}

/* Adds a candidate for the work of `subject` once more, on `base`. */
static struct candidate *repeat(struct planning *it, const struct candidate *subject,
				enum source source, const struct oid *base)
{
	struct candidate *given = run_add_given(it->run, source, base);

	text_replace(&given->summary, subject->summary);
	if (source == SOURCE_ATTEMPT)
		text_replace(&given->from, subject->id);
	return given;
}

static int judge_branch(struct planning *it, struct candidate *winner, struct error *err)
{
	const struct candidate *last = list_last(&it->run->candidates);

	it->sequel->rescore = true;
	/* A tip that review_see() has only just added needs no second candidate. */
	if (!winner->stored && winner->source == SOURCE_PERSON) {
		run_find_round(it->run, winner->round)->finished = false;
		it->run->rounds_planned--;
		return fill(it, winner, winner->commit, err);
	}
	if (it->sequel->goes_on && !it->sequel->from && last->round > winner->round)
		it->sequel->from = last;
	return fill(it, repeat(it, winner, SOURCE_BRANCH, &it->run->base), winner->commit, err);
}

static int judge_attempt(struct planning *it, const struct candidate *attempt, struct error *err)
{
	struct candidate *given;

	if (!candidate_is_current(it->run, attempt))
		return error_usage(err,
				   "the run has moved on since candidate %s, so that cannot be "
				   "judged alone; 'git agent apply' takes it as it is",
				   attempt->id);
	given = repeat(it, attempt, SOURCE_ATTEMPT, run_base_of(it->run, attempt));
	given->parent = attempt->parent;
	it->sequel->from = NULL;
	return fill(it, given, attempt->commit, err);
}

static bool can_resolve(const struct planning *it, const struct strvec *conflicts)
{
	const struct settings *settings = it->request->settings;

	strvec_for_each(path, conflicts)
		if (!policy_is_visible(it->policy, path))
			return false;
	return conflicts->nr && it->sequel->goes_on &&
	       (it->request->interactive || settings_execute_by_agents(settings));
}

/* The review branch and the run's base stay as they are until an attempt at this is accepted. */
static int hand_over_conflict(struct planning *it, const struct candidate *subject,
			      struct error *err)
{
	const struct oid *onto = &it->asked->onto;
	AUTO(convention) convention = {};
	AUTO_FREE char *message = NULL, *names = NULL;
	AUTO(strvec) conflicts = {};
	struct candidate *given;
	struct merge merge;
	struct oid commit;

	if (merge_change(&merge, &conflicts, it->repo, run_base_of(it->run, subject), onto,
			 &subject->commit, err) < 0)
		return -1;
	names = findings_name_some(&conflicts);
	if (!can_resolve(it, &conflicts))
		return error_usage(
			err,
			"the work conflicts with %.12s%s%s, and is left as it was\n"
			"Rebase its branch in 'git agent open %s', and then give --onto again.",
			OID_HEX(onto), conflicts.nr ? " in " : "", names,
			run_id_short(it->run->id));
	given = repeat(it, subject, SOURCE_ATTEMPT, onto);
	convention_read(&convention, it->repo, onto, &merge.tree);
	message = message_write(&convention, it->run->task, subject->summary, it->run->id);
	if (repo_commit(&commit, it->repo, &merge.tree, onto, 1, message, err) < 0 ||
	    fill(it, given, commit, err) < 0)
		return -1;
	outcome_set(&given->outcome, VERDICT_CONFLICT, "it conflicts with the new base in %s",
		    names);
	it->sequel->then = THEN_GO_ON;
	return 0;
}

static int move(struct planning *it, const struct candidate *subject, struct error *err)
{
	const struct oid *onto = &it->asked->onto;
	bool whole_branch = run_has_result(it->run);
	struct replayed replayed = { .commit = subject->commit };

	if (whole_branch && subject != run_winner(it->run))
		return error_usage(err, "--onto moves the review branch; leave out the candidate");
	it->sequel->from = NULL;
	/* A person may have rebased it already. */
	if ((!candidate_is_branch(subject) || !repo_is_ancestor(it->repo, onto, &subject->commit) ||
	     !repo_is_ancestor(it->repo, &it->run->base, onto)) &&
	    replay_commits(&replayed, it->repo, run_base_of(it->run, subject), &subject->commit,
			   onto, false, err) < 0)
		return -1;
	if (replayed.merge.conflicts)
		return hand_over_conflict(it, subject, err);
	if (oid_equal(&replayed.commit, onto))
		return error_usage(err, "%.12s has the run's work already", OID_HEX(onto));
	run_move_base(it->run, onto);
	it->sequel->rescore = true;
	return fill(it, repeat(it, subject, whole_branch ? SOURCE_BRANCH : SOURCE_ATTEMPT, onto),
		    replayed.commit, err);
}

/* Going on from an old attempt would undo what a person or a new base has brought since. */
static int check_attempt(const struct run *run, const struct candidate *attempt, struct error *err)
{
	bool stale = !oid_equal(run_base_of(run, attempt), &run->base) &&
		     !candidate_is_current(run, attempt);

	list_for_each(later, &run->candidates)
		stale |= later->round > attempt->round && later->source == SOURCE_PERSON;
	if (!stale)
		return 0;
	return error_usage(err,
			   "the review branch has been changed or moved since candidate %s; "
			   "start a new run with --base on its commit",
			   attempt->id);
}

static int choose_given(struct planning *it, struct error *err)
{
	const struct resumption *asked = it->asked;
	struct candidate *winner = run_winner(it->run);
	const struct candidate *subject = asked->attempt ?: winner ?: run_last_attempt(it->run);
	bool moves = !oid_is_zero(&asked->onto);
	bool in_doubt = winner && (asked->judged_otherwise || candidate_awaits_verdict(winner));

	if (!candidate_has_commit(subject))
		return asked->evaluate || moves ? error_usage(err, "there is no work to judge yet")
						: 0;
	if (moves && !oid_equal(&asked->onto, run_base_of(it->run, subject)))
		return move(it, subject, err);
	if (in_doubt && subject != winner && asked->evaluate)
		return error_usage(
			err, "the review branch must be judged first; leave out the candidate");
	if (in_doubt || (subject == winner && (asked->evaluate || moves)))
		return judge_branch(it, winner, err);
	if (asked->evaluate || moves || (asked->judged_otherwise && it->sequel->goes_on))
		return judge_attempt(it, subject, err);
	return 0;
}

int sequel_plan(struct sequel *out, const struct engine_request *request,
		const struct policy *policy, struct error *err)
{
	const struct resumption *asked = request->resumed;
	const struct settings *settings = request->settings;
	struct planning it = { request, asked, policy, request->repo, request->run, out };

	*out = (struct sequel){
		.goes_on = !asked->fresh && search_seeks_one_change(&settings->search),
		.from = asked->attempt,
		.rescore = asked->judged_otherwise,
	};
	if (asked->feedback || asked->more_rounds || asked->fresh || request->interactive)
		out->then = THEN_GO_ON;
	else if (asked->evaluate || !oid_is_zero(&asked->onto) ||
		 !settings->roles[ROLE_EXECUTOR].nr)
		out->then = THEN_END;
	else if (asked->judged_otherwise)
		out->then = THEN_END_IF_ACCEPTED;
	if (asked->judged_otherwise)
		free(steal(it.run->scorer));
	if (asked->attempt && check_attempt(it.run, asked->attempt, err) < 0)
		return -1;
	return choose_given(&it, err);
}

/* The checks that apply a set of settings anew. */
#include "git-agent/checks/audit.h"
#include "git-agent/engine/engine.h"
#include "git-agent/worker/keep.h"
#include "worktree/repo/merge.h"

static int check_scope(struct audit *audit, const struct policy *policy,
		       const struct candidate *candidate, struct error *err)
{
	AUTO(changes) changes = {};
	AUTO_FREE char *violation = NULL;

	if (!candidate_has_commit(candidate))
		return error_set(err, "it has no commit");
	if (merge_list_own_changes(&changes, audit->repo, &candidate->parent, &candidate->commit,
				   err) < 0)
		return -1;
	/* Only the record says who made a commit, and a manifest does not take its word. */
	if (!audit->by_manifest)
		inspect_excuse_person(&changes, audit->stored->run, candidate);
	if (inspect_scope(&violation, NULL, audit->repo, policy, &changes, &candidate->parent,
			  &candidate->commit, err) < 0)
		return -1;
	return violation ? error_set(err, "%s", violation) : 0;
}

int audit_scope(struct audit *audit, const struct settings *settings, struct error *err)
{
	size_t before = audit->nr, nr = 0;
	AUTO_PTR(policy) policy = NULL;

	if (policy_compile(&policy, &settings->config.policy, NULL, err) < 0)
		return -1;
	list_for_each(candidate, &audit->stored->run->candidates) {
		AUTO(error) fault = {};

		if (!audit_is_in_result(audit->stored->run, candidate) &&
		    candidate != audit->stored->candidate)
			continue;
		nr++;
		if (check_scope(audit, policy, candidate, &fault) < 0)
			audit_say(audit, "scope", AUDIT_FAIL, "candidate %s: %s", candidate->id,
				  fault.message);
	}
	if (nr && audit->nr == before)
		audit_say(audit, "scope", AUDIT_OK, "%zu change%s within the allowed paths", nr,
			  plural(nr));
	return 0;
}

void audit_manifest(struct audit *audit, const struct settings *manifest)
{
	static const char *const keys[] = { "setup",	       "roles.evaluator", "roles.judge",
					    "roles.validator", "tests",		  "prove",
					    "paths.hide",      "paths.checks",	  "search.goal" };
	json_object *config = audit->stored->run->config;
	size_t before = audit->nr;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		json_object *asked = json_get(manifest->json, keys[i]);
		bool is_set = json_get_array(asked, "") ? json_length(asked) : asked != NULL;

		if (is_set &&
		    strcmp(json_compact(asked), json_compact(json_get(config, keys[i]))) != 0)
			audit_say(audit, "manifest", AUDIT_FAIL, "the run's %s is %s, not %s",
				  keys[i], json_compact(json_get(config, keys[i])),
				  json_compact(asked));
	}
	json_for_each(glob, json_get(config, "paths.allow_checks"))
		if (!strvec_has(&manifest->allowed_checks, json_get_text(glob, "")))
			audit_say(
				audit, "manifest", AUDIT_FAIL,
				"the run could change the checks %s, which the manifest does not allow",
				json_compact(glob));
	if (audit->nr == before)
		audit_say(audit, "manifest", AUDIT_OK, "the run was judged as the manifest asks");
}

/* Scores differ between machines and moments, so only a gate can fail the audit. */
static void compare_evaluations(struct audit *audit, const struct candidate *candidate,
				const struct result *again)
{
	bool failed_before = candidate->outcome.verdict == VERDICT_FAILED_GATE;
	double score = again->score.value, recorded = candidate->score.value;
	const char *id = candidate->id;

	if (again->outcome.verdict == VERDICT_UNPROVEN)
		audit_say(audit, "rerun",
			  candidate->outcome.verdict == VERDICT_UNPROVEN ? AUDIT_NOTE : AUDIT_FAIL,
			  "candidate %s is unproven: %s", id, outcome_reason(&again->outcome));
	else if (!result_passed(again))
		audit_say(audit, "rerun", failed_before ? AUDIT_OK : AUDIT_FAIL,
			  "candidate %s fails%s: %s\n%s", id, failed_before ? " again" : "",
			  outcome_reason(&again->outcome), again->output_tail ?: "");
	else if (failed_before)
		audit_say(audit, "rerun", AUDIT_FAIL,
			  "candidate %s passes, but is recorded as failing", id);
	else if (!again->score.known || !candidate->score.known)
		audit_say(audit, "rerun", AUDIT_OK, "candidate %s passes", id);
	else
		audit_say(audit, "rerun", score == recorded ? AUDIT_OK : AUDIT_NOTE,
			  "candidate %s passes and scores %g; the record has %g", id, score,
			  recorded);
}

int audit_rerun(struct audit *audit, const struct settings *settings, struct error *err)
{
	const struct run *run = audit->stored->run;
	const struct candidate *candidate = audit->stored->candidate ?: run_winner(run);
	AUTO(result) again = {};

	if (!candidate_has_commit(candidate)) {
		audit_say(audit, "rerun", AUDIT_NOTE, "there is no result to evaluate");
		return 0;
	}
	if (!settings->roles[ROLE_EVALUATOR].nr) {
		audit_say(audit, "rerun", AUDIT_NOTE, "there is no evaluator to run");
		return 0;
	}
	if (engine_evaluate_again(&again, audit->repo, settings, run, candidate, err) < 0)
		return -1;
	compare_evaluations(audit, candidate, &again);
	return 0;
}

/* The checks that apply a set of settings anew. */
#include <math.h>

#include "git-agent/checks/audit.h"
#include "git-agent/engine/engine.h"
#include "git-agent/output/display.h"
#include "git-agent/worker/scope.h"

static int check_scope(struct audit *audit, const struct policy *policy, json_object *candidate,
		       struct error *err)
{
	AUTO(changes) changes = { 0 };
	AUTO_FREE char *violation = NULL;
	struct oid parent, commit;

	if (!record_oid(&parent, candidate, "parent") || !record_oid(&commit, candidate, "commit"))
		return error_set(err, "it has no commit");
	if (changes_list(&changes, audit->repo, &parent, &commit, err) < 0 ||
	    scope_check(&violation, NULL, audit->repo, policy, &changes, &commit, err) < 0)
		return -1;
	return violation ? error_set(err, "%s", violation) : 0;
}

int audit_scope(struct audit *audit, const struct settings *settings, struct error *err)
{
	size_t before = json_length(audit->findings), nr = 0;
	AUTO_PTR(policy) policy = NULL;

	if (policy_compile(&policy, &settings->config.policy, NULL, err) < 0)
		return -1;
	json_for_each(candidate, json_get(audit->run->record, "candidates")) {
		AUTO(error) fault = { 0 };

		if (!record_is(candidate, "verdict", "accepted") &&
		    candidate != audit->run->candidate)
			continue;
		nr++;
		if (check_scope(audit, policy, candidate, &fault) < 0)
			audit_say(audit, "scope", "fail", "candidate %s: %s",
				  json_get_text(candidate, "id"), fault.message);
	}
	if (nr && json_length(audit->findings) == before)
		audit_say(audit, "scope", "ok", "%zu change%s within the allowed paths", nr,
			  plural(nr));
	return 0;
}

void audit_manifest(struct audit *audit, const struct settings *manifest)
{
	static const char *const keys[] = { "setup", "roles.evaluator", "paths.hide",
					    "search.goal" };
	json_object *config = json_get(audit->run->record, "config");
	size_t before = json_length(audit->findings);

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		json_object *asked = json_get(manifest->json, keys[i]);
		bool is_set = json_get_array(asked, "") ? json_length(asked) : asked != NULL;

		if (is_set &&
		    strcmp(json_compact(asked), json_compact(json_get(config, keys[i]))) != 0)
			audit_say(audit, "manifest", "fail", "the run's %s is %s, not %s", keys[i],
				  json_compact(json_get(config, keys[i])), json_compact(asked));
	}
	if (json_length(audit->findings) == before)
		audit_say(audit, "manifest", "ok", "the run was judged as the manifest asks");
}

/* Scores differ between machines and moments, so only a gate can fail the audit. */
static void compare_evaluations(struct audit *audit, json_object *candidate, json_object *again)
{
	const char *id = json_get_text(candidate, "id"), *reason = json_get_text(again, "reason");
	double score = json_get_number(again, "score", NAN);
	double recorded = json_get_number(candidate, "score", NAN);
	bool failed_before = record_is(candidate, "verdict", "failed-gate");

	if (!json_get_bool(again, "passed", false))
		audit_say(audit, "rerun", failed_before ? "ok" : "fail",
			  "candidate %s fails%s: %s\n%s", id, failed_before ? " again" : "", reason,
			  json_get_text(again, "output_tail"));
	else if (failed_before)
		audit_say(audit, "rerun", "fail", "candidate %s passes, but is recorded as failing",
			  id);
	else if (isnan(score) || isnan(recorded))
		audit_say(audit, "rerun", "ok", "candidate %s passes", id);
	else
		audit_say(audit, "rerun", score == recorded ? "ok" : "note",
			  "candidate %s passes and scores %g; the record has %g", id, score,
			  recorded);
}

int audit_rerun(struct audit *audit, const struct settings *settings, struct error *err)
{
	json_object *record = audit->run->record, *candidate = audit->run->candidate;
	AUTO_PTR(json) again = NULL;

	if (!candidate)
		candidate = record_accepted(record, json_get_string(record, "commit"));
	if (!json_get(candidate, "commit")) {
		audit_say(audit, "rerun", "note", "there is no result to evaluate");
		return 0;
	}
	if (!settings->roles[ROLE_EVALUATOR].nr) {
		audit_say(audit, "rerun", "note", "there is no evaluator to run");
		return 0;
	}
	if (engine_evaluate_again(&again, audit->repo, settings, record, candidate, err) < 0)
		return -1;
	compare_evaluations(audit, candidate, again);
	return 0;
}

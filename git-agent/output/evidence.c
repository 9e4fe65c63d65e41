#include "git-agent/output/evidence.h"

static void add_names(struct strvec *facts, const char *label, const struct strvec *names,
		      const char *remark)
{
	AUTO_FREE char *some = findings_name_some(names);

	if (!names->nr)
		return;
	strvec_push(facts, label);
	strvec_pushf(facts, "%s%s", some, remark);
}

static const char *before_and_after(const struct run *run, const struct candidate *candidate)
{
	bool passes = candidate && verdict_passed_gates(candidate->outcome.verdict);

	if (run->base_passed == SAID_YES)
		return passes ? "passes before and after" : "passes on the base";
	if (!passes)
		return "fails on the base too";
	return candidate->findings.still_failing.nr ? "fails before, and no more tests fail after"
						    : "fails before, passes after";
}

void evidence_list(struct strvec *facts, const struct run *run, const struct candidate *candidate)
{
	const struct findings *findings = candidate ? &candidate->findings : &(struct findings){};

	/* Where there is a score, that is the news. */
	if (run->base_passed && (run_goal(run) == GOAL_NONE || findings->still_failing.nr))
		strvec_pushl(facts, "Check", before_and_after(run, candidate), NULL);
	add_names(facts, "Proof", &findings->proof,
		  findings->proof.nr == 1 ? " fails on the base's code"
					  : " fail on the base's code");
	add_names(facts, "Fixed", &findings->fixed, "");
	add_names(facts, "Failing", &findings->still_failing, ", as on the base");
	add_names(facts, "Flaky", &findings->flaky, " failed once and passed once");
	if (candidate && verdict_passed_gates(candidate->outcome.verdict))
		add_names(facts, "Changes", &findings->checks,
			  findings->own_checks.nr ? "; the base's tests still run, and pass"
						  : "; it passes with the base's checks too");
	if (run->validation.passed == SAID_YES && candidate == run_winner(run))
		strvec_pushl(facts, "Valid", run->validation.reason ?: "", NULL);
}

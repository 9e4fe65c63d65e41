#include "git-agent/model/verdict.h"

const struct word verdicts[] = {
	[VERDICT_PENDING] = { NULL, "At work", TONE_ACTIVE },
	[VERDICT_PASSED] = { "passed", "Passed", TONE_PLAIN },
	[VERDICT_ACCEPTED] = { "accepted", "Accepted", TONE_GOOD },
	[VERDICT_UNPROVEN] = { "unproven", "Unproven", TONE_WARNING },
	[VERDICT_OUTRANKED] = { "outranked", "Outranked", TONE_PLAIN },
	[VERDICT_NO_GAIN] = { "no-gain", "Rejected, no gain", TONE_PLAIN },
	[VERDICT_FAILED_GATE] = { "failed-gate", "Rejected by the evaluator", TONE_BAD },
	[VERDICT_OUT_OF_SCOPE] = { "out-of-scope", "Rejected, out of scope", TONE_BAD },
	[VERDICT_NO_CHANGE] = { "no-change", "No change", TONE_WARNING },
	[VERDICT_ROLE_ERROR] = { "role-error", "A role failed", TONE_BAD },
	[VERDICT_TIMEOUT] = { "timeout", "Timed out", TONE_BAD },
	[VERDICT_LIMIT] = { "limit", "Stopped at a limit", TONE_BAD },
	[VERDICT_INTERRUPTED] = { "interrupted", "Interrupted", TONE_WARNING },
	[VERDICT_CONFLICT] = { "conflict", "In conflict with the new base", TONE_BAD },
	[VERDICT_UNJUDGED] = { "unjudged", "Not judged", TONE_WARNING },
	[VERDICT_UNKNOWN] = { "unknown", "Rejected", TONE_BAD },
};

const struct word statuses[] = {
	[STATUS_RUNNING] = { "running", "Running", TONE_ACTIVE },
	[STATUS_ACCEPTED] = { "accepted", "Accepted", TONE_GOOD },
	[STATUS_UNPROVEN] = { "unproven", "Unproven", TONE_WARNING },
	[STATUS_REJECTED] = { "rejected", "Nothing was accepted", TONE_WARNING },
	[STATUS_INTERRUPTED] = { "interrupted", "Interrupted", TONE_WARNING },
	[STATUS_FAILED] = { "failed", "Failed", TONE_BAD },
	[STATUS_UNKNOWN] = { "unknown", "Nothing was accepted", TONE_BAD },
};

/* A title follows "until", where the stop is worth telling. */
const struct word stops[] = {
	[STOP_NONE] = { NULL },
	[STOP_ROUNDS] = { "rounds" },
	[STOP_STALL] = { "stall", "it stalled" },
	[STOP_TARGET] = { "target", "the target was reached" },
	[STOP_GOAL] = { "goal", "the goal was reached" },
	[STOP_TOKENS] = { "tokens", "the token budget was spent" },
	[STOP_USD] = { "usd", "the dollar budget was spent" },
	[STOP_TIME] = { "time", "its time was up" },
	[STOP_SIGNAL] = { "signal" },
	[STOP_ERROR] = { "error" },
	[STOP_UNKNOWN] = { "unknown" },
};

const struct word conclusions[] = {
	[CONCLUSION_CHANGED] = { "changed" },
	[CONCLUSION_NOTHING_TO_DO] = { "nothing-to-do", "Nothing to do", TONE_PLAIN },
	[CONCLUSION_FAILED] = { "failed" },
};

const struct word sources[] = {
	[SOURCE_EXECUTOR] = { NULL },
	[SOURCE_ATTEMPT] = { "attempt", "an earlier attempt" },
	[SOURCE_MERGE] = { "merge", "a gain merged onto the best" },
	[SOURCE_BRANCH] = { "branch", "the review branch" },
	[SOURCE_PERSON] = { "person", "a person's commits" },
	[SOURCE_SIGNED] = { "signed", "the result, signed" },
	[SOURCE_UNKNOWN] = { "unknown" },
};

unsigned word_find(const struct word *words, size_t nr, const char *name)
{
	unsigned index = 0;

	while (index + 1 < nr && !text_equal(words[index].name, name))
		index++;
	return index;
}

bool verdict_passed_gates(enum verdict verdict)
{
	return verdict == VERDICT_ACCEPTED || verdict == VERDICT_OUTRANKED ||
	       verdict == VERDICT_NO_GAIN;
}

bool verdict_is_failure(enum verdict verdict)
{
	return !verdict_passed_gates(verdict) && verdict != VERDICT_NO_CHANGE;
}

void outcome_set(struct outcome *outcome, enum verdict verdict, const char *format, ...)
{
	char *reason = FORMATTED(format);

	free(outcome->reason);
	*outcome = (struct outcome){ verdict, reason };
}

void outcome_copy(struct outcome *to, const struct outcome *from)
{
	outcome_set(to, from->verdict, "%s", outcome_reason(from));
}

void outcome_release(struct outcome *outcome)
{
	free(steal(outcome->reason));
}

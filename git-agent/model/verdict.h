/*
 * The words that say how things ended: a candidate's verdict, a run's status and why
 * it stopped. verdict.c is the only file that spells them.
 *
 * A record of a later version may have a word that is not here. It is read as the
 * enum's last value and written back unchanged.
 */
#pragma once

#include "lib/common.h"

enum verdict {
	VERDICT_PENDING, /* still at work; null in a record */
	VERDICT_PASSED,	 /* of a job that found no fault; never a candidate's */
	VERDICT_ACCEPTED,
	VERDICT_UNPROVEN,
	VERDICT_OUTRANKED,
	VERDICT_NO_GAIN,
	VERDICT_FAILED_GATE,
	VERDICT_OUT_OF_SCOPE,
	VERDICT_NO_CHANGE,
	VERDICT_ROLE_ERROR,
	VERDICT_TIMEOUT,
	VERDICT_LIMIT,
	VERDICT_INTERRUPTED,
	VERDICT_CONFLICT,
	VERDICT_UNJUDGED, /* of commits that a person put on the review branch */
	VERDICT_UNKNOWN,
};

enum status {
	STATUS_RUNNING,
	STATUS_ACCEPTED,
	STATUS_UNPROVEN,
	STATUS_REJECTED,
	STATUS_INTERRUPTED,
	STATUS_FAILED,
	STATUS_UNKNOWN,
};

enum stop {
	STOP_NONE,
	STOP_ROUNDS,
	STOP_STALL,
	STOP_TARGET,
	STOP_GOAL,
	STOP_TOKENS,
	STOP_USD,
	STOP_TIME,
	STOP_SIGNAL,
	STOP_ERROR,
	STOP_UNKNOWN,
};

/* A CI job's answer. It is in reports, and not in records. */
enum conclusion {
	CONCLUSION_CHANGED,
	CONCLUSION_NOTHING_TO_DO,
	CONCLUSION_FAILED,
};

/* Where a candidate's commit came from. */
enum source {
	SOURCE_EXECUTOR, /* null in a record */
	SOURCE_ATTEMPT,	 /* an earlier attempt, judged again or moved to a new base */
	SOURCE_MERGE,	 /* an earlier candidate's gain, merged onto the best */
	SOURCE_BRANCH,	 /* the review branch, judged again or moved */
	SOURCE_PERSON,	 /* the review branch as a person left it */
	SOURCE_SIGNED,	 /* the review branch, with nothing but signatures or sign-offs added */
	SOURCE_UNKNOWN,
};

/* How a word is to be shown. */
enum tone {
	TONE_PLAIN,
	TONE_ACTIVE,
	TONE_GOOD,
	TONE_WARNING,
	TONE_BAD,
};

struct word {
	const char *name;  /* in a record; NULL for null */
	const char *title; /* for a person */
	enum tone tone;
};

/* Indexed by the enums above. */
extern const struct word verdicts[VERDICT_UNKNOWN + 1], statuses[STATUS_UNKNOWN + 1],
	stops[STOP_UNKNOWN + 1], sources[SOURCE_UNKNOWN + 1], conclusions[CONCLUSION_FAILED + 1];

/* The index of `name`, which may be NULL, among `nr` words; the last if it is not there. */
unsigned word_find(const struct word *words, size_t nr, const char *name);

/* Whether a candidate with this verdict was in scope and passed its evaluators. */
bool verdict_passed_gates(enum verdict verdict);

/* Whether something went wrong, as against there being no gain or no change. */
bool verdict_is_failure(enum verdict verdict);

/* A verdict with the reason for it, which it owns. */
struct outcome {
	enum verdict verdict;
	char *reason;
};

/* The arguments may include the reason that this replaces. */
void outcome_set(struct outcome *outcome, enum verdict verdict, const char *format, ...)
	PRINTF(3, 4);
void outcome_copy(struct outcome *to, const struct outcome *from);
void outcome_release(struct outcome *outcome);

/* The reason, or "". */
static inline const char *outcome_reason(const struct outcome *outcome)
{
	return outcome->reason ?: "";
}

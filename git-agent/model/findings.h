/* What an evaluation found beside its verdict and score. docs/ledger.md says what each means. */
#pragma once

#include "git-agent/model/codec.h"

struct findings {
	/* Paths, quoted as by text_add_path(). */
	struct strvec checks;	  /* those that differ from the base's */
	struct strvec own_checks; /* of those, the ones that stood when the base's could not */
	struct strvec proof;	  /* the tests that fail on the base's code */

	/* Names of tests, up to FINDINGS_MAX of each. */
	struct strvec fixed, still_failing, flaky;

	enum yes_no private; /* its reason and output are kept from other roles */
	struct strvec private_metrics;
};

#define FINDINGS_MAX 100

/* clang-format off */
#define FINDINGS_FIELDS(type) \
	FIELD(type, "checks", findings.checks, .optional = true), \
	FIELD(type, "own_checks", findings.own_checks, .optional = true), \
	FIELD(type, "proof", findings.proof, .optional = true), \
	FIELD(type, "fixed", findings.fixed, .optional = true), \
	FIELD(type, "still_failing", findings.still_failing, .optional = true), \
	FIELD(type, "flaky", findings.flaky, .optional = true), \
	FIELD(type, "private", findings.private, .optional = true), \
	FIELD(type, "private_metrics", findings.private_metrics, .optional = true)
/* clang-format on */

/* Makes `to` a copy of `from`, in place of what it held. */
void findings_copy(struct findings *to, const struct findings *from);

/* For a message: "a, b and 3 more". The caller frees it. */
ALLOCATES char *findings_name_some(const struct strvec *names);

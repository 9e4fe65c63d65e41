/* Checking what a record says against what git has. Nothing in the record is believed. */
#pragma once

#include "git-agent/config/settings.h"
#include "git-agent/ledger/ledger.h"

enum audit_result {
	AUDIT_OK,
	AUDIT_NOTE,
	AUDIT_FAIL,
};

extern const struct word audit_results[];

struct audit {
	struct repo *repo;
	const struct stored_run *stored;
	bool by_manifest; /* the reviewer's rules must hold for all that the result brings */

	struct audit_finding {
		const char *check;
		enum audit_result result;
		char *detail;
	} *v;
	size_t nr;
};

void audit_say(struct audit *audit, const char *check, enum audit_result result, const char *format,
	       ...) PRINTF(4, 5);
/* Whether a candidate won, and its commit is still in the result. */
bool audit_is_in_result(const struct run *run, const struct candidate *candidate);

bool audit_passed(const struct audit *audit);
void audit_release(struct audit *audit);

/* "commits", "verdicts", "base" and "branch": all that needs no settings. */
MUST_USE int audit_record(struct audit *audit, struct error *err);

/* "scope": each accepted change, and the candidate that was named, by these settings' rules. */
MUST_USE int audit_scope(struct audit *audit, const struct settings *settings, struct error *err);

/* "manifest": the run was judged as `manifest` asks. */
void audit_manifest(struct audit *audit, const struct settings *manifest);

/* "rerun": the evaluators, once more. The settings must be trusted. */
MUST_USE int audit_rerun(struct audit *audit, const struct settings *settings, struct error *err);

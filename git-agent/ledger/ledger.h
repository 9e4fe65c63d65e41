/*
 * Reading the ledger: refs/agent/runs/ID is a commit whose tree holds run.json
 * and the roles' files. A record may have been fetched, so it is untrusted input.
 * Nothing is cached, so refs may come and go by plain git.
 */
#pragma once

#include "git-agent/ledger/refs.h"

/*
 * Gives each run whose coordinator died its record and its partial work. Every
 * command that uses the ledger calls this first; it is free when there is none.
 * A failure need not stop the command: the run can still be read, and is tried again.
 */
MUST_USE int ledger_recover(struct repo *repo, struct error *err);

struct stored_run {
	struct run *run;
	struct candidate *candidate; /* the one that "RUN/2.3" names, within `run`; else NULL */
	struct oid commit;	     /* the ledger commit; zero for a live run that has none yet */
	bool live;
};

/*
 * `name` is an id, a unique start or end of one, or a review branch, with an
 * optional "/ROUND.CANDIDATE". NULL, or a candidate alone, means the newest run.
 * An unknown one is a usage error.
 */
MUST_USE int ledger_find(struct stored_run *out, struct repo *repo, const char *name,
			 struct error *err);
void stored_run_release(struct stored_run *stored);

struct run_ref {
	char id[RUN_ID_MAX + 1];
	struct oid commit; /* zero if it has yet to be read */
};

struct run_refs {
	struct run_ref *v;
	size_t nr;
};

/*
 * Gives the runs, live ones too, newest first. With a `part`, only those whose ids start or
 * end with it.
 */
MUST_USE int ledger_list(struct run_refs *out, struct repo *repo, const char *part,
			 struct error *err);
void run_refs_release(struct run_refs *runs);

/* Finds a run as ledger_find() does, but leaves its record unread. `name` has no candidate. */
MUST_USE int ledger_locate(struct run_ref *out, struct repo *repo, const char *name,
			   struct error *err);

/* Leaves `run` NULL if there is no such run, or no longer. */
MUST_USE int ledger_load(struct stored_run *out, struct repo *repo, const struct run_ref *ref,
			 struct error *err);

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
 * An unknown one is a usage error. The run is as its review branch stands; see review.h.
 */
MUST_USE int ledger_find(struct stored_run *out, struct repo *repo, const char *name,
			 struct error *err);
/* The same, but just as the record has it. */
MUST_USE int ledger_find_as_stored(struct stored_run *out, struct repo *repo, const char *name,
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

/* What a run's roles printed, from the ledger and, while it is live, as they print it. */
struct log_sink {
	/*
	 * Gets whole lines, but for a log's last. `log` is a file's name less its
	 * suffix, as in "2.3/executor". Gives false to hear no more.
	 */
	bool (*take)(void *data, const char *log, const char *text, size_t len);
	void *data;
	bool raw; /* otherwise an agent's view takes the place of its log */
};

/*
 * Hands over the logs so far in the order of the roles, of the run's `candidate`
 * alone if it has one. With `follow`, goes on until the run ends.
 */
MUST_USE int logs_read(const struct log_sink *sink, struct repo *repo,
		       const struct stored_run *stored, bool follow, struct error *err);

/* Taking runs out of the ledger. */
struct forgetting {
	bool keep_branch, dry_run;
	FILE *report; /* gets a line for each run */
};

/*
 * Deletes each run's ref, what is left of its worktrees, and its review branch
 * unless that is checked out or holds the user's commits. A live run is a usage
 * error. One whose record cannot be read loses its ref alone.
 */
MUST_USE int forget_runs(const struct forgetting *how, struct repo *repo, const struct strvec *ids,
			 struct error *err);

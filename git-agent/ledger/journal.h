/*
 * What a run keeps outside git while it is live: spools, in a private folder of
 * the common git directory, that share a stem.
 *
 *	ID.journal	the record, then each change to it; it carries the locks
 *	ID.files	files that wait for the next ledger commit
 *	ID.output	what roles are printing; ID.output.old is what came before
 *	ID.relayed	what a cluster's executors have handed over; see salvage.h
 *	ID.stop		asks the run to end; a process id would not work across containers
 *
 * The coordinator holds two locks. One says that it is alive. The other is the
 * right to write, which it shares with the git that moves its refs, and which
 * whoever recovers the run takes over. The journal is made first and removed last.
 */
#pragma once

#include "git-agent/ledger/refs.h"

#define JOURNAL_FILES ".files"
#define JOURNAL_RELAYED ".relayed"
#define JOURNAL_STOP ".stop"
#define JOURNAL_OUTPUT ".output"
#define JOURNAL_OLD_OUTPUT ".output.old"

struct journal {
	char *stem;
	int alive, writer;
	size_t written; /* by journal_write() */
};

#define JOURNAL_INIT { .alive = -1, .writer = -1 }

ALLOCATES char *journal_stem(const struct repo *repo, const char *id);

/* Appends the ids of the runs that have a journal. */
void journal_list(struct strvec *ids, const struct repo *repo);
bool journal_is_empty(const struct repo *repo, const char *id);
bool journal_is_alive(const struct repo *repo, const char *id);

/* Waits until the run is no longer alive, or for so many seconds unless that is 0. */
void journal_await(const struct repo *repo, const char *id, double seconds);

/* Asks a live run to end as on Ctrl-C, and waits for that. */
MUST_USE int journal_stop(const struct repo *repo, const char *id, struct error *err);

/* Takes both locks, of a new journal or one that was left. A live run is a usage error. */
MUST_USE int journal_lock(struct journal *journal, const struct repo *repo, const char *id,
			  struct error *err);

/* Takes over from the dead. False if the run is alive, or done with, or cannot be written. */
bool journal_adopt(struct journal *journal, const struct repo *repo, const char *id);

enum journal_entry {
	JOURNAL_RECORD,	 /* the whole record */
	JOURNAL_UPDATE,	 /* some of its keys; "candidates" and "rounds" hold some of theirs */
	JOURNAL_SECRETS, /* fingerprints */
	JOURNAL_MOVING,	 /* refs are being moved: the branch's name or ""; null once they are */
	JOURNAL_ENTRIES,
};

MUST_USE int journal_write(struct journal *journal, enum journal_entry entry, json_object *value,
			   struct error *err);

/* What a journal amounts to. Any pointer may be NULL. */
struct journal_state {
	struct run *run;
	json_object *secrets, *moving;
	time_t timed_at; /* when the record's `seconds` was last right */
	time_t active_at;
	off_t length; /* of what could be read */
};

void journal_read(struct journal_state *out, const struct repo *repo, const char *id);

/* For a run that is dead: unless its record is final, makes it say so, and when. */
void journal_state_close_run(struct journal_state *state);
void journal_state_release(struct journal_state *state);

MUST_USE int journal_remove(struct journal *journal, struct error *err);
void journal_release(struct journal *journal);

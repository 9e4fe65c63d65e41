/* A run's record, as docs/ledger.md describes it: its ids, its checks and its common questions. */
#ifndef LEDGER_RECORD_H
#define LEDGER_RECORD_H

#include "worktree/repo/repo.h"

#define LEDGER_FORMAT 1
#define RECORD_FILE "run.json"
/* What is read; and where a run is ended, with room left for its last candidates. */
#define RECORD_MAX (1024 * MIB)
#define RECORD_FULL (RECORD_MAX / 2)
#define RUN_ID_MAX 64

/* The time to the millisecond, then 30 random bits. The caller frees it. */
ALLOCATES char *run_id_new(void);
bool run_id_is_valid(const char *id);

/* Whether it sorts after the ids of the next few minutes, and so would stay the newest. */
bool run_id_is_in_future(const char *id);

/* The end of an id, which is enough to type. */
const char *run_id_short(const char *id);

/* Whether `text` has the form "2.3". */
bool candidate_id_is_valid(const char *text);

/* By the rules of git-check-ref-format(1), and not to be mistaken for an option. */
bool branch_name_is_valid(const char *name);

/* Reads untrusted text. In what it gives, ids and names are safe to hand to git. */
MUST_USE int record_parse(json_object **out, const char *data, size_t len, struct error *err);

/* The record in a ledger commit, which must be that of run `id`. */
MUST_USE int record_read(json_object **out, struct repo *repo, const struct oid *commit,
			 const char *id, struct error *err);

/* Whether the string at `path` is `text`. */
bool record_is(json_object *object, const char *path, const char *text);

/* Whether there is an object id at `path`. */
MUST_USE bool record_oid(struct oid *out, json_object *object, const char *path);

json_object *record_candidate(json_object *record, const char *id);

/* The accepted candidate that made `commit`, which may be NULL; or NULL. */
json_object *record_accepted(json_object *record, const char *commit);

/* The last candidate that left a commit, whatever its verdict; or NULL. */
json_object *record_last_attempt(json_object *record);

/* A change as "+3 -1", or "900 files" if lines were not counted. The caller frees it. */
ALLOCATES char *record_describe_size(json_object *candidate);

/* The path, command or address that an action was about. */
const char *record_action_subject(json_object *action);

/* The index of the first candidate, from `from` on, that has no verdict; else their number. */
size_t record_first_at_work(json_object *record, size_t from);

/* Gives the caller the candidates, best first: the result, then by gates, then by score. */
json_object *record_ranking(json_object *record);

/* Closes the record of a run that died. Only a round that was stored counts as won. */
void record_interrupt(json_object *record);

#endif

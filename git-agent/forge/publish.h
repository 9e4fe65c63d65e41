/*
 * Publishing a run: its branch, its record and its pull request. All is worked out from what the
 * remote and the forge have now, so it can be repeated after any failure.
 */
#pragma once

#include "git-agent/forge/request.h"
#include "git-agent/forge/transfer.h"
#include "worktree/repo/seal.h"

enum published {
	PUBLISHED_NONE, /* there is no result, and no request to close */
	PUBLISHED_PUSHED,
	PUBLISHED_OPENED,
	PUBLISHED_UPDATED,
	PUBLISHED_UNCHANGED,
	PUBLISHED_CLOSED,
	PUBLISHED_MERGED,
	PUBLISHED_DECLINED,
};

struct publication {
	/* What is asked. The strings are lent, and may be NULL. */
	struct repo *repo;
	struct stored_run stored;
	struct outlet outlet;
	const char *branch_wanted, *topic, *target;
	bool no_request, no_ledger;
	struct seal seal;
	struct wishes wishes;
	struct strvec allowed_secrets;

	/* What came of it. */
	enum published outcome;
	char *branch;		/* on the remote, or NULL */
	struct request request; /* the one that the outcome is about */
	bool pushed_branch, pushed_record;
};

MUST_USE int publication_send(struct publication *it, struct error *err);

/* Writes the run to a file instead. `path` is absolute. */
MUST_USE int publication_bundle(struct publication *it, const char *path, struct error *err);
void publication_release(struct publication *it);

/* How the branch on the remote stands to the run's result. */
enum standing {
	STANDING_OWN,	/* it is absent, or the result builds on it or is another version of it */
	STANDING_SPENT, /* it is an earlier run's alone, or has been merged */
	STANDING_SAME,	/* it is other work, with the same files */
};

/*
 * A branch that the result may not replace is an error. `tip` becomes the result, made anew on the
 * remote's commits if someone has sealed those. `ended` are the branch's earlier requests.
 */
MUST_USE int publication_find_standing(enum standing *out, struct oid *tip,
				       const struct publication *it, const struct requests *ended,
				       struct error *err);

/* Gives the caller the branch that the request is to merge into. */
MUST_USE int publication_find_target(char **out, struct publication *it, struct error *err);

/*
 * Brings a request's run here, with what people have pushed to its branch. The request is named by
 * its `number`, else by `topic`, else by a `run`, which may be NULL for the newest. Gives the
 * caller the run's id.
 */
struct review_source {
	long number;
	const char *topic, *run;
};

MUST_USE int review_fetch(char **id, struct request *request, struct repo *repo,
			  struct outlet *outlet, const struct review_source *source,
			  struct error *err);

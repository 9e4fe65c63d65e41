/*
 * Sealing is signing a commit or adding a sign-off to it. That gives it and all its descendants new
 * ids, but changes nothing that was judged, so a sealed copy stands for its original.
 */
#pragma once

#include "worktree/repo/repo.h"

struct seal {
	bool sign;    /* with the key that the user's git signs with */
	bool signoff; /* in the user's name, on the commits of runs */
};

/*
 * Seals the commits after `floor` and up to `tip` that still need it, and updates `tip`. It stops
 * short of any commit that someone else made. git may ask for a key's passphrase.
 */
MUST_USE int seal_commits(struct oid *tip, struct repo *repo, const struct oid *floor,
			  struct seal seal, struct error *err);

/* Whether they have the same trees, authors and messages all the way down, sign-offs aside. */
bool seal_is_copy(struct repo *repo, const struct oid *copy, const struct oid *original);

/* Whether `tip` or one of its recent first parents is such a copy. */
bool seal_is_in_line(struct repo *repo, const struct oid *tip, const struct oid *original);

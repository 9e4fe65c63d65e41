/*
 * Git objects over a worker's line, in flat memory. A pack travels as pieces,
 * each a {"bytes": N} message, N raw bytes and a newline; an empty one ends it.
 */
#pragma once

#include "lib/channel.h"
#include "worktree/repo/repo.h"

/* `revisions` is input for `git pack-objects --revs`. */
MUST_USE int pack_send(int fd, const struct repo *repo, const struct strbuf *revisions,
		       struct error *err);

enum pack_kind {
	PACK_LARGE, /* kept as a pack */
	PACK_SMALL,
	PACK_UNTRUSTED, /* git checks each object, and that nothing it names is missing */
};

MUST_USE int pack_receive(struct channel *channel, const struct repo *repo, enum pack_kind kind,
			  struct error *err);

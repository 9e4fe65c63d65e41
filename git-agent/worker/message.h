/* The message of a candidate's commit. docs/commits.md gives the rules. */
#pragma once

#include "worktree/repo/repo.h"

/* What shows how a project would title a change. `{}` shows nothing. */
struct convention {
	struct strvec subjects; /* of its recent commits */
	bool linted;		/* it has a configuration of commitlint */
	struct strvec paths;	/* that the change touches; only read where a prefix is needed */
};

/* For the change from the commit `parent` to `tree`. What is not stored here is left out. */
void convention_read(struct convention *out, struct repo *repo, const struct oid *parent,
		     const struct oid *tree);
void convention_release(struct convention *convention);

/* Gives a subject the project's prefix and capitalisation. It is one line of valid UTF-8. */
void convention_apply(const struct convention *convention, struct strbuf *subject);

/* `summary` is the executor's own, or NULL. Neither it nor `task` is trusted. */
ALLOCATES char *message_write(const struct convention *convention, const char *task,
			      const char *summary, const char *run_id);

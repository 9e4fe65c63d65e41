/*
 * A Model Context Protocol server on stdin and stdout. Each tool starts one of our own commands,
 * with no terminal, so a caller gets what the user has approved and can grant nothing.
 */
#pragma once

#include "worktree/repo/repo.h"

/* Serves until stdin ends. `flags` are the user's options for each run. */
MUST_USE int mcp_serve(struct repo *repo, const struct strvec *flags, struct error *err);

/* What protocol.c asks of tools.c. */
struct toolbox {
	struct repo *repo;
	const struct strvec *flags;
	struct strvec started; /* the runs that this caller began */
};

json_object *toolbox_describe(void);
bool toolbox_has(const char *name);

/* Appends what the caller is to read. A failure is for the caller too. */
MUST_USE int toolbox_call(struct strbuf *out, struct toolbox *toolbox, const char *name,
			  json_object *arguments, struct error *err);

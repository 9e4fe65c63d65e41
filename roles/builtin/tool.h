/*
 * The built-in agent's tools. Each asks tool_permit() before it acts. An error,
 * a refusal included, is no failure of the agent: it goes to the model as the
 * call's result.
 */
#pragma once

#include "lib/error.h"
#include "lib/strvec.h"
#include "roles/builtin/model.h"
#include "worktree/policy/policy.h"

/* What a tool may give back at once: about 8,000 tokens. */
#define TOOL_RESULT_MAX (32 * KIB)
#define TOOL_FILE_MAX (32 * MIB)

/* The current folder is the worktree's root. */
struct workspace {
	char *root; /* free of symlinks */
	struct policy_spec spec;
	struct policy *policy;
	struct strvec documents;
	bool writes;
	int actions_fd;
};

/* `job` is as in roles/builtin/brief.h. `out` must be released either way. */
MUST_USE int workspace_init(struct workspace *out, json_object *job, struct error *err);
void workspace_release(struct workspace *workspace);

/* The tools on offer here, as struct conversation holds them. */
json_object *tools_describe(const struct workspace *workspace);

/* Gives the call its result, and reports it as an action. */
void tools_run(const struct workspace *workspace, struct tool_call *call);

/* One call under way. */
struct tool_use {
	const struct workspace *workspace;
	const struct tool *tool;
	json_object *arguments; /* they fit the tool's parameters */
	struct strbuf *result;
	json_object *action; /* for the record, once there is a decision */
};

struct tool_parameter {
	const char *name;
	enum json_type type;
	bool required;
	const char *description;
};

#define TOOL_PARAMETERS_MAX 4

struct tool {
	const char *name, *description;
	const char *kind, *traced_as; /* its kind and its name to policy files, and in the record */
	/* The first is what the call is about; one without a name ends them. */
	struct tool_parameter parameters[TOOL_PARAMETERS_MAX + 1];
	int (*run)(struct tool_use *use, struct error *err);
};

extern const struct tool tool_list, tool_search, tool_read, tool_edit, tool_write, tool_delete,
	tool_run, tool_fetch;

/* The action of this use on `subject`: a path from the root, a command line or a URL. */
struct action tool_action(const struct tool_use *use, const char *subject);

/* Notes a decision for the record, in place of any earlier one. A denial is an error. */
MUST_USE int tool_record(struct tool_use *use, const char *subject, const struct decision *decision,
			 struct error *err);

/* The same with the policy's decision. */
MUST_USE int tool_permit(struct tool_use *use, const char *subject, struct error *err);

/* The same with a denial of the tool's own. */
MUST_USE int tool_refuse(struct tool_use *use, const char *subject, const char *rule,
			 const char *reason, struct error *err);

/*
 * Gives the caller the place that `path` really leads to, from the root where it
 * lies below that, and else absolute. It need not exist. With `follow` false, a
 * symlink at the end stands for itself.
 */
MUST_USE int workspace_resolve(char **out, const struct workspace *workspace, const char *path,
			       bool follow, struct error *err);

/*
 * Splits at spaces, with a POSIX shell's quotes and backslashes. Nothing is
 * expanded. An unquoted operator is an error, so that "a; b" never runs as `a`
 * with surprising arguments.
 */
MUST_USE int words_split(struct strvec *words, const char *line, struct error *err);

/* One spelling for all lines that split alike. The caller frees it. */
ALLOCATES char *words_join(const struct strvec *words);

/* A subcommand, and what they all share. Only this layer prints errors and picks exit statuses. */
#pragma once

#include "git-agent/engine/engine.h"
#include "git-agent/ledger/ledger.h"
#include "lib/options.h"

enum {
	EXIT_OK = 0,
	EXIT_NO = 1, /* it ran, and the answer is no */
	EXIT_USAGE = 2,
	EXIT_CANNOT_RUN = 3,
};

#define ANY_ARGS SIZE_MAX

struct command {
	const char *name;
	const char *synopsis; /* what follows the name in the usage line */
	const char *summary;  /* NULL keeps it out of help and completion */
	const struct option_spec *options;
	const char *of_run; /* the names of those of `run` that it takes too, or NULL */
	size_t max_args;
	bool keep_unknown; /* unknown options are arguments, for git */

	/* Gives the exit status, or -1 to have the error printed and the status picked from it. */
	int (*run)(const struct options *options, struct error *err);
};

extern const struct command command_run, command_init, command_trust, command_list, command_show,
	command_diff, command_log, command_apply, command_resume, command_shell, command_audit,
	command_report, command_publish, command_fetch, command_drop, command_gc, command_policy,
	command_doctor, command_verify, command_hint, command_worker, command_wait, command_stop,
	command_open, command_mcp;

/* Prints an error, and gives the exit status that goes with it. */
int report_error(const struct error *err);

/* The argument at `index`, or NULL. */
static inline const char *command_arg(const struct options *options, size_t index)
{
	return index < options->args.nr ? options->args.v[index] : NULL;
}

/* Opens the repository and recovers dead runs. If that fails it only warns. */
MUST_USE int open_ledger(struct repo **repo, struct error *err);

/* Says so on stderr, after `label`, if the result has no verdict. */
void warn_if_unjudged(const char *label, const struct run *run);

/* The commit to look at: the candidate that was named, the result, or the last attempt. */
MUST_USE int find_work(struct oid *out, const struct stored_run *stored, struct error *err);

/* The exit status of a run that has ended. */
int exit_status_of(const struct run *run);

/* Gives the caller `given`, or the text of the file that -F names; or NULL. */
MUST_USE int read_words(char **out, const struct options *options, const char *given,
			struct error *err);

/* open_ledger(), and then ledger_find(). */
MUST_USE int open_run(struct repo **repo, struct stored_run *stored, const char *name,
		      struct error *err);

/* Has the settings trusted, runs, and writes what the options ask for. Returns like a command. */
int conduct(struct engine_request *request, const struct options *options, struct error *err);

/* The two ways in which that goes on: in this process, or in one that outlives it. */
int conduct_here(struct engine_request *request, const struct options *options, struct error *err);
int conduct_detached(struct engine_request *request, const struct options *options,
		     struct error *err);

/* `git agent doctor -- CMD`. Returns like a command. */
int doctor_try(struct repo *repo, const struct options *options, const struct strvec *argv,
	       struct error *err);

/* Gives the caller a run that starts where --base or --dirty says, or else at HEAD. */
MUST_USE int conduct_new_run(struct run **out, struct repo *repo, const struct options *options,
			     struct error *err);

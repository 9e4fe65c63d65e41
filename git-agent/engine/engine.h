/* The coordinator: what commands ask of the engine. */
#ifndef ENGINE_ENGINE_H
#define ENGINE_ENGINE_H

#include "git-agent/config/settings.h"

enum verbosity {
	VERBOSITY_QUIET = -1,
	VERBOSITY_NORMAL,
	VERBOSITY_VERBOSE,
};

struct engine_request {
	struct repo *repo;
	const struct settings *settings; /* already trusted */
	enum verbosity verbosity;
	bool color;

	/* A run that goes on has its stored record, which is changed. */
	struct oid base;
	const struct oid *head; /* what `base` adds uncommitted work to, or NULL */
	const char *branch;	/* or NULL */
	json_object *record;
	const char *feedback;
	bool more_rounds; /* the settings give a new number of rounds, counted from here */
};

/*
 * Runs to the end and gives the caller the record. A run that began and could
 * not go on fails and gives the record too. `signal` is the one that ended it, or 0.
 */
MUST_USE int engine_run(json_object **record, int *signal, const struct engine_request *request,
			struct error *err);

/*
 * Runs the evaluators once more on one of a record's candidates, here, and
 * stores nothing. Gives {"passed", "score", "reason", "output_tail"}.
 */
MUST_USE int engine_evaluate_again(json_object **out, struct repo *repo,
				   const struct settings *settings, json_object *record,
				   json_object *candidate, struct error *err);

/* Runs `argv` for the user, in the sandbox that the executor would get, and keeps nothing. */
MUST_USE int engine_shell(int *status, const struct engine_request *request,
			  const struct strvec *argv, struct error *err);

#endif

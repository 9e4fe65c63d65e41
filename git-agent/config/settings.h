/*
 * A run's effective settings: flags over the manifest over the user's config over the defaults.
 *
 * They exist twice over, as JSON in the manifest's shape and as fields filled
 * from it. The JSON is the record's `config` and what a worker is sent; it is
 * complete, so reading it back needs no file, and it holds no secret.
 */
#pragma once

#include "git-agent/model/score.h"
#include "lib/options.h"
#include "roles/config.h"
#include "roles/network/usage.h"
#include "worktree/repo/repo.h"

struct search_settings {
	int branches, jobs, rounds;
	int repeat;  /* measurements of a winner; 0 is as many as the noise requires */
	int stall;   /* rounds in a row without a winner that end the run; 0 is no limit */
	int history; /* how many earlier candidates a role is told of */
	int strategist_every;
	enum goal goal;
	bool steady; /* the schedule: lanes that never wait for each other, or else rounds */
	struct score target;
	double min_gain;
	bool min_gain_relative; /* `min_gain` is a fraction of the best score */
	bool parallel_scoring;	/* the score does not depend on load */
	/*
	 * A score only orders the candidates of one round. It may be left out, the base gets
	 * none, and the first among the best is accepted whatever earlier rounds scored.
	 */
	bool score_per_round;
	bool strategy_once; /* only the next round's input has a strategy */
};

struct grant_set {
	struct strvec asked; /* a line each, for a person */
	bool needed;	     /* some of it is in effect, and was not given by a flag too */
	char *identity;	     /* text that changes when any of it does */
};

/* What the file or the record asks for beyond the repository; see trust.h. */
struct grants {
	/* Approved apart, so that a search of scripts can change its size without a question. */
	struct grant_set reach, spending;
	bool narrowed; /* by trust_narrow(), so that a question does not show all of it */
	char *record;  /* what settings_from_json() read, as text; else NULL */
};

struct settings {
	json_object *json;
	char *source;	      /* the manifest that was read, or NULL */
	json_object *foreign; /* another tool's file as it was written, or NULL; within `json` */

	struct role_config config;
	struct role_list roles[ROLE_KINDS]; /* none for ROLE_OBSERVER */
	struct strvec setup_inputs, setup_scripts;
	struct strvec tests, checks, allowed_checks; /* globs */
	bool prove;
	/* Each is {"shell"}, {"file"}, {"untracked"} or {"http", "method", "headers", ...}. */
	json_object *observe;
	struct strvec secrets; /* the credentials in those headers */
	struct search_settings search;
	struct usage_limit budget;
	double total_time; /* 0 is no limit */

	char *sandbox, *worktree; /* NULL where the choice is ours; only a flag gives "none" */
	json_object *launcher;	  /* {"kind": "local" or "slurm", ...}; within `json` */

	struct grants grants;
	struct strvec notes; /* what was read and has no effect, for the user */
};

/* The options of `run`, some of which other commands take too. */
extern const struct option_spec run_options[];

/*
 * Reads the manifest (--config, else the checkout's) and lays those of `flags`
 * that have a key over it; they are known by their long names. `repo`, `flags`
 * and `task` may be NULL. This grants nothing: call trust_require() before
 * anything runs. Bad input is a usage error.
 */
MUST_USE int settings_load(struct settings *out, struct repo *repo, const struct options *flags,
			   const char *task, struct error *err);

/* Reads `json` back, checking it as strictly as a manifest. `flags` may be NULL. */
MUST_USE int settings_from_json(struct settings *out, json_object *json,
				const struct options *flags, struct error *err);

/*
 * A record lacks the values of the headers in `observe` and `llm`. This takes them from
 * the user's files again, and fails if those no longer have them.
 */
MUST_USE int settings_restore_headers(struct settings *settings, struct repo *repo,
				      struct error *err);

/* Whether any evaluator writes JUnit files; whether any uses no model. */
bool settings_read_junit(const struct settings *settings);
bool settings_run_checks(const struct settings *settings);

/* Whether there are executors, and all of them are agents. */
bool settings_execute_by_agents(const struct settings *settings);

/* Whether attempts build on each other, as against each being a try of its own for a score. */
static inline bool search_seeks_one_change(const struct search_settings *search)
{
	return search->goal == GOAL_NONE;
}

/* Whether merges, measurements and a round's own jobs run beside the lanes, and not in their place.
 */
static inline bool search_runs_beside_lanes(const struct search_settings *search)
{
	return search->steady && search->jobs == search->branches && search->jobs > 1;
}

void settings_release(struct settings *settings);

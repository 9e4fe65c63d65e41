#include "git-agent/commands/command.h"

/* What is given by one of these may have changed the verdict on the work so far. */
#define JUDGING_OPTIONS "setup evaluator tests prove checks judge validator write"

static const struct option_spec resume_options[] = {
	{ "feedback", 0, "<text>", "tell the roles what to do differently" },
	{ "file", 'F', "<file>", "read the feedback from this file, or from stdin for -" },
	{ "fresh", 0, NULL, "leave the last attempt and the conversation behind" },
	{ "evaluate", 0, NULL, "only judge the review branch as it stands" },
	{ "onto", 0, "<rev>", "move the work to this base, and judge it again" },
	{ "rounds", 0, "<n>", "play this many more rounds" },
	{ "total-time", 0, "<duration>", "time allowed to the whole run, from its start" },
	{ "max-tokens", 0, "<n>", "tokens allowed to the whole run, from its start" },
	{ "max-usd", 0, "<x>", "dollars allowed to the whole run, from its start" },
	{ "trust", 0, NULL, "approve the record's grants for this once" },
	{},
};

/* The first of these options that was given, which the caller frees; or NULL. */
static char *find_given(const struct options *options, const char *names)
{
	AUTO(strvec) list = {};

	strvec_split(&list, names, " ");
	strvec_for_each(name, &list)
		if (options_get(options, name))
			return xstrdup(name);
	return NULL;
}

static int read_wishes(struct resumption *out, struct repo *repo, const struct options *options,
		       struct error *err)
{
	AUTO_FREE char *judging = find_given(options, JUDGING_OPTIONS " allow-check");
	AUTO_FREE char *working = find_given(options, "feedback file fresh rounds interactive");
	const char *onto = options_get(options, "onto");

	out->fresh = options_get(options, "fresh");
	out->evaluate = options_get(options, "evaluate");
	out->more_rounds = options_get(options, "rounds");
	out->judged_otherwise = judging;
	if (out->evaluate && working)
		return error_usage(err, "--evaluate starts no executor, so it cannot go with --%s",
				   working);
	if (out->fresh && out->attempt)
		return error_usage(err,
				   "--fresh leaves all attempts behind; leave out the candidate");
	return onto ? repo_resolve(&out->onto, repo, onto, err) : 0;
}

static int run(const struct options *options, struct error *err)
{
	AUTO_PTR(repo) repo = NULL;
	AUTO(stored_run) stored = {};
	AUTO(settings) settings = {};
	AUTO_FREE char *feedback = NULL;
	struct resumption asked;

	if (read_words(&feedback, options, options_get(options, "feedback"), err) < 0 ||
	    open_run(&repo, &stored, command_arg(options, 0), err) < 0)
		return -1;
	if (stored.live)
		return error_usage(err, "run %s is still going on; 'git agent log -f' follows it",
				   stored.run->id);
	asked = (struct resumption){ .feedback = feedback, .attempt = stored.candidate };
	if (read_wishes(&asked, repo, options, err) < 0 ||
	    settings_from_json(&settings, stored.run->config, options, err) < 0 ||
	    settings_restore_headers(&settings, repo, err) < 0)
		return -1;
	return conduct(&(struct engine_request){ repo, &settings, stored.run, &asked }, options,
		       err);
}

const struct command command_resume = {
	.name = "resume",
	.synopsis = "[<options>] [<run>[/<candidate>]]",
	.summary = "go on with a run's work and conversation",
	.options = resume_options,
	.of_run =
		"interactive detach planner executor agent " JUDGING_OPTIONS " allow-check "
		"allow-command allow-domain registries allow-port expose allow-read env provider "
		"model llm-url key-env branches jobs target stall parallel-scoring timeout max-memory max-processes max-disk "
		"sandbox worktree launcher json report patch quiet verbose",
	.max_args = 1,
	.run = run,
};

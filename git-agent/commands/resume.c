#include "git-agent/commands/command.h"

/* Nothing here changes what a score means, or what roles may do. */
static const struct option_spec resume_options[] = {
	{ "feedback", 0, "<text>", "tell the roles what to do differently" },
	{ "rounds", 0, "<n>", "play this many more rounds" },
	{ "total-time", 0, "<duration>", "time allowed to the whole run, from its start" },
	{ "max-tokens", 0, "<n>", "tokens allowed to the whole run, from its start" },
	{ "max-usd", 0, "<x>", "dollars allowed to the whole run, from its start" },
	{ "allow-check", 0, "<glob>", "changing these checks is part of the task" },
	{ "trust", 0, NULL, "approve the record's grants for this once" },
	{},
};

static int find_run(struct stored_run *stored, struct repo **repo, const char *name,
		    struct error *err)
{
	if (open_run(repo, stored, name, err) < 0)
		return -1;
	if (stored->candidate)
		return error_usage(err, "'%s' is a candidate, and only a whole run can go on",
				   name);
	if (stored->live)
		return error_usage(err, "run %s is still going on; 'git agent log -f' follows it",
				   stored->run->id);
	return 0;
}

static int run(const struct options *options, struct error *err)
{
	AUTO_PTR(repo) repo = NULL;
	AUTO(stored_run) stored = {};
	AUTO(settings) settings = {};
	struct engine_request request = {
		.settings = &settings,
		.resumed = true,
		.feedback = options_get(options, "feedback"),
		.more_rounds = options_get(options, "rounds") != NULL,
		.judge_again = options_get(options, "allow-check") != NULL,
	};

	if (find_run(&stored, &repo, command_arg(options, 0), err) < 0 ||
	    settings_from_json(&settings, stored.run->config, options, err) < 0 ||
	    settings_restore_headers(&settings, repo, err) < 0)
		return -1;
	request.repo = repo;
	request.run = stored.run;
	return conduct(&request, options, err);
}

const struct command command_resume = {
	.name = "resume",
	.synopsis = "[<options>] [<run>]",
	.summary = "go on with an interrupted or finished run",
	.options = resume_options,
	.of_run = "branches jobs timeout sandbox worktree launcher json report patch quiet verbose",
	.max_args = 1,
	.run = run,
};

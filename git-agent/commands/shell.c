#include "git-agent/commands/command.h"
#include "git-agent/config/trust.h"
#include "lib/path.h"

/* A run's sandbox is as its own settings have it, and a new one as the manifest does. */
static int find_place(struct oid *commit, struct stored_run *stored, struct settings *settings,
		      struct repo *repo, const struct options *options, struct error *err)
{
	if (!options->before_dashes) {
		if (settings_load(settings, repo, options, NULL, err) < 0 ||
		    conduct_new_run(&stored->run, repo, options, err) < 0)
			return -1;
		*commit = stored->run->base;
		return 0;
	}
	if (options->before_dashes > 1)
		return error_usage(err, "a command goes after '--'");
	if (options_get(options, "base") || options_get(options, "dirty") ||
	    options_get(options, "config"))
		return error_usage(err, "a run has its own base and settings; leave out --base, "
					"--dirty and --config");
	if (ledger_recover(repo, err) < 0 ||
	    ledger_find(stored, repo, command_arg(options, 0), err) < 0 ||
	    find_work(commit, stored, err) < 0)
		return -1;
	if (stored->candidate)
		run_move_base(stored->run, run_base_of(stored->run, stored->candidate));
	/* The shell gets its own id, so that its clean-up spares a live run's cache. */
	free(stored->run->id);
	stored->run->id = run_id_new();
	return settings_from_json(settings, stored->run->config, options, err);
}

static int shell(const struct options *options, struct error *err)
{
	AUTO_PTR(repo) repo = NULL;
	AUTO(settings) settings = {};
	AUTO(strvec) argv = {};
	AUTO(stored_run) stored = {};
	AUTO(result) result = {};
	struct oid commit;

	if (repo_open(&repo, NULL, err) < 0 ||
	    find_place(&commit, &stored, &settings, repo, options, err) < 0)
		return -1;
	trust_narrow(&settings, ROLE_SETUP);
	if (trust_require(&settings, repo, options_get(options, "trust") != NULL, err) < 0)
		return -1;
	for (size_t i = options->before_dashes; i < options->args.nr; i++)
		strvec_push(&argv, options->args.v[i]);
	if (isatty(STDIN_FILENO) && !argv.nr)
		fputs("This is the executor's sandbox. Nothing that you change here is kept.\n",
		      stderr);
	if (!argv.nr)
		strvec_push_owned(&argv, path_find_shell());
	if (engine_try(&result, JOB_SHELL, &(struct engine_request){ repo, &settings, stored.run },
		       &commit, &argv, err) < 0)
		return -1;
	return result.exit;
}

const struct command command_shell = {
	.name = "shell",
	.synopsis = "[<options>] [<run>[/<candidate>]] [-- <command>...]",
	.summary = "open a shell in the sandbox that the executor would get",
	.of_run =
		"config base dirty trust setup read hide allow-domain registries allow-port expose "
		"allow-read env max-memory "
		"max-processes max-disk sandbox worktree",
	.max_args = ANY_ARGS,
	.run = shell,
};

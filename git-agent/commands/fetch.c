#include "git-agent/commands/command.h"
#include "git-agent/forge/transfer.h"
#include "lib/text.h"

static const struct option_spec fetch_options[] = {
	{ "json", 0, NULL, "print what was found, taken and left alone as JSON" },
	{},
};

/* git runs at the top of the checkout, so a path from here is made absolute. */
static char *find_source(struct repo *repo, const char *given)
{
	AUTO_FREE char *key = NULL;

	if (!given)
		return remote_default(repo);
	key = xasprintf("remote.%s.url", given);
	return (repo_config(repo, key) ? NULL : realpath(given, NULL)) ?: xstrdup(given);
}

static void print_json(const struct fetched *fetched)
{
	AUTO_PTR(json) result = json_object_new_object();

	json_set(result, "runs", json_new_strings(&fetched->runs));
	json_set(result, "changed", json_new_strings(&fetched->changed));
	json_set(result, "problems", json_new_strings(&fetched->problems));
	json_print(stdout, result);
}

static void print_text(const struct fetched *fetched)
{
	strvec_for_each(id, &fetched->changed)
		puts(id);
	strvec_for_each(problem, &fetched->problems)
		text_print(stderr, "warning: %s\n", problem);
	if (!fetched->changed.nr && !fetched->problems.nr)
		fputs(fetched->runs.nr ? "No new runs.\n" : "No runs have been published there.\n",
		      stderr);
}

static int fetch(const struct options *options, struct error *err)
{
	AUTO_PTR(repo) repo = NULL;
	AUTO(fetched) fetched = {};
	AUTO(strvec) wanted = {};
	AUTO(remote) remote = {};
	const char *source;

	if (open_ledger(&repo, err) < 0)
		return -1;
	source = remote.name = find_source(repo, command_arg(options, 0));
	for (size_t i = 1; i < options->args.nr; i++)
		strvec_push(&wanted, options->args.v[i]);
	if (remote_list(&remote, repo, err) < 0 ||
	    transfer_fetch(&fetched, repo, &remote, &wanted, err) < 0)
		return error_prefix(err, "cannot fetch from '%s'",
				    strchr(source, '@') ? strrchr(source, '@') + 1 : source);
	if (options_get(options, "json"))
		print_json(&fetched);
	else
		print_text(&fetched);
	return fetched.problems.nr ? EXIT_NO : EXIT_OK;
}

const struct command command_fetch = {
	.name = "fetch",
	.synopsis = "[--json] [<remote> | <bundle>] [<run>...]",
	.summary = "bring runs from a remote or a bundle",
	.options = fetch_options,
	.max_args = ANY_ARGS,
	.run = fetch,
};

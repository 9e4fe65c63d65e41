#include "git-agent/config/trust.h"
#include "git-agent/commands/command.h"
#include "lib/text.h"

static const struct option_spec trust_options[] = {
	{ "show", 0, NULL, "only show what is asked for; exit 1 if it is not approved" },
	{ "revoke", 0, NULL, "forget every approval for this repository" },
	{},
};

static int trust(const struct options *options, struct error *err)
{
	bool show = options_get(options, "show"), given;
	AUTO(settings) settings = {};
	AUTO_FREE char *request = NULL;
	AUTO_PTR(repo) repo = NULL;

	if (show && options_get(options, "revoke"))
		return error_usage(err, "--show and --revoke cannot go together");
	if (repo_open(&repo, NULL, err) < 0)
		return -1;
	if (options_get(options, "revoke")) {
		if (trust_revoke(repo, err) < 0)
			return -1;
		puts("Nothing is approved for this repository now.");
		return EXIT_OK;
	}
	if (settings_load(&settings, repo, options, NULL, err) < 0)
		return -1;
	/* Flags may give the roles a model later, as `run --agent claude` does. */
	settings.grants.spending.needed |= !show && settings.grants.spending.asked.nr;
	if (!settings.grants.reach.asked.nr && !settings.grants.spending.needed) {
		text_print(stdout, "Nothing to approve: %s %s.\n",
			   settings.source ? settings.source : "there is",
			   settings.source ? "asks for nothing beyond the repository"
					   : "no manifest");
		return EXIT_OK;
	}
	if (!show && trust_approve(&settings, repo, err) < 0)
		return -1;
	given = trust_is_given(&settings, repo);
	request = trust_describe(&settings);
	text_print(stdout, "%s\n%s\n", request,
		   given ? "Approved, until any of this changes." : "Not approved.");
	return given ? EXIT_OK : EXIT_NO;
}

const struct command command_trust = {
	.name = "trust",
	.synopsis = "[--config <file>] [--show | --revoke]",
	.summary = "approve the grants in this repository's manifest",
	.options = trust_options,
	.of_run = "config",
	.run = trust,
};

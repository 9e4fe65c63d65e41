#include "git-agent/mcp/mcp.h"
#include "git-agent/commands/command.h"

static int serve(const struct options *options, struct error *err)
{
	AUTO_PTR(repo) repo = NULL;
	AUTO(settings) settings = {};
	AUTO(strvec) flags = {};

	/* A mistake in an option is for the user to hear of, and not the caller. */
	if (repo_open(&repo, NULL, err) < 0 ||
	    settings_load(&settings, repo, options, NULL, err) < 0)
		return -1;
	for (const struct option_use *use = options->v; use && use < options->v + options->nr;
	     use++)
		strvec_pushf(&flags, "--%s%s%s", use->spec->name, use->spec->value ? "=" : "",
			     use->value);
	return mcp_serve(repo, &flags, err);
}

const struct command command_mcp = {
	.name = "mcp",
	.synopsis = "[<options>]",
	.summary = "let another agent start and read runs, over MCP on stdio",
	.of_run =
		"config setup planner executor agent evaluator tests prove write protect read hide "
		"allow-domain registries allow-port allow-read env provider model llm-url key-env "
		"branches rounds timeout total-time max-tokens max-usd sandbox worktree",
	.run = serve,
};

#include "git-agent/checks/verify.h"
#include "git-agent/commands/command.h"

static const struct option_spec verify_options[] = {
	{ "json", 0, NULL, "print the checks as JSON" },
	{},
};

static int verify(const struct options *options, struct error *err)
{
	AUTO_PTR(json) list = json_object_new_array();
	bool as_json = options_get(options, "json");
	AUTO(settings) settings = {};
	AUTO_PTR(repo) repo = NULL;

	if (repo_open(&repo, NULL, err) < 0)
		return -1;
	if (settings_load(&settings, repo, options, NULL, err) < 0) {
		checklist_add(list, "manifest", CHECK_FAIL, NULL, "%s", err->message);
		checklist_print(list, as_json);
		return EXIT_USAGE;
	}
	if (verify_settings(list, &settings, repo, err) < 0)
		return -1;
	return checklist_print(list, as_json) ? EXIT_OK : EXIT_NO;
}

const struct command command_verify = {
	.name = "verify",
	.synopsis = "[<options>]",
	.summary = "check the install and the manifest, running nothing of it",
	.options = verify_options,
	.of_run = "config executor agent evaluator",
	.run = verify,
};

#include "git-agent/checks/doctor.h"
#include "git-agent/commands/command.h"
#include "git-agent/config/trust.h"
#include "lib/text.h"

static char *sandbox_of_git_config(struct error *err)
{
	AUTO(process) git = {};
	AUTO(strbuf) value = {};

	strvec_pushl(&git.argv, "git", "config", "agent.sandbox", NULL);
	if (!error_ignore(process_run(&git, NULL, &value, err), err))
		return NULL;
	return text_last_line(strbuf_str(&value));
}

/* A machine can be examined without a repository, and a bad manifest is for `verify` to report. */
static int doctor(const struct options *options, struct error *err)
{
	AUTO_PTR(repo) repo = NULL;
	AUTO(settings) settings = {};
	AUTO_PTR(json) checklist = json_object_new_array();
	bool loaded = error_ignore(repo_open(&repo, NULL, err), err) &&
		      error_ignore(settings_load(&settings, repo, NULL, NULL, err), err);
	AUTO_FREE char *configured =
		loaded ? xstrdup_or_null(settings.sandbox) : sandbox_of_git_config(err);
	struct cluster_request cluster = { .repo = repo,
					   .sandbox = options_get(options, "sandbox") };
	bool on_cluster;

	if (!cluster.sandbox)
		cluster.sandbox = configured;
	if (loaded && trust_is_given(&settings, repo))
		cluster.launcher = settings.launcher;
	on_cluster = options_get(options, "cluster") ||
		     text_equal(json_get_string(cluster.launcher, "kind"), "slurm");
	if (doctor_examine(checklist, cluster.sandbox, err) < 0)
		return -1;
	doctor_examine_cluster(checklist, on_cluster ? &cluster : NULL);
	return checklist_print(checklist, options_get(options, "json")) ? EXIT_OK : EXIT_NO;
}

static const struct option_spec doctor_options[] = {
	{ "sandbox", 0, "<name>", "try bubblewrap, firejail or none" },
	{ "cluster", 0, NULL, "also try a node of the Slurm cluster" },
	{ "json", 0, NULL, "print the results as JSON" },
	{},
};

const struct command command_doctor = {
	.name = "doctor",
	.synopsis = "[--sandbox <name>] [--cluster] [--json]",
	.summary = "try the sandbox on this machine",
	.options = doctor_options,
	.run = doctor,
};

#include "git-agent/checks/doctor.h"
#include "git-agent/commands/command.h"
#include "git-agent/config/trust.h"
#include "git-agent/engine/engine.h"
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

static void print_lacks(const char *heading, json_object *lacks)
{
	if (json_length(lacks))
		printf("\n%s\n", heading);
	json_for_each(lack, lacks)
		text_print(stdout, "  - %s\n", json_get_text(lack, ""));
}

int doctor_try(struct repo *repo, const struct options *options, const struct strvec *argv,
	       struct error *err)
{
	AUTO(settings) settings = {};
	AUTO(result) result = {};
	AUTO_PTR(run) run = NULL;

	if (settings_load(&settings, repo, options, NULL, err) < 0)
		return -1;
	trust_narrow(&settings, ROLE_SETUP);
	if (conduct_new_run(&run, repo, options, err) < 0 ||
	    trust_require(&settings, repo, options_get(options, "trust") != NULL, err) < 0 ||
	    engine_try(&result, JOB_DIAGNOSE, &(struct engine_request){ repo, &settings, run },
		       &run->base, argv, err) < 0)
		return -1;
	if (result.exit)
		printf("\nThe command fails in the sandbox, with status %d.\n", result.exit);
	else
		puts("\nThe command passes in the sandbox.");
	print_lacks("What it lacks:", json_get(result.output, "named"));
	print_lacks("What it may do without:", json_get(result.output, "others"));
	if (result.exit && !json_length(json_get(result.output, "named")))
		puts("Its errors name nothing that the sandbox keeps from it.");
	return result.exit ? EXIT_NO : EXIT_OK;
}

/* A machine can be examined without a repository, and a bad manifest is for `verify` to report. */
static int examine_machine(const struct options *options, struct error *err)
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

static int doctor(const struct options *options, struct error *err)
{
	AUTO_PTR(repo) repo = NULL;

	if (!options->args.nr)
		return examine_machine(options, err);
	if (options_get(options, "cluster") || options_get(options, "json"))
		return error_usage(err, "--cluster and --json do not go with a command");
	return repo_open(&repo, NULL, err) < 0 ? -1
					       : doctor_try(repo, options, &options->args, err);
}

static const struct option_spec doctor_options[] = {
	{ "sandbox", 0, "<name>", "try bubblewrap, firejail or none" },
	{ "cluster", 0, NULL, "also try a node of the Slurm cluster" },
	{ "json", 0, NULL, "print the results as JSON" },
	{},
};

const struct command command_doctor = {
	.name = "doctor",
	.synopsis = "[<options>] [-- <command>...]",
	.summary = "try the sandbox on this machine, or a command in it",
	.of_run = "config base dirty trust setup allow-domain registries allow-port allow-read env",
	.max_args = ANY_ARGS,
	.options = doctor_options,
	.run = doctor,
};

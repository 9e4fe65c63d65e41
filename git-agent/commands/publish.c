#include "git-agent/forge/publish.h"
#include "git-agent/commands/command.h"
#include "lib/path.h"
#include "lib/text.h"

static const struct option_spec publish_options[] = {
	{ "topic", 0, "<name>", "keep one branch and one request for a job that recurs" },
	{ "remote", 0, "<name>", "push there (the current branch's remote, else origin)" },
	{ "upstream", 0, "<remote>", "open the request there, from the fork that is pushed to" },
	{ "branch", 0, "<name>", "the review branch's name on the remote" },
	{ "target", 0, "<branch>", "what the request merges into (where the run began)" },
	{ "label", 0, "<name>", "give the request this label" },
	{ "reviewer", 0, "<user>", "ask this user or ORG/TEAM for a review" },
	{ "assignee", 0, "<user>", "assign the request to this user" },
	{ "ready", 0, NULL, "make it ready for review, not a draft" },
	{ "signoff", 0, NULL, "add your Signed-off-by line to the run's commits" },
	{ "forge", 0, "<kind>", "github, gitlab, gitea or forgejo, where nothing tells" },
	{ "no-pr", 0, NULL, "push, and open no pull request" },
	{ "no-ledger", 0, NULL, "keep the record, the logs and the other candidates here" },
	{ "allow-dirty", 0, NULL, "publish the uncommitted work that a --dirty run began with" },
	{ "allow-secret", 0, "<fingerprint>", "publish this harmless value that looks like a key" },
	{ "bundle", 0, "<file>", "write the run to one file instead" },
	{ "json", 0, NULL, "print the outcome as JSON" },
	{},
};

#define REQUEST_OPTIONS "upstream label reviewer assignee ready"

static const struct word outcomes[] = {
	[PUBLISHED_NONE] = { "none" },
	[PUBLISHED_PUSHED] = { "pushed" },
	[PUBLISHED_OPENED] = { "opened", "Opened a pull request." },
	[PUBLISHED_UPDATED] = { "updated", "Updated its pull request." },
	[PUBLISHED_UNCHANGED] = { "unchanged",
				  "The branch has these files already, so nothing was pushed." },
	[PUBLISHED_CLOSED] = { "closed",
			       "No change is needed any more, so its pull request is closed." },
	[PUBLISHED_MERGED] = { "merged", "This change has been merged, so nothing was pushed." },
	[PUBLISHED_DECLINED] = { "declined",
				 "This change was declined, so nothing was pushed. To offer it "
				 "again, reopen its pull request." },
};

static int check_options(const struct options *options, struct error *err)
{
	static const char *const conflicts[][2] = {
		{ "bundle", "remote branch topic target forge no-ledger signoff " REQUEST_OPTIONS },
		{ "no-pr", REQUEST_OPTIONS },
		{ "topic", "branch" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(conflicts); i++) {
		const char *other = options_find(options, conflicts[i][1]);

		if (other && options_get(options, conflicts[i][0]))
			return error_usage(err, "--%s and --%s cannot be used together",
					   conflicts[i][0], other);
	}
	return 0;
}

static int check_run(const struct publication *job, const struct options *options,
		     struct error *err)
{
	const struct run *run = job->stored.run;

	if (job->stored.candidate)
		return error_usage(err, "a run is published whole; leave out the candidate");
	if (job->stored.live || oid_is_zero(&job->stored.commit))
		return error_usage(err, "run %s has not ended yet", run->id);
	if (run_began_dirty(run) && !options_get(options, "allow-dirty"))
		return error_usage(
			err,
			"run %s began with uncommitted work, which would be published too\n"
			"See it with 'git diff %.12s %.12s'; pass --allow-dirty to go on.",
			run->id, OID_HEX(&run->head), OID_HEX(run_first_base(run)));
	return 0;
}

/* Each of these may be repeated, or hold several names between commas. */
static void read_lists(struct publication *job, const struct options *options)
{
	const struct {
		const char *option;
		struct strvec *list;
	} lists[] = {
		{ "label", &job->wishes.labels },
		{ "reviewer", &job->wishes.reviewers },
		{ "assignee", &job->wishes.assignees },
		{ "allow-secret", &job->allowed_secrets },
	};

	for (const struct option_use *use = options->v; use < options->v + options->nr; use++)
		for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
			if (text_equal(use->spec->name, lists[i].option))
				strvec_split(lists[i].list, use->value, ",");
}

static int write_bundle(struct publication *job, const char *path, struct error *err)
{
	AUTO_FREE char *here = getcwd(NULL, 0);
	AUTO_FREE char *absolute = *path == '/' || !here ? xstrdup(path) : path_join(here, path);

	return publication_bundle(job, absolute, err);
}

static int send_out(struct publication *job, const struct options *options, struct error *err)
{
	const struct run *run = job->stored.run;
	int result;

	job->seal = (struct seal){ repo_signs_commits(job->repo), options_get(options, "signoff") };
	if (outlet_open(&job->outlet, job->repo, options_get(options, "remote"),
			options_get(options, "upstream"), options_get(options, "forge"), err) < 0)
		return -1;
	if (!run_has_result(run))
		fputs("The run accepted no change, so it has no branch to review.\n", stderr);
	else if (run_doubt(run))
		text_print(stderr, "The change is unproven: %s.\n", run_doubt(run));
	result = publication_send(job, err);
	if (job->pushed_branch || job->pushed_record)
		text_print(stderr, "Pushed %s%s%s to %s.\n", job->pushed_branch ? job->branch : "",
			   job->pushed_branch && job->pushed_record ? " and " : "",
			   job->pushed_record ? "the record" : "", job->outlet.remote.name);
	if (!result && outcomes[job->outcome].title)
		text_print(stderr, "%s\n", outcomes[job->outcome].title);
	return result;
}

static void print_json(const struct publication *job)
{
	AUTO_PTR(json) result = json_object_new_object();

	json_set_string(result, "run", job->stored.run->id);
	json_set_string(result, "branch", job->branch);
	json_set_string(result, "url", job->request.url);
	json_set_bool(result, "created", job->outcome == PUBLISHED_OPENED);
	json_set_string(result, "outcome", outcomes[job->outcome].name);
	json_print(stdout, result);
}

static int publish(const struct options *options, struct error *err)
{
	const char *bundle = options_get(options, "bundle");
	AUTO(publication) job = {
		.branch_wanted = options_get(options, "branch"),
		.topic = options_get(options, "topic"),
		.target = options_get(options, "target"),
		.no_request = options_get(options, "no-pr"),
		.no_ledger = options_get(options, "no-ledger"),
		.wishes.ready = options_get(options, "ready"),
	};

	read_lists(&job, options);
	if (check_options(options, err) < 0 ||
	    open_run(&job.repo, &job.stored, command_arg(options, 0), err) < 0 ||
	    check_run(&job, options, err) < 0 ||
	    (bundle ? write_bundle(&job, bundle, err) : send_out(&job, options, err)) < 0)
		return -1;
	if (options_get(options, "json"))
		print_json(&job);
	else if (job.request.url)
		puts(job.request.url);
	return EXIT_OK;
}

const struct command command_publish = {
	.name = "publish",
	.synopsis = "[<options>] [<run>]",
	.summary = "push a run and open a draft pull request",
	.options = publish_options,
	.max_args = 1,
	.run = publish,
};

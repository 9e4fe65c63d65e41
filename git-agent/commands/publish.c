#include "git-agent/commands/command.h"
#include "git-agent/forge/forge.h"
#include "git-agent/forge/transfer.h"
#include "git-agent/ledger/branch.h"
#include "git-agent/output/report.h"
#include "lib/path.h"
#include "lib/text.h"

static const struct option_spec publish_options[] = {
	{ "remote", 0, "<name>", "push there (the current branch's remote, else origin)" },
	{ "branch", 0, "<name>", "the review branch's name on the remote" },
	{ "target", 0, "<branch>", "what the pull request merges into" },
	{ "forge", 0, "<kind>", "github, gitlab, gitea or forgejo, where nothing tells" },
	{ "no-pr", 0, NULL, "push, and open no pull request" },
	{ "no-ledger", 0, NULL, "keep the record, the logs and the other candidates here" },
	{ "allow-dirty", 0, NULL, "publish the uncommitted work that a --dirty run began with" },
	{ "bundle", 0, "<file>", "write the run to one file instead" },
	{ "json", 0, NULL, "print the outcome as JSON" },
	{},
};

struct publication {
	const struct options *options;
	struct repo *repo;
	struct stored_run stored;
	char *remote, *target;
	struct strbuf url;
	struct forge forge;
	const char *branch;
	bool wants_request, created;
	char *request_url;
};

static void publication_release(struct publication *job)
{
	stored_run_release(&job->stored);
	forge_release(&job->forge);
	strbuf_release(&job->url);
	free(job->remote);
	free(job->target);
	free(job->request_url);
	if (job->repo)
		repo_free(job->repo);
}

static int check_run(const struct publication *job, struct error *err)
{
	const struct run *run = job->stored.run;

	if (job->stored.candidate)
		return error_usage(err, "a run is published whole; leave out the candidate");
	if (job->stored.live || oid_is_zero(&job->stored.commit))
		return error_usage(err, "run %s has not ended yet", run->id);
	if (run_began_dirty(run) && !options_get(job->options, "allow-dirty"))
		return error_usage(
			err,
			"run %s began with uncommitted work, which would be published too\n"
			"See it with 'git diff %.12s %.12s'; pass --allow-dirty to go on.",
			run->id, OID_HEX(&run->head), OID_HEX(run_first_base(run)));
	return 0;
}

static int write_bundle(const struct publication *job, const char *path, struct error *err)
{
	static const char *const unused[] = { "remote", "branch", "target", "forge", "no-ledger" };
	AUTO_FREE char *here = getcwd(NULL, 0);
	AUTO_FREE char *absolute = *path == '/' || !here ? xstrdup(path) : path_join(here, path);

	for (size_t i = 0; i < ARRAY_SIZE(unused); i++)
		if (options_get(job->options, unused[i]))
			return error_usage(err, "--bundle and --%s cannot be used together",
					   unused[i]);
	return transfer_bundle(job->repo, &job->stored, absolute, err);
}

/* NULL leaves it to the forge. */
static char *choose_target(const struct publication *job)
{
	const char *given = options_get(job->options, "target");
	const char *building =
		after_prefix(getenv("GITHUB_REF") ?: "", BRANCH_REFS) ?: getenv("CI_COMMIT_BRANCH");
	AUTO_FREE char *upstream = given ? NULL : remote_upstream(job->repo, job->remote);

	if (upstream && !branch_has_agent_name(upstream) && !text_equal(upstream, job->branch))
		return steal(upstream);
	return xstrdup_or_null(given ?: building);
}

/* Does all the checks that can be done before anything is pushed. */
static int plan(struct publication *job, struct error *err)
{
	const struct options *options = job->options;
	const char *kind = options_get(options, "forge") ?: repo_config(job->repo, "agent.forge");
	AUTO(strvec) env = {};

	job->remote = xstrdup_or_null(options_get(options, "remote")) ?: remote_default(job->repo);
	strvec_pushv(&env, (const char *const *)environ);
	if (transfer_branch(&job->branch, job->repo, job->stored.run,
			    options_get(options, "branch"), err) < 0 ||
	    remote_push_url(&job->url, job->repo, job->remote, err) < 0 ||
	    forge_locate(&job->forge, job->url.buf, kind, &env, err) < 0)
		return -1;
	job->target = choose_target(job);
	if (job->branch && text_equal(job->branch, job->target))
		return error_usage(err,
				   "'%s' is the branch to merge into; name another with --branch",
				   job->branch);
	job->wants_request = job->branch && job->forge.origin && !options_get(options, "no-pr");
	if (!job->wants_request)
		return 0;
	if (!job->forge.kind)
		return error_usage(err,
				   "cannot tell what kind of forge %s is; say with --forge, "
				   "or only push with --no-pr",
				   job->forge.origin);
	return forge_find_token(&job->forge, job->repo, job->url.buf, err);
}

static int push(const struct publication *job, struct error *err)
{
	struct push push = { job->remote, job->url.buf, &job->forge, job->branch,
			     .ledger = !options_get(job->options, "no-ledger") };

	if (!push.branch)
		fputs("The run accepted no change, so it has no branch to review.\n", stderr);
	else if (run_doubt(job->stored.run))
		text_print(stderr, "The change is unproven: %s.\n", run_doubt(job->stored.run));
	if (!push.branch && !push.ledger)
		return 0;
	if (transfer_push(job->repo, &job->stored, &push, err) < 0)
		return -1;
	text_print(stderr, "Pushed %s%s%s to %s.\n", push.branch ?: "",
		   push.branch && push.ledger ? " and " : "", push.ledger ? "the record" : "",
		   job->remote);
	return 0;
}

/* The report would quote them. */
static void withhold_other_candidates(struct run *run)
{
	list_for_each(candidate, &run->candidates) {
		free(steal(candidate->output_tail));
		if (!candidate_has_won(run, candidate))
			candidate->commit = (struct oid){};
	}
}

static int open_request(struct publication *job, struct error *err)
{
	AUTO_FREE char *line = report_title(job->stored.run);
	AUTO(strbuf) title = {};
	AUTO(strbuf) body = {};

	if (options_get(job->options, "no-ledger"))
		withhold_other_candidates(job->stored.run);
	if (run_doubt(job->stored.run))
		strbuf_addf(&title, "%s: ", statuses[STATUS_UNPROVEN].title);
	mention_add_defused(&title, line, strlen(line));
	if (report_render(&body, "md", job->repo, job->stored.run, err) < 0 ||
	    forge_open_request(&job->request_url, &job->created, &job->forge,
			       &(struct request){ job->branch, job->target, title.buf, body.buf },
			       err) < 0)
		return error_prefix(err,
				    "the branch is pushed, but its pull request is not up to date");
	fputs(job->created ? "Opened a draft pull request.\n" : "Updated its pull request.\n",
	      stderr);
	return 0;
}

static int send_out(struct publication *job, struct error *err)
{
	const char *bundle = options_get(job->options, "bundle");

	if (bundle)
		return write_bundle(job, bundle, err);
	if (plan(job, err) < 0 || push(job, err) < 0)
		return -1;
	return job->wants_request ? open_request(job, err) : 0;
}

static void print_json(const struct publication *job)
{
	AUTO_PTR(json) result = json_object_new_object();

	json_set_string(result, "run", job->stored.run->id);
	json_set_string(result, "branch", job->branch);
	json_set_string(result, "url", job->request_url);
	json_set_bool(result, "created", job->created);
	json_print(stdout, result);
}

static int publish(const struct options *options, struct error *err)
{
	AUTO(publication) job = { .options = options };

	if (open_run(&job.repo, &job.stored, command_arg(options, 0), err) < 0 ||
	    check_run(&job, err) < 0 || send_out(&job, err) < 0)
		return -1;
	if (options_get(options, "json"))
		print_json(&job);
	else if (job.request_url)
		puts(job.request_url);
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

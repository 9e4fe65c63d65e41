#include "git-agent/commands/command.h"
#include "git-agent/forge/publish.h"
#include "git-agent/ledger/branch.h"
#include "git-agent/output/report.h"
#include "lib/text.h"

/* What is given by one of these may have changed the verdict on the work so far. */
#define JUDGING_OPTIONS "setup evaluator tests prove checks judge validator write"

#define WORKING_OPTIONS "feedback file fresh rounds interactive"

static const struct option_spec resume_options[] = {
	{ "feedback", 0, "<text>", "tell the roles what to do differently" },
	{ "file", 'F', "<file>", "read the feedback from this file, or from stdin for -" },
	{ "from-review", 0, NULL,
	  "take the pull request's comments, and what people pushed to it" },
	{ "request", 0, "<number>", "with --from-review: that pull request's run" },
	{ "topic", 0, "<name>", "with --from-review: the run that this topic holds" },
	{ "remote", 0, "<name>", "with --from-review: where it was pushed" },
	{ "upstream", 0, "<remote>", "with --from-review: where a fork's request was opened" },
	{ "forge", 0, "<kind>", "with --from-review: the kind of forge, where nothing tells" },
	{ "fresh", 0, NULL, "leave the last attempt and the conversation behind" },
	{ "evaluate", 0, NULL, "only judge the review branch as it stands" },
	{ "onto", 0, "<rev>", "move the work to this base, and judge it again" },
	{ "rounds", 0, "<n>", "play this many more rounds" },
	{ "total-time", 0, "<duration>", "time allowed to the whole run, from its start" },
	{ "max-tokens", 0, "<n>", "tokens allowed to the whole run, from its start" },
	{ "max-usd", 0, "<x>", "dollars allowed to the whole run, from its start" },
	{ "trust", 0, NULL, "approve the record's grants for this once" },
	{},
};

static int read_onto(struct oid *out, struct run *run, struct repo *repo, const char *revision,
		     struct error *err)
{
	AUTO_FREE char *branch = branch_named_by(repo, revision);

	if (branch)
		text_replace(&run->base_branch, branch);
	return repo_resolve(out, repo, revision, err);
}

static int read_wishes(struct resumption *out, struct run *run, struct repo *repo,
		       const struct options *options, struct error *err)
{
	const char *judging = options_find(options, JUDGING_OPTIONS " allow-check");
	const char *working = options_find(options, WORKING_OPTIONS);
	const char *onto = options_get(options, "onto");

	out->fresh = options_get(options, "fresh");
	out->evaluate = options_get(options, "evaluate");
	out->more_rounds = options_get(options, "rounds");
	out->judged_otherwise = judging;
	if (out->evaluate && working)
		return error_usage(err, "--evaluate starts no executor, so it cannot go with --%s",
				   working);
	if (out->fresh && out->attempt)
		return error_usage(err,
				   "--fresh leaves all attempts behind; leave out the candidate");
	return onto ? read_onto(&out->onto, run, repo, onto, err) : 0;
}

/* Opens the run of a pull request as reviewers left it, and adds their comments to `feedback`. */
static int open_review(struct stored_run *stored, char **feedback, struct repo *repo,
		       const struct options *options, struct error *err)
{
	struct review_source source = { .topic = options_get(options, "topic"),
					.run = command_arg(options, 0) };
	AUTO_FREE char *id = NULL, *comments = NULL, *given = NULL, *names = NULL;
	AUTO(outlet) outlet = {};
	AUTO(request) request = {};
	AUTO(strvec) unheard = {};

	if (options_get_int(&source.number, options, "request", 1, INT_MAX, err) < 0)
		return -1;
	if (!!source.number + !!source.topic + !!source.run > 1)
		return error_usage(err, "give only one of --request, --topic and a run");
	if (outlet_open(&outlet, repo, options_get(options, "remote"),
			options_get(options, "upstream"), options_get(options, "forge"), err) < 0 ||
	    review_fetch(&id, &request, repo, &outlet, &source, err) < 0 ||
	    ledger_find(stored, repo, id, err) < 0 ||
	    (!options_get(options, "evaluate") &&
	     request_take_comments(&comments, &unheard, stored->run, &outlet.upstream->forge,
				   &request, err) < 0))
		return -1;
	names = findings_name_some(&unheard);
	if (unheard.nr)
		text_print(stderr, "note: left out the comments of %s, who cannot write there\n",
			   names);
	if (comments) {
		given = steal(*feedback);
		*feedback = xasprintf("%s%s%s", comments, given ? "\n\n" : "", given ?: "");
	}
	return 0;
}

static int say_nothing_new(struct repo *repo, const struct run *run, const struct options *options,
			   struct error *err)
{
	const char *report = options_get(options, "report");

	fputs("The pull request has no new comment and no new commit.\n", stderr);
	if (options_get(options, "json")) {
		AUTO_PTR(json) record = record_to_json(run);

		json_print(stdout, record);
	}
	return report ? report_write_file(report, repo, run, err) : EXIT_OK;
}

static int run(const struct options *options, struct error *err)
{
	AUTO_PTR(repo) repo = NULL;
	AUTO(stored_run) stored = {};
	AUTO(settings) settings = {};
	AUTO_FREE char *feedback = NULL;
	bool from_review = options_get(options, "from-review");
	const char *stray = options_find(options, "request topic remote upstream forge");
	struct resumption asked;

	if (stray && !from_review)
		return error_usage(err, "--%s goes with --from-review", stray);
	if (read_words(&feedback, options, options_get(options, "feedback"), err) < 0 ||
	    open_ledger(&repo, err) < 0 ||
	    (from_review ? open_review(&stored, &feedback, repo, options, err)
			 : ledger_find(&stored, repo, command_arg(options, 0), err)) < 0)
		return -1;
	if (stored.live)
		return error_usage(err, "run %s is still going on; 'git agent log -f' follows it",
				   stored.run->id);
	asked = (struct resumption){ .feedback = feedback, .attempt = stored.candidate };
	if (read_wishes(&asked, stored.run, repo, options, err) < 0)
		return -1;
	if (from_review && !feedback && !options_find(options, WORKING_OPTIONS " evaluate onto")) {
		if (!run_awaits_verdict(stored.run))
			return say_nothing_new(repo, stored.run, options, err);
		asked.evaluate = true;
	}
	if (settings_from_json(&settings, stored.run->config, options, err) < 0 ||
	    settings_restore_headers(&settings, repo, err) < 0)
		return -1;
	return conduct(&(struct engine_request){ repo, &settings, stored.run, &asked }, options,
		       err);
}

const struct command command_resume = {
	.name = "resume",
	.synopsis = "[<options>] [<run>[/<candidate>]]",
	.summary = "go on with a run's work and conversation",
	.options = resume_options,
	.of_run =
		"interactive detach planner executor agent " JUDGING_OPTIONS " allow-check "
		"allow-command allow-domain registries allow-port expose allow-read env provider "
		"model llm-url key-env branches jobs target stall parallel-scoring timeout max-memory max-processes max-disk "
		"sandbox worktree launcher json report patch quiet verbose",
	.max_args = 1,
	.run = run,
};

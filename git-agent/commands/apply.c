#include "git-agent/commands/command.h"
#include "git-agent/commands/merge.h"
#include "git-agent/commands/open.h"
#include "lib/text.h"

static const struct option_spec apply_options[] = {
	{ "squash", 0, NULL, "stage the change and leave the commit to you" },
	{ 0 },
};

static int nothing_to_apply(const struct stored_run *stored)
{
	const char *id = run_id_short(stored->run->id);
	const struct candidate *attempt = run_last_attempt(stored->run);

	if (stored->candidate)
		text_print(stderr, "Candidate %s has no change to apply.\n", stored->candidate->id);
	else
		text_print(stderr, "Run %s has no accepted change%s.\n", id,
			   stored->live ? " yet" : "");
	if (attempt && !stored->candidate)
		text_print(stderr, "To take a candidate anyway, name it: git agent apply %s/%s\n",
			   id, attempt->id);
	return EXIT_NO;
}

static int apply(const struct options *options, struct error *err)
{
	AUTO_PTR(repo) repo = NULL;
	AUTO(stored_run) stored = { 0 };
	const struct candidate *candidate;
	int status;

	if (open_run(&repo, &stored, command_arg(options, 0), err) < 0)
		return -1;
	candidate = stored.candidate ?: run_winner(stored.run);
	if (!candidate_has_commit(candidate))
		return nothing_to_apply(&stored);
	if (!candidate_is_accepted(candidate))
		text_print(stderr, "warning: candidate %s was not accepted: %s\n", candidate->id,
			   outcome_reason(&candidate->outcome));
	if (merge_candidate(&status, repo, stored.run, candidate, options_get(options, "squash"),
			    err) < 0)
		return -1;
	return status ? EXIT_NO : EXIT_OK;
}

const struct command command_apply = {
	.name = "apply",
	.synopsis = "[--squash] [<run>[/<candidate>]]",
	.summary = "bring a result into the current branch",
	.options = apply_options,
	.max_args = 1,
	.run = apply,
};

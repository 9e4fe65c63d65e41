#include "git-agent/commands/command.h"
#include "git-agent/ledger/review.h"

static int open_result(const struct options *options, struct error *err)
{
	AUTO_PTR(repo) repo = NULL;
	AUTO(stored_run) stored = {};
	AUTO_FREE char *folder = NULL;
	struct oid work;

	if (open_run(&repo, &stored, command_arg(options, 0), err) < 0)
		return -1;
	if (stored.live)
		return error_usage(err, "run %s is still going on; 'git agent wait' waits for it",
				   stored.run->id);
	if (find_work(&work, &stored, err) < 0)
		return -1;
	if (run_has_result(stored.run) && !oid_equal(&work, &stored.run->commit))
		return error_usage(err,
				   "the review branch is at other work; to look at candidate %s, "
				   "use 'git agent shell'",
				   stored.candidate->id);
	if (review_open(&folder, repo, stored.run, &work, err) < 0)
		return -1;
	puts(folder);
	return EXIT_OK;
}

const struct command command_open = {
	.name = "open",
	.synopsis = "[<run>[/<candidate>]]",
	.summary = "check a result out for an editor, and print the folder",
	.max_args = 1,
	.run = open_result,
};

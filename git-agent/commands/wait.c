#include "git-agent/commands/command.h"
#include "git-agent/ledger/journal.h"
#include "git-agent/output/display.h"

static const struct option_spec wait_options[] = {
	{ "json", 0, NULL, "print the record" },
	{ "quiet", 'q', NULL, "print nothing" },
	{},
};

/* Has the run end, if `ends_it`, and then prints how it fared. */
static int await(const struct options *options, bool ends_it, struct error *err)
{
	AUTO_PTR(repo) repo = NULL;
	AUTO(stored_run) stored = {};
	AUTO_PTR(json) record = NULL;
	struct run_ref ref;

	if (open_ledger(&repo, err) < 0 ||
	    ledger_locate(&ref, repo, command_arg(options, 0), err) < 0)
		return -1;
	if (ends_it && !journal_is_alive(repo, ref.id))
		fprintf(stderr, "Run %s had ended already.\n", ref.id);
	else if (ends_it && journal_stop(repo, ref.id, err) < 0)
		return -1;
	journal_await(repo, ref.id, 0);
	if (ledger_recover(repo, err) < 0 || ledger_find(&stored, repo, ref.id, err) < 0)
		return -1;
	if (options_get(options, "json")) {
		record = record_to_json(stored.run);
		json_print(stdout, record);
	} else if (!options_get(options, "quiet")) {
		summary_print(stdout, repo, stored.run, color_wanted(repo, STDOUT_FILENO));
	}
	return ends_it ? EXIT_OK : exit_status_of(stored.run);
}

static int run_wait(const struct options *options, struct error *err)
{
	return await(options, false, err);
}

static int run_stop(const struct options *options, struct error *err)
{
	return await(options, true, err);
}

const struct command command_wait = {
	.name = "wait",
	.synopsis = "[-q | --json] [<run>]",
	.summary = "wait until a run has ended, and exit as it did",
	.options = wait_options,
	.max_args = 1,
	.run = run_wait,
};

const struct command command_stop = {
	.name = "stop",
	.synopsis = "[-q | --json] [<run>]",
	.summary = "end a run and keep its work",
	.options = wait_options,
	.max_args = 1,
	.run = run_stop,
};

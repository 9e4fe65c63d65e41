#include "git-agent/commands/command.h"
#include "git-agent/ledger/journal.h"
#include "git-agent/ledger/ledger.h"

static const struct option_spec drop_options[] = {
	{ "keep-branch", 0, NULL, "leave the review branch" },
	{},
};

/* Every name is looked up before any run is dropped, so that one typo drops nothing. */
static int find_all(struct strvec *ids, struct repo *repo, const struct options *options,
		    struct error *err)
{
	for (size_t i = 0; !i || i < options->args.nr; i++) {
		struct run_ref ref;

		if (ledger_locate(&ref, repo, command_arg(options, i), err) < 0)
			return -1;
		if (journal_is_alive(repo, ref.id))
			return error_usage(err, "run %s is still running; stop it first", ref.id);
		if (!strvec_has(ids, ref.id))
			strvec_push(ids, ref.id);
	}
	return 0;
}

static int drop(const struct options *options, struct error *err)
{
	const struct forgetting how = { .keep_branch = options_get(options, "keep-branch"),
					.report = stdout };
	AUTO_PTR(repo) repo = NULL;
	AUTO(strvec) ids = {};

	if (open_ledger(&repo, err) < 0 || find_all(&ids, repo, options, err) < 0)
		return -1;
	return forget_runs(&how, repo, &ids, err);
}

const struct command command_drop = {
	.name = "drop",
	.synopsis = "[--keep-branch] [<run>...]",
	.summary = "forget a run, with its candidates and its branch",
	.options = drop_options,
	.max_args = ANY_ARGS,
	.run = drop,
};

/* From a name on the command line to a run. */
#include "git-agent/commands/command.h"
#include "lib/text.h"

int open_ledger(struct repo **repo, struct error *err)
{
	AUTO(error) trouble = {};

	if (repo_open(repo, NULL, err) < 0)
		return -1;
	if (ledger_recover(*repo, &trouble) < 0)
		text_print(stderr, "warning: %s\n", trouble.message);
	return 0;
}

int open_run(struct repo **repo, struct stored_run *stored, const char *name, struct error *err)
{
	return open_ledger(repo, err) < 0 ? -1 : ledger_find(stored, *repo, name, err);
}

void warn_if_unjudged(const char *label, const struct run *run)
{
	if (run_awaits_verdict(run))
		text_print(stderr,
			   "%s: the tip of '%s' has not been judged; "
			   "'git agent resume --evaluate %s' does that\n",
			   label, run->branch ?: "", run_id_short(run->id));
}

int find_work(struct oid *out, const struct stored_run *stored, struct error *err)
{
	const struct candidate *work =
		stored->candidate ?: run_winner(stored->run) ?: run_last_attempt(stored->run);

	if (!candidate_has_commit(work))
		return error_usage(err, "%s %s has made no change%s",
				   stored->candidate ? "candidate" : "run",
				   stored->candidate ? stored->candidate->id : stored->run->id,
				   stored->live ? " yet" : "");
	*out = work->commit;
	return 0;
}

#include "git-agent/forge/transfer.h"

#include "git-agent/ledger/branch.h"
#include "git-agent/ledger/review.h"

int transfer_branch(const char **branch, struct repo *repo, const struct run *run,
		    const char *wanted, struct error *err)
{
	const char *named = run->branch ?: "";
	struct oid tip = {};

	*branch = NULL;
	if (wanted && !branch_name_is_valid(wanted))
		return error_usage(err, "'%s' is not a valid branch name", wanted);
	if (!run_has_result(run))
		return 0;
	if (!branch_is_untouched(repo, run, &run->commit))
		return error_set(err, "the record names a result that is not the run's own; "
				      "see 'git agent audit'");
	*branch = wanted ?: named;
	if (wanted || branch_has_agent_name(named))
		return 0;
	if (*named && refs_read(&tip, repo, BRANCH_REFS, named, err) < 0)
		return -1;
	if (!oid_equal(&tip, &run->commit) || !review_may_move(repo, run, &tip))
		return error_usage(err,
				   "the record asks for the branch '%s', which is not under agent/ "
				   "and is not as the run left it here; name one with --branch",
				   named);
	return 0;
}

/* Either refspec may be NULL. With both, the push is atomic. */
static int push_refs(struct repo *repo, const struct push *push, const char *first,
		     const char *second, struct error *err)
{
	AUTO(process) git = { .fd = { PROCESS_STDIN, PROCESS_NULL } };

	repo_git_command(&git, repo);
	forge_lend_token(&git, push->forge, push->url);
	strvec_push(&git.env, "LANGUAGE=en"); /* its complaints are read */
	strvec_pushl(&git.argv, "-c", "advice.pushUpdateRejected=false", "push", "--quiet",
		     first && second ? "--atomic" : "--no-atomic", "--no-follow-tags", "--",
		     push->remote, first ?: second, first ? second : NULL, NULL);
	return process_run(&git, NULL, NULL, err);
}

int transfer_push(struct repo *repo, const struct stored_run *stored, const struct push *push,
		  struct error *err)
{
	const char *id = stored->run->id;
	AUTO_FREE char *branch = NULL, *ledger = NULL;

	if (push->branch)
		branch = xasprintf("%s:" BRANCH_REFS "%s", OID_HEX(&stored->run->commit),
				   push->branch);
	if (push->ledger)
		ledger = xasprintf("%s:" LEDGER_REFS "%s", OID_HEX(&stored->commit), id);
	if (!push_refs(repo, push, branch, ledger, err))
		return 0;
	/* On a server that lacks it the branch goes first, as that is what others may have moved.
	 */
	if (strstr(err->message, "does not support --atomic")) {
		error_release(err);
		if (!push_refs(repo, push, branch, NULL, err))
			return push_refs(repo, push, ledger, NULL, err) < 0
				       ? error_prefix(err,
						      "pushed the branch '%s', but not the record",
						      push->branch)
				       : 0;
	}
	if (strstr(err->message, "(non-fast-forward)") || strstr(err->message, "(fetch first)"))
		return error_prefix(
			err,
			"'%s' has work that this would overwrite, so nothing was pushed; "
			"see 'git agent fetch', or choose another --branch",
			push->remote);
	return error_prefix(err, "cannot push run %s to '%s'", id, push->remote);
}

int transfer_bundle(struct repo *repo, const struct stored_run *stored, const char *path,
		    struct error *err)
{
	const struct run *run = stored->run;
	const char *branch = run->branch;
	AUTO(process) git = {};
	struct oid tip = {};

	if (branch && refs_read(&tip, repo, BRANCH_REFS, branch, err) < 0)
		return -1;
	repo_git_command(&git, repo);
	strvec_pushl(&git.argv, "bundle", "create", "--quiet", path, NULL);
	strvec_pushf(&git.argv, LEDGER_REFS "%s", run->id);
	if (branch && branch_is_untouched(repo, run, &tip))
		strvec_pushf(&git.argv, BRANCH_REFS "%s", branch);
	strvec_pushf(&git.argv, "^%s",
		     OID_HEX(run_began_dirty(run) ? &run->head : run_first_base(run)));
	if (!oid_equal(&run->base, run_first_base(run)))
		strvec_pushf(&git.argv, "^%s", OID_HEX(&run->base));
	if (process_run(&git, NULL, NULL, err) < 0)
		return error_prefix(err, "cannot write '%s'", path);
	return 0;
}

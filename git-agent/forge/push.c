#include "git-agent/forge/transfer.h"

#include "git-agent/ledger/branch.h"
#include "git-agent/ledger/review.h"
#include "lib/text.h"

#define REFUSED_TOKEN \
	"Authentication failed|could not read Username|error: 40[13]|refusing to allow"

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

static int push_refs(struct repo *repo, const struct push *push, const char *const *refspecs,
		     bool atomic, struct error *err)
{
	AUTO(process) git = { .fd = { PROCESS_STDIN, PROCESS_NULL } };

	remote_git_command(&git, repo, push->remote);
	strvec_push(&git.env, "LANGUAGE=en"); /* its complaints are read */
	strvec_pushl(&git.argv, "-c", "advice.pushUpdateRejected=false", "push", "--quiet",
		     atomic ? "--atomic" : "--no-atomic", "--no-follow-tags", NULL);
	if (push->branch) {
		struct oid seen = refs_get(&push->remote->refs, BRANCH_REFS, push->branch);

		strvec_pushf(&git.argv, "--force-with-lease=" BRANCH_REFS "%s:%s", push->branch,
			     oid_is_zero(&seen) ? "" : OID_HEX(&seen));
	}
	strvec_pushl(&git.argv, "--", push->remote->name, NULL);
	strvec_pushv(&git.argv, refspecs);
	return process_run(&git, NULL, NULL, err);
}

static void add_topic(struct strvec *refspecs, const struct run *run, const struct push *push)
{
	const char *old = remote_topic_ref(push->remote, push->branch);
	AUTO_FREE char *ref =
		xasprintf(TOPIC_REFS "%s/%s", push->branch + strlen(TOPIC_BRANCHES), run->id);

	strvec_pushf(refspecs, "+%s:%s",
		     OID_HEX(run_has_persons_work(run) ? &run->base : &push->tip), ref);
	if (old && strcmp(old, ref) != 0)
		strvec_pushf(refspecs, ":%s", old);
}

int transfer_push(struct repo *repo, const struct stored_run *stored, const struct push *push,
		  struct error *err)
{
	const char *id = stored->run->id, *name = push->remote->name;
	AUTO(strvec) refspecs = {};
	const char *const *all;

	if (push->branch)
		strvec_pushf(&refspecs, "%s:" BRANCH_REFS "%s", OID_HEX(&push->tip), push->branch);
	if (push->branch && push->topic)
		add_topic(&refspecs, stored->run, push);
	if (push->ledger)
		strvec_pushf(&refspecs, "%s:" LEDGER_REFS "%s", OID_HEX(&stored->commit), id);
	all = (const char *const *)refspecs.v;
	if (!all || !push_refs(repo, push, all, refspecs.nr > 1, err))
		return 0;
	/* On a server that lacks it the branch goes first, as others may have moved that. */
	if (strstr(err->message, "does not support --atomic")) {
		error_release(err);
		if (!push_refs(repo, push, (const char *[]){ all[0], NULL }, false, err))
			return push_refs(repo, push, all + 1, false, err) < 0
				       ? error_prefix(err,
						      "pushed the branch '%s', but not the record",
						      push->branch)
				       : 0;
	}
	if (strstr(err->message, "(stale info)"))
		return error_set(err,
				 "'%s' was moved on '%s' just now, so nothing was pushed; "
				 "run the command again",
				 push->branch, name);
	if (strstr(err->message, "(non-fast-forward)") || strstr(err->message, "(fetch first)"))
		return error_set(err,
				 "run %s has gone on differently on '%s', so nothing was pushed; "
				 "see 'git agent fetch', or leave the record out with --no-ledger",
				 id, name);
	if (text_count_matches(err->message, REFUSED_TOKEN))
		return error_prefix(
			err, "cannot push run %s to '%s'; check that the token may push this there",
			id, name);
	return error_prefix(err, "cannot push run %s to '%s'", id, name);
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

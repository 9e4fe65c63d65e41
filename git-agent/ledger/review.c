#include "git-agent/ledger/review.h"

#include "git-agent/ledger/branch.h"
#include "git-agent/worker/keep.h"
#include "lib/path.h"
#include "worktree/repo/merge.h"
#include "worktree/repo/paths.h"

/* A relative core.hooksPath would have git run the candidate's own scripts, unconfined. */
#define NO_HOOKS "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"

static bool is_attempt(const struct run *run, const struct oid *commit)
{
	list_for_each(candidate, &run->candidates)
		if (oid_equal(&candidate->commit, commit))
			return true;
	return false;
}

static int adopt_tip(struct run *run, struct repo *repo, const char *branch, const struct oid *tip,
		     struct error *err)
{
	struct candidate *given = run_add_given(run, SOURCE_PERSON, &run->base);
	AUTO(result) result = { .commit = *tip };

	if (inspect_work(given, &result, repo, run, NULL, err) < 0)
		return -1;
	outcome_set(&given->outcome, VERDICT_UNJUDGED,
		    "its branch was changed by hand, and the tip, %.12s, has not been judged",
		    OID_HEX(tip));
	run_give_branch(run, given, branch);
	run_find_round(run, given->round)->finished = true;
	run->rounds_planned++;
	if (run->status != STATUS_INTERRUPTED && run->status != STATUS_FAILED)
		run->status = run_final_status(run);
	return 0;
}

int review_see(struct run *run, struct repo *repo, const struct refs *branches, struct error *err)
{
	AUTO_FREE char *branch = naming_branch(run);
	struct oid tip = {};
	enum mover mover;

	if (branches)
		tip = refs_get(branches, BRANCH_REFS, branch);
	else if (run_last_attempt(run) && refs_read(&tip, repo, BRANCH_REFS, branch, err) < 0)
		return -1;
	if (oid_is_zero(&tip) || oid_equal(&tip, &run->commit))
		return 0;
	mover = branch_last_mover(repo, branch);
	/* `open` may have put it at an attempt, and `fetch` have left it at an earlier round. */
	if (is_attempt(run, &tip) && !(run_has_result(run) && mover == MOVER_PERSON))
		return 0;
	if (mover == MOVER_RUN || !branch_is_of_run(repo, run, branch, &tip))
		return 0;
	if (!oid_equal(&tip, &run->base) && repo_is_ancestor(repo, &run->base, &tip))
		return adopt_tip(run, repo, branch, &tip, err);
	free(run->branch_note);
	run->branch_note =
		xasprintf("'%s' has been moved off the run's base, so it is left out", branch);
	return 0;
}

bool review_may_move(struct repo *repo, const struct run *run, const struct oid *tip)
{
	AUTO_FREE char *branch = naming_branch(run);
	const struct candidate *winner = run_find_winner(run, tip);

	if (oid_is_zero(tip))
		return false;
	if (winner && !candidate_is_branch(winner) && branch_is_untouched(repo, run, tip))
		return !branch_is_the_users(repo, branch);
	return is_attempt(run, tip) && branch_is_of_run(repo, run, branch, tip);
}

/* Not in the cache, since a person's work is there. */
static char *folder_of(const struct repo *repo, const struct run *run)
{
	AUTO_FREE char *data = path_xdg("XDG_DATA_HOME", ".local/share");
	AUTO_FREE char *project = ends_with(repo->common_dir, "/.git")
					  ? path_parent(repo->common_dir)
					  : xstrdup(repo->common_dir);

	return xasprintf("%s/open/%s-%s", data, path_name(project), run_id_short(run->id));
}

static int make_branch(struct repo *repo, const struct run *run, const char *branch,
		       const struct oid *commit, struct error *err)
{
	AUTO_FREE char *reason = xasprintf(RUN_REFLOG "%s", run->id);
	AUTO(transaction) transaction = {};

	transaction_move(&transaction, BRANCH_REFS, branch, &(struct oid){}, commit);
	return transaction_commit(&transaction, repo, reason, err);
}

/* Gives the caller the folder in which a branch is checked out, or NULL. */
static int find_checkout(char **folder, struct repo *repo, const char *branch, struct error *err)
{
	AUTO_FREE char *ref = xasprintf(BRANCH_REFS "%s", branch);
	AUTO(strbuf) found = {};

	if (repo_git(&found, repo, err, "for-each-ref", "--count=1", "--format=%(worktreepath)",
		     ref, NULL) < 0)
		return -1;
	strbuf_rtrim(&found);
	*folder = found.len && file_exists(AT_FDCWD, found.buf) ? strbuf_detach(&found) : NULL;
	return 0;
}

int review_open(char **folder, struct repo *repo, const struct run *run, const struct oid *attempt,
		struct error *err)
{
	AUTO_FREE char *branch = naming_branch(run), *path = folder_of(repo, run);
	struct oid tip;

	if (refs_read(&tip, repo, BRANCH_REFS, branch, err) < 0 ||
	    (oid_is_zero(&tip) && make_branch(repo, run, branch, attempt, err) < 0))
		return -1;
	if (!oid_is_zero(&tip) && !oid_equal(&tip, attempt) &&
	    !branch_is_of_run(repo, run, branch, &tip))
		return error_set(err, "the branch '%s' holds other work than this run's", branch);
	if (find_checkout(folder, repo, branch, err) < 0)
		return -1;
	if (*folder)
		return 0;
	/* With --force, git takes over the place of a worktree whose folder was deleted. */
	if (repo_git(NULL, repo, err, NO_HOOKS, "worktree", "add", "--quiet", "--force", "--", path,
		     branch, NULL) < 0)
		return -1;
	*folder = steal(path);
	return 0;
}

static int read_tree(const char *folder, const char *mode, const struct oid *from,
		     const struct oid *to, struct error *err)
{
	AUTO(process) git = {};

	repo_unset_variables(&git.env);
	strvec_pushl(&git.argv, "git", "-C", folder, NO_HOOKS, "read-tree", "-m", "-u", mode,
		     OID_HEX(from), OID_HEX(to), NULL);
	return process_run(&git, NULL, NULL, err);
}

bool review_can_follow(struct repo *repo, const struct run *run, const struct oid *from)
{
	AUTO_FREE char *path = folder_of(repo, run), *real = realpath(path, NULL), *used = NULL;
	AUTO_PTR(repo) there = NULL;
	AUTO(changes) changes = {};
	AUTO(obstacle) obstacle = {};
	AUTO(error) err = {};
	struct oid head;

	return real && !find_checkout(&used, repo, run->branch, &err) && text_equal(used, real) &&
	       !repo_open(&there, real, &err) && !repo_resolve(&head, there, "HEAD", &err) &&
	       oid_equal(&head, from) && !changes_list(&changes, repo, from, &run->commit, &err) &&
	       !working_find_obstacle(&obstacle, there, from, &changes, &err) && !obstacle.kind &&
	       !read_tree(real, "--dry-run", from, &run->commit, &err);
}

int review_follow(struct repo *repo, const struct run *run, const struct oid *from,
		  struct error *err)
{
	AUTO_FREE char *path = folder_of(repo, run);

	return read_tree(path, "--quiet", from, &run->commit, err);
}

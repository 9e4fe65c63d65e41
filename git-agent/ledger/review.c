#include "git-agent/ledger/review.h"

#include "git-agent/ledger/branch.h"
#include "git-agent/worker/keep.h"
#include "lib/path.h"
#include "worktree/repo/merge.h"
#include "worktree/repo/paths.h"
#include "worktree/repo/seal.h"

/* A relative core.hooksPath would have git run the candidate's own scripts, unconfined. */
#define NO_HOOKS "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"

#define OTHER_WORK "the branch '%s' holds other work than this run's"

static bool is_attempt(const struct run *run, const struct oid *commit)
{
	list_for_each(candidate, &run->candidates)
		if (oid_equal(&candidate->commit, commit))
			return true;
	return false;
}

static void inherit_verdict(struct run *run, struct candidate *copy,
			    const struct candidate *original)
{
	outcome_copy(&copy->outcome, &original->outcome);
	findings_copy(&copy->findings, &original->findings);
	text_replace(&copy->summary, original->summary);
	copy->evaluated = original->evaluated;
	copy->score = original->score;
	text_replace(&run_find_round(run, copy->round)->winner, copy->id);
	run->commit = copy->commit;
}

static int adopt_tip(struct run *run, struct repo *repo, const char *branch, const struct oid *tip,
		     struct error *err)
{
	const struct candidate *winner = run_winner(run);
	bool sealed = winner && seal_is_copy(repo, tip, &run->commit);
	struct candidate *given =
		run_add_given(run, sealed ? SOURCE_SIGNED : SOURCE_PERSON, &run->base);
	AUTO(result) result = { .commit = *tip };

	if (inspect_work(given, &result, repo, run, NULL, err) < 0)
		return -1;
	if (sealed) {
		inherit_verdict(run, given, winner);
	} else {
		outcome_set(
			&given->outcome, VERDICT_UNJUDGED,
			"its branch was changed by hand, and the tip, %.12s, has not been judged",
			OID_HEX(tip));
		run_give_branch(run, given, branch);
	}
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

const struct candidate *review_find_original(struct repo *repo, const struct run *run,
					     const struct oid *commit)
{
	const struct candidate *found = run_find_winner(run, commit);

	list_for_each(candidate, &run->candidates)
		if (!found && candidate_has_commit(candidate) &&
		    candidate_has_won(run, candidate) &&
		    seal_is_copy(repo, commit, &candidate->commit))
			found = candidate;
	return found;
}

bool review_is_untouched(struct repo *repo, const struct run *run, const struct oid *tip)
{
	const struct candidate *original = review_find_original(repo, run, tip);

	return original && branch_is_untouched(repo, run, &original->commit);
}

static int move_branch(struct repo *repo, const char *branch, const struct oid *from,
		       const struct oid *to, const char *reason, struct error *err)
{
	AUTO(transaction) transaction = {};

	transaction_move(&transaction, BRANCH_REFS, branch, from, to);
	return transaction_commit(&transaction, repo, reason, err);
}

static int make_branch(struct repo *repo, const struct run *run, const char *branch,
		       const struct oid *commit, struct error *err)
{
	AUTO_FREE char *reason = xasprintf(RUN_REFLOG "%s", run->id);

	return move_branch(repo, branch, &(struct oid){}, commit, reason, err);
}

/* It may be checked out, since the files stay the same. */
int review_note_sealed(struct repo *repo, const struct run *run, const struct oid *sealed,
		       struct error *err)
{
	struct oid tip;

	if (!run->branch || run->status == STATUS_RUNNING || oid_equal(sealed, &run->commit))
		return 0;
	if (refs_read(&tip, repo, BRANCH_REFS, run->branch, err) < 0)
		return -1;
	if (!oid_equal(&tip, &run->commit) || !branch_is_of_run(repo, run, run->branch, &tip))
		return 0;
	return move_branch(repo, run->branch, &tip, sealed, OUR_REFLOG "sign", err);
}

/* Puts what `ours` has beyond `tip` on top of that, and updates `tip`. */
static int carry_over(struct oid *tip, struct repo *repo, const struct run *run,
		      const struct oid *ours, struct error *err)
{
	struct replayed replayed = { .merge.conflicts = true };
	struct oid fork;

	if (merge_find_base(&fork, repo, tip, ours, NULL, err) < 0)
		return error_prefix(err, "the branch on the remote is not related to the run's");
	/* If all that they share is the base, the work was rewritten, and would come twice. */
	if (!repo_is_ancestor(repo, &fork, &run->base) &&
	    replay_commits(&replayed, repo, &fork, ours, tip, false, err) < 0)
		return -1;
	if (replayed.merge.conflicts)
		return error_set(err,
				 "'%s' has work that is not published, and that conflicts with "
				 "the remote's\nRebase it onto %.12s in 'git agent open %s', or "
				 "leave it with 'git branch -f %s %.12s'.",
				 run->branch, OID_HEX(tip), run_id_short(run->id), run->branch,
				 OID_HEX(tip));
	*tip = replayed.commit;
	return 0;
}

int review_take(struct repo *repo, const struct run *run, const struct oid *theirs, bool published,
		struct error *err)
{
	struct oid ours, tip = *theirs;
	bool in_use;

	if (refs_read(&ours, repo, BRANCH_REFS, run->branch, err) < 0 ||
	    (oid_is_zero(&ours) && make_branch(repo, run, run->branch, &run->commit, err) < 0))
		return -1;
	if (oid_is_zero(&ours))
		ours = run->commit;
	else if (!branch_is_of_run(repo, run, run->branch, &ours))
		return error_set(err, OTHER_WORK, run->branch);
	published = published && review_find_original(repo, run, &ours);
	if (oid_equal(&ours, theirs) || (!published && repo_is_ancestor(repo, theirs, &ours)))
		return 0;
	if ((!published && !repo_is_ancestor(repo, &ours, theirs) &&
	     !seal_is_in_line(repo, theirs, &ours) &&
	     carry_over(&tip, repo, run, &ours, err) < 0) ||
	    branch_is_in_use(&in_use, repo, run->branch, err) < 0)
		return -1;
	if (in_use)
		return error_set(err,
				 "'%s' is checked out, and the remote has moved on\n"
				 "Run 'git rebase %.12s' there, and then this command again.",
				 run->branch, OID_HEX(theirs));
	/* The reflog must not name us, since this is a person's doing. */
	return move_branch(repo, run->branch, &ours, &tip, "review: take what was pushed", err);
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
		return error_set(err, OTHER_WORK, branch);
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

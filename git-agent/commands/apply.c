#include "git-agent/commands/command.h"
#include "git-agent/ledger/review.h"
#include "lib/text.h"
#include "worktree/repo/merge.h"
#include "worktree/repo/paths.h"
#include "worktree/repo/seal.h"

#define NOT_APPLIED "so nothing was applied"

struct application {
	struct repo *repo;
	const struct run *run;
	struct oid head, base, commit;
	bool squash, signoff;
	int status; /* other than 0 once it has been refused */
};

static int refuse(struct application *it, const char *format, const char *path)
{
	AUTO_FREE char *shown = text_quote_path(path);

	text_print(stderr, format, shown);
	it->status = 1;
	return 0;
}

static int refuse_edited(struct application *it, const char *path)
{
	return refuse(it,
		      "The change meets your uncommitted work in '%s', " NOT_APPLIED ".\n"
		      "Commit or stash that, and apply again.\n",
		      path);
}

static int check_files(struct application *it, const struct oid *from,
		       const struct changes *changes, struct error *err)
{
	AUTO(obstacle) obstacle = {};

	if (working_find_obstacle(&obstacle, it->repo, from, changes, err) < 0)
		return -1;
	switch (obstacle.kind) {
	case OBSTACLE_EDITED:
		return refuse_edited(it, obstacle.path);
	case OBSTACLE_UNTRACKED:
		return refuse(it,
			      "The change would overwrite the untracked file '%s', " NOT_APPLIED
			      ".\nMove it away, and apply again.\n",
			      obstacle.path);
	case OBSTACLE_IGNORED:
		return error_set(
			err, "the change would overwrite the ignored file '%s'; move it away first",
			obstacle.path);
	case OBSTACLE_READ_ONLY:
		return error_set(err, "the folder '%s' cannot be written, " NOT_APPLIED,
				 obstacle.path);
	default:
		return 0;
	}
}

/* Refuses whatever git would fail at half-way, or could not undo with --abort. */
static int check_merge(struct application *it, const struct merge *merge, bool fast_forward,
		       struct error *err)
{
	AUTO(changes) changes = {};
	AUTO(strvec) edited = {};
	AUTO(strvec) staged = {};

	if (changes_list(&changes, it->repo, &it->head, &merge->tree, err) < 0 ||
	    working_list_edits(&edited, &staged, it->repo, err) < 0)
		return -1;
	for (size_t i = 0; i < changes.nr; i++)
		if (paths_cover(&edited, changes.v[i].path) ||
		    paths_any_below(&edited, changes.v[i].path))
			return refuse_edited(it, changes.v[i].path);
	if (merge->conflicts && edited.nr)
		return refuse(
			it,
			"The change conflicts with this branch, and you have uncommitted work "
			"in '%s', " NOT_APPLIED ".\n"
			"Commit or stash that and apply again, and git will show the conflicts.\n",
			edited.v[0]);
	if (!fast_forward && staged.nr)
		return refuse(it,
			      "git cannot merge while '%s' is staged, " NOT_APPLIED ".\n"
			      "Commit or stash that, and apply again.\n",
			      staged.v[0]);
	return check_files(it, &it->head, &changes, err);
}

/* git prints its own messages, and gets our stdin because the user's hooks may ask questions. */
static int run_checked(struct application *it, struct process *git, const struct merge *merge,
		       bool fast_forward, struct error *err)
{
	if (check_merge(it, merge, fast_forward, err) < 0)
		return -1;
	if (it->status)
		return 0;
	git->fd[0] = PROCESS_STDIN;
	fflush(stdout);
	if (process_start(git, err) < 0)
		return -1;
	it->status = process_wait(git);
	return 0;
}

static int merge(struct application *it, const struct oid *commit, struct error *err)
{
	AUTO_FREE char *task = text_one_line(it->run->task ?: "", 200);
	AUTO_FREE char *message = xasprintf("Merge run %s\n\n%s", it->run->id, task);
	bool ahead = repo_is_ancestor(it->repo, &it->head, commit);
	bool fast_forward = ahead && (it->squash || repo_config_bool(it->repo, "merge.ff", true));
	AUTO(process) git = {};
	struct merge result = { .tree = *commit };

	if (!ahead && repo_is_ancestor(it->repo, commit, &it->head)) {
		puts("Already up to date.");
		return 0;
	}
	if (!ahead && merge_commits(&result, it->repo, &it->base, commit, err) < 0)
		return -1;
	merge_git_command(&git, it->repo, &result);
	/* Autostash resets, which deletes an untracked file in a tracked one's place. */
	strvec_pushl(&git.argv, "merge", "--no-autostash", NULL);
	if (it->squash)
		strvec_pushl(&git.argv, "--squash", "--ff", NULL);
	else if (!fast_forward)
		strvec_pushl(&git.argv, "-m", message, NULL);
	strvec_push(&git.argv, OID_HEX(commit));
	return run_checked(it, &git, &result, fast_forward, err);
}

static int bring_own_commits(struct application *it, struct error *err)
{
	AUTO(process) git = {};
	struct replayed replayed;

	if (replay_commits(&replayed, it->repo, &it->base, &it->commit, &it->head, !it->squash,
			   err) < 0)
		return -1;
	if (oid_equal(&replayed.commit, &it->head)) {
		puts("Already up to date.");
		return 0;
	}
	if (!replayed.merge.conflicts)
		return merge(it, &replayed.commit, err);
	merge_git_command(&git, it->repo, &replayed.merge);
	strvec_pushl(&git.argv, "cherry-pick", it->squash ? "--no-commit" : "--no-edit",
		     "--mainline=1", OID_HEX(&replayed.commit), NULL);
	return run_checked(it, &git, &replayed.merge, false, err);
}

/* `now` is a commit of the working files. The index is left as the user arranged it. */
static int change_working_files(struct application *it, const struct oid *now,
				const struct merge *merge, struct error *err)
{
	AUTO(changes) changes = {};

	if (merge->conflicts)
		return refuse(it,
			      "The change conflicts with your uncommitted work, " NOT_APPLIED ".\n"
			      "Commit that and apply again, and git will show the conflicts.%s\n",
			      "");
	if (changes_list(&changes, it->repo, now, &merge->tree, err) < 0 ||
	    check_files(it, now, &changes, err) < 0)
		return -1;
	if (it->status)
		return 0;
	if (working_update(it->repo, &merge->tree, &changes, err) < 0)
		return -1;
	puts("Applied to your working files, beside your uncommitted work.");
	return 0;
}

/* Whether any file that was uncommitted when the run began still is. */
static int is_still_uncommitted(bool *still, const struct application *it,
				const struct oid *old_head, const struct oid *now,
				struct error *err)
{
	AUTO(changes) then = {};

	if (changes_list(&then, it->repo, old_head, &it->base, err) < 0)
		return -1;
	*still = false;
	for (size_t i = 0; i < then.nr && !*still; i++) {
		unsigned committed_mode, working_mode;
		struct oid committed, working;

		if (repo_find_path(&committed_mode, &committed, it->repo, &it->head, then.v[i].path,
				   err) < 0 ||
		    repo_find_path(&working_mode, &working, it->repo, now, then.v[i].path, err) < 0)
			return -1;
		*still = committed_mode != working_mode ||
			 (working_mode && !oid_equal(&committed, &working));
	}
	return 0;
}

static int add_to_own_work(struct application *it, const struct oid *old_head, struct error *err)
{
	struct oid now, now_tree;
	struct merge merge;
	bool still;

	if (repo_commit_uncommitted(&now, it->repo, &it->head, err) < 0 ||
	    repo_tree_of(&now_tree, it->repo, &now, err) < 0 ||
	    merge_change(&merge, NULL, it->repo, &it->base, &now, &it->commit, err) < 0 ||
	    is_still_uncommitted(&still, it, old_head, &now, err) < 0)
		return -1;
	if (!merge.conflicts && oid_equal(&merge.tree, &now_tree)) {
		puts("Already in your working files.");
		return 0;
	}
	return still ? change_working_files(it, &now, &merge, err) : bring_own_commits(it, err);
}

/* What an earlier `apply` has brought stays as it is. */
static int seal(struct application *it, struct error *err)
{
	struct seal wanted = { repo_signs_commits(it->repo), it->signoff };
	bool is_result = oid_equal(&it->commit, &it->run->commit);
	struct oid floor;

	if (it->squash || (!wanted.sign && !wanted.signoff))
		return 0;
	if (merge_find_base(&floor, it->repo, &it->commit, &it->head, &it->base, err) < 0 ||
	    seal_commits(&it->commit, it->repo, &floor, wanted, err) < 0)
		return -1;
	return is_result ? review_note_sealed(it->repo, it->run, &it->commit, err) : 0;
}

static int bring(struct application *it, struct error *err)
{
	bool has_base = repo_is_ancestor(it->repo, &it->base, &it->head);

	/* Commits that are made anew are signed as they are made. */
	if ((has_base || it->signoff) && seal(it, err) < 0)
		return -1;
	if (has_base)
		return merge(it, &it->commit, err);
	if (run_began_dirty(it->run) && oid_equal(&it->base, run_first_base(it->run)))
		return add_to_own_work(it, &it->run->head, err);
	text_print(
		stderr,
		"note: this branch lacks the run's base, %.12s, so only the run's own change comes\n",
		OID_HEX(&it->base));
	return bring_own_commits(it, err);
}

/*
 * Brings the change from the run's base to the candidate's commit, and nothing else:
 *
 *  - by `git merge`, where the current branch has the base;
 *  - into the working files, where the base is work that is still uncommitted;
 *  - else as new commits, since a merge would bring the base's own commits too.
 *
 * `status` is 0 if the change is in. A conflict or a refusal is no error.
 */
static int merge_candidate(int *status, struct repo *repo, const struct run *run,
			   const struct candidate *candidate, const struct options *options,
			   struct error *err)
{
	struct application it = { .repo = repo,
				  .run = run,
				  .base = *run_base_of(run, candidate),
				  .commit = candidate->commit,
				  .squash = options_get(options, "squash"),
				  .signoff = options_get(options, "signoff") };

	if (!repo->top)
		return error_set(err, "a bare repository has no checkout to apply a change to");
	if (repo_resolve(&it.head, repo, "HEAD", err) < 0 || bring(&it, err) < 0)
		return -1;
	*status = it.status;
	return 0;
}

static const struct option_spec apply_options[] = {
	{ "squash", 0, NULL, "stage the change and leave the commit to you" },
	{ "signoff", 0, NULL, "add your Signed-off-by line to the run's commits" },
	{},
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

static int must_be_named(const struct run *run, const struct candidate *winner)
{
	const char *id = run_id_short(run->id);

	text_print(
		stderr,
		"Run %s %s: %s.\nTo take its change all the same, name it: git agent apply %s/%s\n",
		id, run_final_status(run) == STATUS_UNPROVEN ? "is unproven" : "did not pass",
		run_doubt(run), id, winner->id);
	return EXIT_NO;
}

static int apply(const struct options *options, struct error *err)
{
	AUTO_PTR(repo) repo = NULL;
	AUTO(stored_run) stored = {};
	const struct candidate *candidate;
	int status;

	if (options_get(options, "squash") && options_get(options, "signoff"))
		return error_usage(err, "--squash makes no commit; give --signoff to 'git commit'");
	if (open_run(&repo, &stored, command_arg(options, 0), err) < 0)
		return -1;
	candidate = stored.candidate ?: run_winner(stored.run);
	if (!candidate_has_commit(candidate))
		return nothing_to_apply(&stored);
	if (!stored.candidate && candidate_awaits_verdict(candidate))
		warn_if_unjudged("warning", stored.run);
	else if (!stored.candidate && run_doubt(stored.run))
		return must_be_named(stored.run, candidate);
	else if (!candidate_is_accepted(candidate))
		text_print(stderr, "warning: candidate %s was not accepted: %s\n", candidate->id,
			   outcome_reason(&candidate->outcome));
	if (merge_candidate(&status, repo, stored.run, candidate, options, err) < 0)
		return -1;
	return status ? EXIT_NO : EXIT_OK;
}

const struct command command_apply = {
	.name = "apply",
	.synopsis = "[--squash | --signoff] [<run>[/<candidate>]]",
	.summary = "bring a result into the current branch",
	.options = apply_options,
	.max_args = 1,
	.run = apply,
};

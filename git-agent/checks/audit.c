#include "git-agent/checks/audit.h"

#include "git-agent/worker/keep.h"
#include "worktree/repo/merge.h"

#include "git-agent/ledger/branch.h"
#include "git-agent/ledger/review.h"
#include "lib/text.h"
#include "worktree/repo/change.h"
#include "worktree/repo/seal.h"

const struct word audit_results[] = {
	[AUDIT_OK] = { "ok", .tone = TONE_GOOD },
	[AUDIT_NOTE] = { "note", .tone = TONE_WARNING },
	[AUDIT_FAIL] = { "fail", .tone = TONE_BAD },
};

void audit_say(struct audit *audit, const char *check, enum audit_result result, const char *format,
	       ...)
{
	*ARRAY_APPEND(audit->v, audit->nr) =
		(struct audit_finding){ check, result, FORMATTED(format) };
}

bool audit_passed(const struct audit *audit)
{
	for (size_t i = 0; i < audit->nr; i++)
		if (audit->v[i].result == AUDIT_FAIL)
			return false;
	return true;
}

void audit_release(struct audit *audit)
{
	for (size_t i = 0; i < audit->nr; i++)
		free(audit->v[i].detail);
	free(audit->v);
}

static bool lists_its_files(const struct candidate *candidate, const struct changes *changes)
{
	AUTO(strvec) listed = {}, changed = {};

	strvec_extend(&listed, &candidate->files);
	for (size_t i = 0; i < changes->nr; i++)
		strvec_push_owned(&changed, text_quote_path(changes->v[i].path));
	strvec_sort(&listed);
	strvec_sort(&changed);
	for (size_t i = 0; i < listed.nr && i < changed.nr; i++)
		if (strcmp(listed.v[i], changed.v[i]) != 0)
			return false;
	return listed.nr == changed.nr;
}

/* The review branch as a whole may be any number of commits, by anyone. */
static int check_line(struct audit *audit, const struct candidate *candidate, struct error *err)
{
	if (!repo_is_ancestor(audit->repo, &candidate->parent, &candidate->commit))
		return error_set(err, "its commit does not build on the base that is recorded");
	for (struct oid id = candidate->commit; !oid_equal(&id, &candidate->parent);) {
		AUTO(commit_info) commit = {};

		if (repo_read_commit(&commit, audit->repo, &id, err) < 0)
			return -1;
		if (!strstr(commit.message, RUN_TRAILER))
			break;
		if (inspect_merges(audit->repo, &id, err) < 0)
			return -1;
		id = commit.first_parent;
	}
	return 0;
}

/* Each of these fails with what is wrong with the candidate. */
static int check_one(struct audit *audit, const struct candidate *candidate, struct error *err)
{
	const struct oid *id = &candidate->commit;
	AUTO_FREE char *run = commit_run_id(audit->repo, id);
	AUTO(commit_info) commit = {};

	if (repo_read_commit(&commit, audit->repo, id, err) < 0)
		return -1;
	if (!oid_equal(&candidate->parent, &commit.first_parent))
		return error_set(err,
				 "its commit is not one commit on the parent that is recorded");
	if (!text_equal(audit->stored->run->id, run))
		return error_set(err, "its commit does not name this run");
	return inspect_merges(audit->repo, id, err);
}

/* It was not judged itself, so it must have the verdict of a winner that it is a copy of. */
static bool has_original(struct audit *audit, const struct candidate *copy)
{
	const struct run *run = audit->stored->run;

	list_for_each(earlier, &run->candidates)
		if (earlier->round < copy->round && candidate_has_commit(earlier) &&
		    earlier->outcome.verdict == copy->outcome.verdict &&
		    seal_is_copy(audit->repo, &copy->commit, &earlier->commit))
			return true;
	return !candidate_is_accepted(copy);
}

static int check_commit(struct audit *audit, const struct candidate *candidate, struct error *err)
{
	AUTO(changes) changes = {};

	if (candidate->source == SOURCE_SIGNED && !has_original(audit, candidate))
		return error_set(err, "its commit is more than a signed copy of an accepted one");

	if ((candidate_is_branch(candidate) ? check_line : check_one)(audit, candidate, err) < 0 ||
	    merge_list_own_changes(&changes, audit->repo, &candidate->parent, &candidate->commit,
				   err) < 0)
		return -1;
	if (!lists_its_files(candidate, &changes))
		return error_set(err, "its commit changes other files than the record lists");
	return 0;
}

static int check_reach(struct audit *audit, struct strbuf *commits, struct error *err)
{
	AUTO(process) git = {};
	AUTO(strbuf) stray = {};

	strbuf_addf(commits, "^%s\n", OID_HEX(&audit->stored->commit));
	repo_git_command(&git, audit->repo);
	strvec_pushl(&git.argv, "--no-replace-objects", "rev-list", "--max-count=1", "--stdin",
		     NULL);
	if (process_run(&git, commits, &stray, err) < 0)
		return -1;
	if (stray.len)
		audit_say(audit, "commits", AUDIT_FAIL, "the run's ref does not keep %.12s",
			  stray.buf);
	return 0;
}

static int check_commits(struct audit *audit, struct error *err)
{
	size_t before = audit->nr, nr = 0;
	AUTO(strbuf) sound = {};

	list_for_each(candidate, &audit->stored->run->candidates) {
		AUTO(error) fault = {};

		if (!candidate_has_commit(candidate))
			continue;
		nr++;
		if (check_commit(audit, candidate, &fault) < 0)
			audit_say(audit, "commits", AUDIT_FAIL, "candidate %s: %s", candidate->id,
				  fault.message);
		else
			strbuf_addf(&sound, "%s\n", OID_HEX(&candidate->commit));
	}
	if (sound.len && check_reach(audit, &sound, err) < 0)
		return -1;
	if (audit->nr == before)
		audit_say(audit, "commits", AUDIT_OK, "%zu commit%s, as the record has %s", nr,
			  plural(nr), nr == 1 ? "it" : "them");
	return 0;
}

static bool reads_junit(json_object *config)
{
	json_for_each(evaluator, json_get(config, "roles.evaluator"))
		if (json_length(json_get(evaluator, "tests")))
			return true;
	return json_length(json_get(config, "tests"));
}

/*
 * Only the roles that ran on the candidate's own commit count, and of those only the last start,
 * as one restarts when a node is lost. With JUnit results, an evaluator may exit with a failure.
 */
static bool has_failed_role(const struct run *run, const struct candidate *candidate)
{
	const char *own = reads_junit(run->config) ? "/(planner|executor|judge)"
						   : "/(planner|executor|judge|evaluator|sample)";
	AUTO_PTR(json) last_exits = json_object_new_object();

	list_for_each(turn, &candidate->activity.turns)
		json_set_int(last_exits, turn->file ?: "", turn->exit);
	json_object_object_foreach(last_exits, file, status) {
		if (json_object_get_int64(status) && (!*file || text_count_matches(file, own)))
			return true;
	}
	return false;
}

/* Twins are evaluated once, so an accepted candidate need not have an evaluator of its own. */
static const char *fault_in_winner(const struct run *run, const struct candidate *winner,
				   const struct oid *tip)
{
	if (!candidate_has_commit(winner))
		return "has no commit";
	if (!oid_equal(&winner->parent, tip))
		return "does not build on the result before it";
	if (candidate_is_branch(winner) && !candidate_is_accepted(winner))
		return NULL;
	if (json_length(json_get(run->config, "roles.evaluator")) && !winner->evaluated)
		return "was not evaluated";
	return has_failed_role(run, winner) ? "has a role that failed" : NULL;
}

/* A winner that stands right on its base takes the place of all before it. */
bool audit_is_in_result(const struct run *run, const struct candidate *candidate)
{
	if (!candidate_has_won(run, candidate))
		return false;
	for (size_t i = run->candidates.nr; i-- && run->candidates.v[i] != candidate;) {
		const struct candidate *later = run->candidates.v[i];

		if ((candidate_is_branch(later) || !oid_is_zero(&later->base)) &&
		    oid_equal(&later->parent, &run->base) && candidate_has_won(run, later))
			return false;
	}
	return true;
}

/* `apply` would bring its parent too. */
static void check_named_candidate(struct audit *audit)
{
	const struct candidate *named = audit->stored->candidate;
	const struct run *run = audit->stored->run;

	if (named && !oid_equal(&named->parent, run_base_of(run, named)) &&
	    !run_find_winner(run, &named->parent))
		audit_say(audit, "verdicts", AUDIT_FAIL,
			  "candidate %s builds on work that was not accepted", named->id);
}

static bool status_fits(const struct run *run)
{
	bool validated =
		!json_get(run->config, "roles.validator") || run->validation.passed == SAID_YES;

	switch (run->status) {
	case STATUS_ACCEPTED:
		return run_is_proven(run) && validated;
	case STATUS_UNPROVEN:
	case STATUS_REJECTED:
		return run->status == run_final_status(run);
	default:
		return true;
	}
}

static void check_verdicts(struct audit *audit)
{
	const struct run *run = audit->stored->run;
	const struct oid *tip = &run->base;
	const char *fault;
	size_t winners = 0;

	list_for_each(candidate, &run->candidates) {
		if (!audit_is_in_result(run, candidate))
			continue;
		if ((fault = fault_in_winner(run, candidate, tip))) {
			audit_say(audit, "verdicts", AUDIT_FAIL, "candidate %s was accepted but %s",
				  candidate->id, fault);
			return;
		}
		tip = &candidate->commit;
		winners++;
	}
	if (winners ? !oid_equal(&run->commit, tip) : run_has_result(run))
		audit_say(audit, "verdicts", AUDIT_FAIL,
			  "the result is not the last accepted candidate");
	else if (!status_fits(run))
		audit_say(audit, "verdicts", AUDIT_FAIL, "the status does not fit the verdicts");
	else if (run->status == STATUS_REJECTED && run_has_result(run))
		audit_say(audit, "verdicts", AUDIT_FAIL, "the review branch did not pass: %s",
			  run_doubt(run));
	else if (run_doubt(run))
		audit_say(audit, "verdicts", AUDIT_NOTE, "the result is unproven: %s",
			  run_doubt(run));
	else if (winners)
		audit_say(audit, "verdicts", AUDIT_OK,
			  "the result is the base and %zu accepted change%s", winners,
			  plural(winners));
	else
		audit_say(audit, "verdicts", AUDIT_OK, "nothing was accepted");
}

/* The commits below the base were never judged, and merging the result would bring them in. */
static void check_ground(struct audit *audit)
{
	const struct run *run = audit->stored->run;
	const struct candidate *named = audit->stored->candidate;
	const struct oid *base = named ? run_base_of(run, named) : &run->base;
	AUTO(strbuf) foreign = {};
	AUTO(error) unknown = {};

	if (repo_git(&foreign, audit->repo, &unknown, "rev-list", "--max-count=1", OID_HEX(base),
		     "--not", "HEAD", NULL) < 0 ||
	    foreign.len)
		audit_say(audit, "base", audit->by_manifest ? AUDIT_FAIL : AUDIT_NOTE,
			  "%.12s%s is not in this branch, and what it brings was not judged",
			  OID_HEX(base), run_is_dirty(run) ? ", made of uncommitted work," : "");
	if (run_has_persons_work(run))
		audit_say(audit, "commits", AUDIT_NOTE, "the record says that some are a person's");
	if (run_was_unconfined(run))
		audit_say(audit, "sandbox", AUDIT_NOTE, "the roles ran unconfined");
}

static void check_tip(struct audit *audit, const char *line)
{
	const char *name = line + OID_DIGITS + 1;
	const char *commit = OID_HEX(&audit->stored->run->commit);
	bool remote = starts_with(name, "refs/remotes/");
	AUTO_FREE char *hex = xstrndup(line, OID_DIGITS);
	struct oid tip;
	bool is_id = oid_parse(&tip, hex);

	if (starts_with(line, commit))
		audit_say(audit, "branch", AUDIT_OK, "%s is the recorded result", name);
	else if (is_id && seal_is_copy(audit->repo, &tip, &audit->stored->run->commit))
		audit_say(audit, "branch", AUDIT_OK, "%s is the recorded result, signed", name);
	else if (is_id && remote && review_is_untouched(audit->repo, audit->stored->run, &tip))
		audit_say(audit, "branch", AUDIT_NOTE, "%s is at an earlier round", name);
	else
		audit_say(audit, "branch", AUDIT_FAIL,
			  "%s is at %.12s, but the result is %.12s, so its tip has not been judged",
			  name, line, commit);
}

static int check_branch(struct audit *audit, struct error *err)
{
	const char *branch = audit->stored->run->branch;
	AUTO_FREE char *local = NULL, *remote = NULL;
	AUTO(strbuf) out = {};
	AUTO(strvec) lines = {};

	if (!branch || !run_has_result(audit->stored->run))
		return 0;
	local = xasprintf(BRANCH_REFS "%s", branch);
	remote = xasprintf("refs/remotes/*/%s", branch);
	if (repo_git(&out, audit->repo, err, "for-each-ref", "--format=%(objectname) %(refname)",
		     local, remote, NULL) < 0)
		return -1;
	strvec_split(&lines, strbuf_str(&out), "\n");
	strvec_for_each(line, &lines)
		check_tip(audit, line);
	if (!lines.nr)
		audit_say(audit, "branch", AUDIT_NOTE, "there is no branch '%s' here", branch);
	return 0;
}

int audit_record(struct audit *audit, struct error *err)
{
	if (check_commits(audit, err) < 0)
		return -1;
	check_verdicts(audit);
	check_named_candidate(audit);
	check_ground(audit);
	return check_branch(audit, err);
}

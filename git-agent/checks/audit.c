#include "git-agent/checks/audit.h"

#include "git-agent/ledger/branch.h"
#include "git-agent/output/display.h"
#include "lib/text.h"
#include "worktree/repo/change.h"

void audit_say(struct audit *audit, const char *check, const char *result, const char *format, ...)
{
	json_object *finding = json_append(audit->findings, json_object_new_object());
	AUTO_FREE char *detail = NULL;
	va_list args;

	va_start(args, format);
	detail = xvasprintf(format, args);
	va_end(args);
	json_set_string(finding, "check", check);
	json_set_string(finding, "result", result);
	json_set_string(finding, "detail", detail);
}

bool audit_passed(const struct audit *audit)
{
	json_for_each(finding, audit->findings)
		if (record_is(finding, "result", "fail"))
			return false;
	return true;
}

static bool lists_its_files(json_object *candidate, const struct changes *changes)
{
	AUTO(strvec) listed = { 0 };
	AUTO(strvec) changed = { 0 };

	json_get_strings(&listed, candidate, "files");
	for (size_t i = 0; i < changes->nr; i++) {
		AUTO_PTR(json) path = json_new_path(changes->v[i].path);

		strvec_push(&changed, json_get_text(path, ""));
	}
	strvec_sort(&listed);
	strvec_sort(&changed);
	for (size_t i = 0; i < listed.nr && i < changed.nr; i++)
		if (strcmp(listed.v[i], changed.v[i]) != 0)
			return false;
	return listed.nr == changed.nr;
}

/* Fails with what is wrong with it. */
static int check_commit(struct audit *audit, json_object *candidate, const struct oid *id,
			struct error *err)
{
	AUTO_FREE char *run = commit_run_id(audit->repo, id);
	AUTO(commit_info) commit = { 0 };
	AUTO(changes) changes = { 0 };

	if (repo_read_commit(&commit, audit->repo, id, err) < 0)
		return -1;
	if (commit.parents_nr != 1 ||
	    !record_is(candidate, "parent", OID_HEX(&commit.first_parent)))
		return error_set(err,
				 "its commit is not one commit on the parent that is recorded");
	if (!record_is(audit->run->record, "id", run))
		return error_set(err, "its commit does not name this run");
	if (changes_list(&changes, audit->repo, &commit.first_parent, id, err) < 0)
		return -1;
	if (!lists_its_files(candidate, &changes))
		return error_set(err, "its commit changes other files than the record lists");
	return 0;
}

static int check_reach(struct audit *audit, struct strbuf *commits, struct error *err)
{
	AUTO(process) git = { 0 };
	AUTO(strbuf) stray = { 0 };

	strbuf_addf(commits, "^%s\n", OID_HEX(&audit->run->commit));
	repo_git_command(&git, audit->repo);
	strvec_pushl(&git.argv, "--no-replace-objects", "rev-list", "--max-count=1", "--stdin",
		     NULL);
	if (process_run(&git, commits, &stray, err) < 0)
		return -1;
	if (stray.len)
		audit_say(audit, "commits", "fail", "the run's ref does not keep %.12s", stray.buf);
	return 0;
}

static int check_commits(struct audit *audit, struct error *err)
{
	size_t before = json_length(audit->findings), nr = 0;
	AUTO(strbuf) sound = { 0 };

	json_for_each(candidate, json_get(audit->run->record, "candidates")) {
		AUTO(error) fault = { 0 };
		struct oid commit;

		if (!record_oid(&commit, candidate, "commit"))
			continue;
		nr++;
		if (check_commit(audit, candidate, &commit, &fault) < 0)
			audit_say(audit, "commits", "fail", "candidate %s: %s",
				  json_get_text(candidate, "id"), fault.message);
		else
			strbuf_addf(&sound, "%s\n", OID_HEX(&commit));
	}
	if (sound.len && check_reach(audit, &sound, err) < 0)
		return -1;
	if (json_length(audit->findings) == before)
		audit_say(audit, "commits", "ok", "%zu commit%s, as the record has %s", nr,
			  plural(nr), nr == 1 ? "it" : "them");
	return 0;
}

/* A role that was lost with its node runs again, and the best so far is measured as a rival. */
static bool has_failed_role(json_object *candidate)
{
	AUTO_PTR(json) last_exits = json_object_new_object();

	json_for_each(role, json_get(candidate, "roles"))
		json_set_int(last_exits, json_get_text(role, "file"),
			     json_get_int(role, "exit", 0));
	json_object_object_foreach(last_exits, file, status) {
		if (json_object_get_int64(status) && !strstr(file, "best"))
			return true;
	}
	return false;
}

/* Twins are evaluated once, so an accepted candidate need not have an evaluator of its own. */
static const char *fault_in_winner(json_object *record, json_object *winner, const char *tip)
{
	if (!json_get(winner, "commit"))
		return "has no commit";
	if (!record_is(winner, "parent", tip))
		return "does not build on the result before it";
	if (json_length(json_get(record, "config.roles.evaluator")) &&
	    !json_get_bool(winner, "evaluated", false))
		return "was not evaluated";
	return has_failed_role(winner) ? "has a role that failed" : NULL;
}

/* `apply` would bring its parent too. */
static void check_named_candidate(struct audit *audit)
{
	json_object *record = audit->run->record;
	const char *parent = json_get_string(audit->run->candidate, "parent");

	if (parent && !record_is(record, "base", parent) && !record_accepted(record, parent))
		audit_say(audit, "verdicts", "fail",
			  "candidate %s builds on work that was not accepted",
			  json_get_text(audit->run->candidate, "id"));
}

static void check_verdicts(struct audit *audit)
{
	json_object *record = audit->run->record;
	const char *tip = json_get_text(record, "base"), *fault;
	size_t winners = 0;

	json_for_each(candidate, json_get(record, "candidates")) {
		if (!record_is(candidate, "verdict", "accepted"))
			continue;
		if ((fault = fault_in_winner(record, candidate, tip))) {
			audit_say(audit, "verdicts", "fail", "candidate %s was accepted but %s",
				  json_get_text(candidate, "id"), fault);
			return;
		}
		tip = json_get_text(candidate, "commit");
		winners++;
	}
	if (!text_equal(json_get_string(record, "commit"), winners ? tip : NULL))
		audit_say(audit, "verdicts", "fail",
			  "the result is not the last accepted candidate");
	else if (record_is(record, "status", winners ? "rejected" : "accepted"))
		audit_say(audit, "verdicts", "fail", "the status does not fit the verdicts");
	else if (winners)
		audit_say(audit, "verdicts", "ok",
			  "the result is the base and %zu accepted change%s", winners,
			  plural(winners));
	else
		audit_say(audit, "verdicts", "ok", "nothing was accepted");
}

/* What lies below the base was never judged, and a merge would bring it along. */
static void check_ground(struct audit *audit)
{
	json_object *record = audit->run->record;
	AUTO(strbuf) foreign = { 0 };
	AUTO(error) unknown = { 0 };

	if (repo_git(&foreign, audit->repo, &unknown, "rev-list", "--max-count=1",
		     json_get_text(record, "base"), "--not", "HEAD", NULL) < 0 ||
	    foreign.len)
		audit_say(audit, "base", audit->by_manifest ? "fail" : "note",
			  "%.12s%s is not in this branch, and what it brings was not judged",
			  json_get_text(record, "base"),
			  json_get(record, "head") ? ", made of uncommitted work," : "");
	if (record_is(record, "sandbox.backend", "none"))
		audit_say(audit, "sandbox", "note", "the roles ran unconfined");
}

static void check_tip(struct audit *audit, const char *line)
{
	const char *name = line + OID_DIGITS + 1;
	const char *commit = json_get_text(audit->run->record, "commit");
	bool remote = starts_with(name, "refs/remotes/");
	AUTO_FREE char *hex = xstrndup(line, OID_DIGITS);
	struct oid tip;

	if (starts_with(line, commit))
		audit_say(audit, "branch", "ok", "%s is the recorded result", name);
	else if (remote && oid_parse(&tip, hex) &&
		 branch_is_untouched(audit->repo, audit->run->record, &tip))
		audit_say(audit, "branch", "note", "%s is at an earlier round", name);
	else
		audit_say(audit, "branch", "fail", "%s is at %.12s, but the result is %.12s", name,
			  line, commit);
}

static int check_branch(struct audit *audit, struct error *err)
{
	const char *branch = json_get_string(audit->run->record, "branch");
	AUTO_FREE char *local = NULL, *remote = NULL;
	AUTO(strbuf) out = { 0 };
	AUTO(strvec) lines = { 0 };

	if (!branch || !json_get(audit->run->record, "commit"))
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
		audit_say(audit, "branch", "note", "there is no branch '%s' here", branch);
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

#include "git-agent/ledger/branch.h"

#include "lib/file.h"
#include "lib/path.h"
#include "worktree/repo/shown.h"

/* Leaves room in a file name for a suffix of ours and one of git's. */
#define CHOSEN_BRANCH_MAX 200

static bool git_dir_uses(const char *git_dir, const char *branch)
{
	static const struct {
		const char *file, *prefix;
	} places[] = {
		{ "HEAD", "ref: " BRANCH_REFS },
		{ "rebase-merge/head-name", BRANCH_REFS },
		{ "rebase-apply/head-name", BRANCH_REFS },
		{ "BISECT_START", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		AUTO_FREE char *path = path_join(git_dir, places[i].file);
		AUTO(strbuf) text = {};
		AUTO(error) absent = {};

		if (file_read(&text, AT_FDCWD, path, 4 * KIB, &absent) < 0)
			continue;
		strbuf_rtrim(&text);
		if (text_equal(after_prefix(strbuf_str(&text), places[i].prefix), branch))
			return true;
	}
	return false;
}

static int ask_git_if_in_use(bool *in_use, struct repo *repo, const char *branch, struct error *err)
{
	AUTO_FREE char *line = xasprintf("\nbranch " BRANCH_REFS "%s\n", branch);
	AUTO(strbuf) out = {};

	if (repo_git(&out, repo, err, "worktree", "list", "--porcelain", NULL) < 0)
		return -1;
	*in_use = strstr(strbuf_str(&out), line);
	return 0;
}

int branch_is_in_use(bool *in_use, struct repo *repo, const char *branch, struct error *err)
{
	AUTO_FREE char *linked = path_join(repo->common_dir, "worktrees");
	AUTO(strvec) names = {};

	if (file_exists(AT_FDCWD, linked) && dir_list(&names, AT_FDCWD, linked, err) < 0)
		return -1;
	*in_use = git_dir_uses(repo->common_dir, branch);
	strvec_for_each(name, &names) {
		AUTO_FREE char *git_dir = path_join(linked, name);

		*in_use = *in_use || git_dir_uses(git_dir, branch);
	}
	return *in_use || refs_are_files(repo) ? 0 : ask_git_if_in_use(in_use, repo, branch, err);
}

int branch_find_obstacle(char **obstacle, struct repo *repo, const char *branch, struct error *err)
{
	AUTO_FREE char *ref = xasprintf(BRANCH_REFS "%s", branch);
	AUTO(strbuf) found = {};

	for (const char *slash = branch; (slash = strchr(slash, '/')); slash++) {
		AUTO_FREE char *above = xstrndup(branch, slash - branch);
		struct oid tip;

		if (refs_read(&tip, repo, BRANCH_REFS, above, err) < 0)
			return -1;
		if (!oid_is_zero(&tip)) {
			*obstacle = steal(above);
			return 0;
		}
	}
	if (repo_git(&found, repo, err, "for-each-ref", "--count=1", "--format=%(refname:strip=2)",
		     ref, NULL) < 0)
		return -1;
	strbuf_rtrim(&found);
	*obstacle = found.len ? strbuf_detach(&found) : NULL;
	return 0;
}

char *branch_named_by(struct repo *repo, const char *revision)
{
	AUTO_FREE char *head = path_join(repo->git_dir, "HEAD");
	AUTO(strbuf) text = {};
	AUTO(error) none = {};
	const char *name;

	/* Every run asks this of HEAD, which is not worth a process. */
	if ((!strcmp(revision, "HEAD") && refs_are_files(repo)
		     ? file_read(&text, AT_FDCWD, head, 4 * KIB, &none)
		     : repo_git(&text, repo, &none, "rev-parse", "--symbolic-full-name", "--verify",
				"--end-of-options", revision, NULL)) < 0)
		return NULL;
	strbuf_rtrim(&text);
	name = ref_branch(after_prefix(strbuf_str(&text), "ref: ") ?: strbuf_str(&text));
	return name && branch_name_is_valid(name) ? xstrdup(name) : NULL;
}

char *commit_run_id(struct repo *repo, const struct oid *commit)
{
	static const char trailer[] = "\n" RUN_TRAILER;
	AUTO(error) unreadable = {};
	AUTO(commit_info) info = {};
	const char *last = NULL;

	if (oid_is_zero(commit) || repo_read_commit(&info, repo, commit, &unreadable) < 0)
		return NULL;
	for (const char *at = info.message; (at = strstr(at, trailer));)
		last = at += strlen(trailer);
	return last ? xstrndup(last, strcspn(last, "\n")) : NULL;
}

/* Appends the reasons for a branch's last moves, newest first and one a line. */
static void read_reflog(struct strbuf *moves, struct repo *repo, const char *branch)
{
	AUTO_FREE char *ref = xasprintf(BRANCH_REFS "%s", branch);
	AUTO(error) absent = {};

	error_ignore(repo_git(moves, repo, &absent, "log", "--walk-reflogs", "--no-show-signature",
			      "--format=%gs", ref, "--", NULL),
		     &absent);
}

bool branch_is_of_run(struct repo *repo, const struct run *run, const char *branch,
		      const struct oid *tip)
{
	AUTO_FREE char *entry = xasprintf(RUN_REFLOG "%s\n", run->id);
	AUTO_FREE char *trailer = xasprintf("--grep=^" RUN_TRAILER "%s$", run->id);
	AUTO(strbuf) moves = {}, found = {};
	AUTO(error) absent = {};

	read_reflog(&moves, repo, branch);
	return strstr(strbuf_str(&moves), entry) ||
	       (branch_has_agent_name(branch) &&
		!repo_git(&found, repo, &absent, "rev-list", "--max-count=1", trailer, OID_HEX(tip),
			  "--not", OID_HEX(&run->base), NULL) &&
		found.len);
}

enum mover branch_last_mover(struct repo *repo, const char *branch)
{
	AUTO(strbuf) moves = {};

	read_reflog(&moves, repo, branch);
	if (!moves.len)
		return MOVER_UNKNOWN;
	if (starts_with(moves.buf, RUN_REFLOG))
		return MOVER_RUN;
	return starts_with(moves.buf, OUR_REFLOG) ? MOVER_FETCH : MOVER_PERSON;
}

bool branch_is_untouched(struct repo *repo, const struct run *run, const struct oid *tip)
{
	AUTO_FREE char *id = commit_run_id(repo, tip);
	const struct candidate *winner = run_find_winner(run, tip);

	return winner &&
	       (text_equal(run->id, id) || (candidate_is_branch(winner) && run->branch &&
					    branch_is_of_run(repo, run, run->branch, tip)));
}

bool branch_has_agent_name(const char *branch)
{
	const char *id = after_prefix(branch, "agent-");

	return starts_with(branch, "agent/") || (id && run_id_is_valid(id));
}

bool branch_is_the_users(struct repo *repo, const char *branch)
{
	return !branch_has_agent_name(branch) && branch_last_mover(repo, branch) > MOVER_RUN;
}

int branch_check_new(struct repo *repo, const char *branch, struct error *err)
{
	AUTO_FREE char *obstacle = NULL;
	bool in_use;

	if (!branch_name_is_valid(branch))
		return error_usage(err, "'%s' is not a valid branch name", branch);
	if (strlen(branch) > CHOSEN_BRANCH_MAX)
		return error_usage(err, "the branch name '%s' is longer than %d bytes", branch,
				   CHOSEN_BRANCH_MAX);
	if (branch_find_obstacle(&obstacle, repo, branch, err) < 0 ||
	    branch_is_in_use(&in_use, repo, branch, err) < 0)
		return -1;
	if (in_use)
		return error_usage(err, "the branch '%s' is checked out; choose a new name",
				   branch);
	if (obstacle && !strcmp(obstacle, branch))
		return error_usage(err, "the branch '%s' already exists; choose a new name",
				   branch);
	if (obstacle)
		return error_usage(err,
				   "the branch '%s' is in the way of '%s'; choose another name",
				   obstacle, branch);
	return 0;
}

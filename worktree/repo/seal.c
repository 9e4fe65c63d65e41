#include "worktree/repo/seal.h"

#include "worktree/repo/private.h"

#define SIGNOFF "Signed-off-by: "
#define LINE_MAX_COMMITS 1000

/* NULL if it cannot be read, as below the end of a shallow clone. */
static git_commit *find_commit(struct repo *repo, const struct oid *id)
{
	AUTO(error) missing = {};
	git_object *commit = NULL;

	return repo_lookup(&commit, repo, id, GIT_OBJECT_COMMIT, &missing) < 0
		       ? NULL
		       : (git_commit *)commit;
}

static struct oid first_parent(const git_commit *commit)
{
	return git_commit_parentcount(commit) ? *oid_from(git_commit_parent_id(commit, 0))
					      : (struct oid){};
}

/* All of a commit that sealing leaves alone, but for its first parent. The caller frees it. */
static char *substance(const git_commit *commit)
{
	const git_signature *author = git_commit_author(commit);
	struct strbuf out = {};
	AUTO(strvec) lines = {};

	strbuf_addf(&out, "%s %s <%s>", OID_HEX(oid_from(git_commit_tree_id(commit))), author->name,
		    author->email);
	for (unsigned i = 1; i < git_commit_parentcount(commit); i++)
		strbuf_addf(&out, " %s", OID_HEX(oid_from(git_commit_parent_id(commit, i))));
	strvec_split(&lines, git_commit_message(commit), "\n");
	strvec_for_each(line, &lines) {
		if (!starts_with(line, SIGNOFF))
			strbuf_addf(&out, "\n%s", line);
		strbuf_rtrim(&out);
	}
	return strbuf_detach(&out);
}

bool seal_is_copy(struct repo *repo, const struct oid *copy, const struct oid *original)
{
	struct oid a = *copy, b = *original;

	while (!oid_equal(&a, &b)) {
		AUTO_PTR(commit) one = find_commit(repo, &a), other = find_commit(repo, &b);
		AUTO_FREE char *ones = one ? substance(one) : NULL;
		AUTO_FREE char *others = other ? substance(other) : NULL;

		if (!ones || !text_equal(ones, others))
			return false;
		a = first_parent(one);
		b = first_parent(other);
	}
	return true;
}

bool seal_is_in_line(struct repo *repo, const struct oid *tip, const struct oid *original)
{
	struct oid at = *tip;

	for (int depth = 0; depth < LINE_MAX_COMMITS && !oid_is_zero(&at); depth++) {
		AUTO_PTR(commit) commit = find_commit(repo, &at);

		if (!commit || seal_is_copy(repo, &at, original))
			return commit;
		at = first_parent(commit);
	}
	return false;
}

static bool is_of_a_run(const git_commit *commit)
{
	return strstr(git_commit_message(commit), "\n" RUN_TRAILER);
}

static bool is_signed(const git_commit *commit)
{
	return strstr(git_commit_raw_header(commit), "\ngpgsig ");
}

/* `parent` is the sealed copy of its parent, and becomes its own. */
static int seal_one(struct oid *parent, struct repo *repo, const struct oid *id, bool sign,
		    const char *signoff, struct error *err)
{
	AUTO_PTR(commit) commit = NULL;
	struct oid old_parent, new_parent = *parent;
	bool lacks_signoff;

	if (repo_lookup((git_object **)&commit, repo, id, GIT_OBJECT_COMMIT, err) < 0)
		return -1;
	old_parent = first_parent(commit);
	lacks_signoff =
		signoff && is_of_a_run(commit) && !strstr(git_commit_message(commit), signoff);
	if (oid_equal(&old_parent, parent) && !lacks_signoff && (!sign || is_signed(commit))) {
		*parent = *id;
		return 0;
	}
	return commit_anew(parent, repo, id,
			   &(struct commit_edit){ oid_from(git_commit_tree_id(commit)), &new_parent,
						  sign, lacks_signoff ? signoff : NULL },
			   err);
}

int seal_commits(struct oid *tip, struct repo *repo, const struct oid *floor, struct seal seal,
		 struct error *err)
{
	AUTO_FREE char *name = NULL, *email = NULL, *signoff = NULL;
	AUTO_FREE struct oid *line = NULL;
	struct oid at = *tip;
	size_t nr = 0;

	repo_identity(&name, &email, repo, "committer");
	if (seal.signoff)
		signoff = xasprintf(SIGNOFF "%s <%s>\n", name, email);
	while ((seal.sign || seal.signoff) && !oid_equal(&at, floor)) {
		AUTO_PTR(commit) commit = find_commit(repo, &at);

		if (!commit || !git_commit_parentcount(commit) ||
		    (!is_of_a_run(commit) &&
		     strcmp(git_commit_committer(commit)->email, email) != 0))
			break;
		*ARRAY_APPEND(line, nr) = at;
		at = first_parent(commit);
	}
	while (nr--)
		if (seal_one(&at, repo, &line[nr], seal.sign, signoff, err) < 0)
			return -1;
	*tip = at;
	return 0;
}

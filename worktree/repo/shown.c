#include "worktree/repo/shown.h"

#include "lib/text.h"

#define LOCAL "refs/heads/"
#define REMOTE "refs/remotes/"

/* A line of git's answer has these, with tabs between them. */
enum {
	AT_NAME,
	AT_ID,
	AT_TARGET,
	AT_CURRENT,
	AT_RUN,
	FIELDS
};
#define FORMAT                                                         \
	"--format=%(refname)%09%(objectname)%09%(symref)%09%(HEAD)%09" \
	"%(trailers:key=Agent-Run,valueonly,unfold,separator=%x2C)"

struct listing {
	char *(*rows)[FIELDS];
	size_t nr;
	struct strvec trunks;  /* the branches that results are merged into */
	struct strvec results; /* the local branches that end in a run's commit */
};

static void listing_release(struct listing *listing)
{
	free(listing->rows);
	strvec_release(&listing->trunks);
	strvec_release(&listing->results);
}

const char *ref_branch(const char *ref)
{
	const char *rest = after_prefix(ref, REMOTE);

	return rest && strchr(rest, '/') ? strchr(rest, '/') + 1 : after_prefix(ref, LOCAL);
}

static void add_row(struct listing *listing, char *line)
{
	char **row = *ARRAY_APPEND(listing->rows, listing->nr);

	for (int i = 0; i < FIELDS; i++)
		row[i] = strsep(&line, "\t") ?: "";
	if (*row[AT_CURRENT] == '*')
		strvec_push(&listing->trunks, ref_branch(row[AT_NAME]));
	else if (ref_branch(row[AT_TARGET]))
		strvec_push(&listing->trunks, ref_branch(row[AT_TARGET]));
	else if (*row[AT_RUN] && starts_with(row[AT_NAME], LOCAL))
		strvec_push(&listing->results, ref_branch(row[AT_NAME]));
}

/* One that was named with --branch is known by its tip, or by that of its local twin. */
static bool is_review_branch(const struct listing *listing, char *const *row)
{
	const char *branch = ref_branch(row[AT_NAME]);

	if (!branch)
		return false;
	if (starts_with(branch, "agent/") || text_count_matches(branch, "^agent-[0-9]{8}-"))
		return true;
	return !strvec_has(&listing->trunks, branch) &&
	       (*row[AT_RUN] || strvec_has(&listing->results, branch));
}

int shown_list(struct strvec *refs, struct repo *repo, struct error *err)
{
	AUTO(listing) listing = {};
	AUTO(strbuf) text = {};

	if (repo_git(&text, repo, err, "--no-replace-objects", "for-each-ref", FORMAT, LOCAL,
		     REMOTE, "refs/tags/", NULL) < 0)
		return error_prefix(err, "cannot list the tags and branches");
	strvec_pushl(&listing.trunks, "main", "master", NULL);
	for (char *rest = text.buf; rest && *rest;)
		add_row(&listing, strsep(&rest, "\n"));

	for (size_t i = 0; i < listing.nr; i++) {
		char **row = listing.rows[i];

		if (*row[AT_CURRENT] == '*')
			strvec_pushf(refs, SYMBOLIC_REF "%s HEAD", row[AT_NAME]);
		else if (starts_with(row[AT_NAME], LOCAL))
			continue;
		else if (*row[AT_TARGET])
			strvec_pushf(refs, SYMBOLIC_REF "%s %s", row[AT_TARGET], row[AT_NAME]);
		else if (!is_review_branch(&listing, row))
			strvec_pushf(refs, "%s %s", row[AT_ID], row[AT_NAME]);
	}
	return 0;
}

bool shown_id(struct oid *out, const char *ref)
{
	AUTO_FREE char *hex = xstrndup(ref, strcspn(ref, " "));

	return oid_parse(out, hex);
}

void shown_list_ids(struct strvec *ids, const struct strvec *refs)
{
	strvec_for_each(ref, refs)
		if (!starts_with(ref, SYMBOLIC_REF))
			strvec_push_owned(ids, xstrndup(ref, OID_DIGITS));
}

bool shown_reach(struct repo *repo, const struct strvec *refs, const struct oid *commit)
{
	AUTO(process) git = {};
	AUTO(strvec) ids = {};
	AUTO(strbuf) input = {}, beyond = {};
	AUTO(error) unknown = {};

	shown_list_ids(&ids, refs);
	strbuf_addf(&input, "%s^{commit}\n", OID_HEX(commit));
	strvec_for_each(id, &ids)
		strbuf_addf(&input, "^%s\n", id);
	repo_git_plain(&git, repo);
	strvec_pushl(&git.argv, "rev-list", "--max-count=1", "--stdin", NULL);
	return !process_run(&git, &input, &beyond, &unknown) && !beyond.len;
}

#include "worktree/repo/merge.h"

#include "worktree/repo/change.h"
#include "worktree/repo/private.h"

DEFINE_AUTO_PTR(merged_index, git_index, git_index_free)

/* False where git has no such command. */
static bool ask_git(struct merge *out, struct repo *repo, const char *ours,
		    const struct oid *theirs)
{
	AUTO(process) git = {};
	AUTO(strbuf) answer = {};
	AUTO(strbuf) complaint = {};
	AUTO(error) err = {};

	repo_git_command(&git, repo);
	strvec_pushl(&git.argv, "merge-tree", "--write-tree", "--no-messages", ours,
		     OID_HEX(theirs), NULL);
	if (process_capture(&git, NULL, &answer, &complaint, &err) < 0 || git.status > 1)
		return false;
	strbuf_setlen(&answer, strcspn(strbuf_str(&answer), "\n"));
	*out = (struct merge){ .conflicts = git.status };
	return oid_parse(&out->tree, answer.buf);
}

static int estimate(struct merge *out, struct repo *repo, const struct oid *base,
		    const struct oid *ours, const struct oid *theirs, struct error *err)
{
	AUTO_PTR(tree) base_tree = NULL;
	AUTO_PTR(tree) our_tree = NULL;
	AUTO_PTR(tree) their_tree = NULL;
	AUTO_PTR(merged_index) index = NULL;
	AUTO(changes) changes = {};
	git_repository *objects;

	if (repo_objects(&objects, repo, err) < 0 ||
	    repo_lookup_tree(&base_tree, repo, base, err) < 0 ||
	    repo_lookup_tree(&our_tree, repo, ours, err) < 0 ||
	    repo_lookup_tree(&their_tree, repo, theirs, err) < 0)
		return -1;
	*out = (struct merge){ .estimated = true };
	out->conflicts = git_merge_trees(&index, objects, base_tree, our_tree, their_tree, NULL) ||
			 git_index_has_conflicts(index) ||
			 git_index_write_tree_to(oid_out(&out->tree), index, objects);
	if (!out->conflicts)
		return 0;
	if (changes_list(&changes, repo, base, theirs, err) < 0)
		return -1;
	return tree_apply(&out->tree, repo, ours, &changes, err);
}

int merge_commits(struct merge *out, struct repo *repo, const struct oid *base,
		  const struct oid *theirs, struct error *err)
{
	struct oid head;

	/* git puts this name into a file's name where that conflicts with a folder. */
	if (ask_git(out, repo, "HEAD", theirs))
		return 0;
	if (repo_resolve(&head, repo, "HEAD", err) < 0)
		return -1;
	return estimate(out, repo, base, &head, theirs, err);
}

/* Before 2.40, git takes for the base only a commit that both sides descend from. */
static int put_on(struct oid *out, struct repo *repo, const struct oid *base,
		  const struct oid *commit, struct error *err)
{
	struct oid tree;

	if (repo_tree_of(&tree, repo, commit, err) < 0)
		return -1;
	return repo_commit(out, repo, &tree, base, 1, "One side of a merge", err);
}

int merge_change(struct merge *out, struct repo *repo, const struct oid *base,
		 const struct oid *ours, const struct oid *theirs, struct error *err)
{
	struct oid our_side, their_side;

	if (put_on(&our_side, repo, base, ours, err) < 0 ||
	    put_on(&their_side, repo, base, theirs, err) < 0)
		return -1;
	if (ask_git(out, repo, OID_HEX(&our_side), &their_side))
		return 0;
	return estimate(out, repo, base, ours, theirs, err);
}

void merge_git_command(struct process *git, struct repo *repo, const struct merge *merge)
{
	repo_git_command(git, repo);
	/* The estimate does not follow a folder that was renamed. */
	if (merge->estimated)
		strvec_pushl(&git->argv, "-c", "merge.directoryRenames=false", NULL);
}

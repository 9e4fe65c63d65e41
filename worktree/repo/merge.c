#include "worktree/repo/merge.h"

#include "worktree/repo/change.h"
#include "worktree/repo/paths.h"
#include "worktree/repo/private.h"

DEFINE_AUTO_PTR(merged_index, git_index, git_index_free)

/* False where git has no such command. `conflicts` may be NULL. */
static bool ask_git(struct merge *out, struct strvec *conflicts, struct repo *repo,
		    const char *ours, const struct oid *theirs)
{
	AUTO(process) git = {};
	AUTO(strbuf) answer = {};
	AUTO(strbuf) complaint = {};
	AUTO(error) err = {};

	repo_git_command(&git, repo);
	strvec_pushl(&git.argv, "merge-tree", "--write-tree", "--no-messages", "--name-only", "-z",
		     "--allow-unrelated-histories", ours, OID_HEX(theirs), NULL);
	if (process_capture(&git, NULL, &answer, &complaint, &err) < 0 || git.status > 1)
		return false;
	*out = (struct merge){ .conflicts = git.status };
	if (!oid_parse(&out->tree, answer.buf))
		return false;
	strbuf_drop_front(&answer, OID_DIGITS + 1);
	if (conflicts)
		paths_split(conflicts, &answer);
	return true;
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
	if (ask_git(out, NULL, repo, "HEAD", theirs))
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

int merge_change(struct merge *out, struct strvec *conflicts, struct repo *repo,
		 const struct oid *base, const struct oid *ours, const struct oid *theirs,
		 struct error *err)
{
	struct oid our_side, their_side;

	if (put_on(&our_side, repo, base, ours, err) < 0 ||
	    put_on(&their_side, repo, base, theirs, err) < 0)
		return -1;
	if (ask_git(out, conflicts, repo, OID_HEX(&our_side), &their_side))
		return 0;
	return estimate(out, repo, base, ours, theirs, err);
}

int merge_find_base(struct oid *out, struct repo *repo, const struct oid *tip,
		    const struct oid *one, const struct oid *other, struct error *err)
{
	AUTO(strbuf) hex = {};

	if (repo_git(&hex, repo, err, "merge-base", OID_HEX(tip), OID_HEX(one),
		     other ? OID_HEX(other) : NULL, NULL) < 0)
		return -1;
	strbuf_rtrim(&hex);
	return oid_parse(out, hex.buf) ? 0 : error_set(err, "'git merge-base' gave no commit");
}

/* Where git cannot say which paths conflict, any that `theirs` changes may. */
static int estimate_ground(struct merge *out, struct strvec *conflicts, struct repo *repo,
			   const struct oid *ours, const struct oid *theirs, struct error *err)
{
	AUTO(changes) changes = {};
	struct oid base;

	if (merge_find_base(&base, repo, ours, theirs, NULL, err) < 0)
		return error_prefix(err, "cannot merge %s", OID_HEX(theirs));
	if (estimate(out, repo, &base, ours, theirs, err) < 0 ||
	    (out->conflicts && conflicts && changes_list(&changes, repo, &base, theirs, err) < 0))
		return -1;
	for (size_t i = 0; i < changes.nr; i++)
		strvec_push(conflicts, changes.v[i].path);
	return 0;
}

int merge_ground(struct oid *out, struct strvec *conflicts, struct repo *repo,
		 const struct oid *parents, size_t nr, struct error *err)
{
	*out = parents[0];
	for (size_t i = 1; i < nr; i++) {
		struct oid pair[] = { *out, parents[i] };
		struct merge merge;

		if ((!ask_git(&merge, conflicts, repo, OID_HEX(out), &parents[i]) &&
		     estimate_ground(&merge, conflicts, repo, out, &parents[i], err) < 0) ||
		    repo_commit(out, repo, &merge.tree, pair, 2, "The merge as git makes it", err) <
			    0)
			return -1;
	}
	return 0;
}

int merge_find_ground(struct oid *out, struct strvec *merged, struct repo *repo,
		      const struct oid *from, const struct oid *to, struct error *err)
{
	AUTO_FREE struct oid *parents = NULL;
	size_t nr = 0;

	*ARRAY_APPEND(parents, nr) = *from;
	for (struct oid id = *to; !oid_is_zero(&id) && !oid_equal(&id, from);) {
		AUTO(commit_info) commit = {};

		if (repo_read_commit(&commit, repo, &id, err) < 0)
			return -1;
		if (!strstr(commit.message, RUN_TRAILER))
			break;
		for (size_t i = 1; i < commit.parents_nr; i++)
			*ARRAY_APPEND(parents, nr) = commit.parents[i];
		id = commit.first_parent;
	}
	for (size_t i = 1; merged && i < nr; i++)
		strvec_push(merged, OID_HEX(&parents[i]));
	return merge_ground(out, NULL, repo, parents, nr, err);
}

int merge_list_own_changes(struct changes *out, struct repo *repo, const struct oid *from,
			   const struct oid *to, struct error *err)
{
	struct oid ground;

	if (merge_find_ground(&ground, NULL, repo, from, to, err) < 0)
		return -1;
	return changes_list(out, repo, &ground, to, err);
}

void merge_git_command(struct process *git, struct repo *repo, const struct merge *merge)
{
	repo_git_command(git, repo);
	/* The estimate does not follow a folder that was renamed. */
	if (merge->estimated)
		strvec_pushl(&git->argv, "-c", "merge.directoryRenames=false", NULL);
}

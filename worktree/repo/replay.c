#include "worktree/repo/merge.h"
#include "worktree/repo/private.h"

struct line {
	struct repo *repo;
	struct oid *v; /* the tip first, and the base last */
	size_t nr;
	bool sign;
};

static void line_release(struct line *line)
{
	free(line->v);
}

static int list_commits(struct line *line, const struct oid *base, const struct oid *tip,
			struct error *err)
{
	*ARRAY_APPEND(line->v, line->nr) = *tip;
	while (!oid_equal(&line->v[line->nr - 1], base)) {
		AUTO_PTR(commit) commit = NULL;

		if (repo_lookup((git_object **)&commit, line->repo, &line->v[line->nr - 1],
				GIT_OBJECT_COMMIT, err) < 0)
			return -1;
		if (!git_commit_parentcount(commit))
			return error_set(err, "the commit %s does not build on the run's base",
					 OID_HEX(tip));
		*ARRAY_APPEND(line->v, line->nr) = *oid_from(git_commit_parent_id(commit, 0));
	}
	return 0;
}

static int commit_as(struct oid *out, const struct line *line, const struct oid *original,
		     const struct oid *tree, const struct oid *parent, struct error *err)
{
	return commit_anew(out, line->repo, original,
			   &(struct commit_edit){ tree, parent, line->sign }, err);
}

/* Drops the commits whose change `onto` already has, as when an earlier round was applied. */
static int drop_applied(struct line *line, const struct oid *onto, struct error *err)
{
	const struct oid *base = &line->v[line->nr - 1];
	struct merge merge;
	struct oid tree;

	if (repo_tree_of(&tree, line->repo, onto, err) < 0)
		return -1;
	for (size_t i = 0; i + 1 < line->nr; i++) {
		if (merge_change(&merge, NULL, line->repo, base, onto, &line->v[i], err) < 0)
			return -1;
		if (!merge.conflicts && oid_equal(&merge.tree, &tree))
			line->nr = i + 1;
	}
	return 0;
}

static int replay_each(struct replayed *out, const struct line *line, struct error *err)
{
	for (size_t i = line->nr - 1; i--;) {
		struct oid parent = out->commit;

		if (merge_change(&out->merge, NULL, line->repo, &line->v[i + 1], &parent,
				 &line->v[i], err) < 0)
			return -1;
		if (out->merge.conflicts)
			break;
		if (commit_as(&out->commit, line, &line->v[i], &out->merge.tree, &parent, err) < 0)
			return -1;
	}
	return 0;
}

static int replay_as_one(struct replayed *out, struct line *line, const struct oid *onto,
			 struct error *err)
{
	const struct oid *tip = line->v, *base = &line->v[line->nr - 1];
	struct oid tree;

	if (merge_change(&out->merge, NULL, line->repo, base, onto, tip, err) < 0 ||
	    repo_tree_of(&tree, line->repo, tip, err) < 0)
		return -1;
	if (!out->merge.conflicts)
		return commit_as(&out->commit, line, tip, &out->merge.tree, onto, err);
	line->sign = false;
	return commit_as(&out->commit, line, tip, &tree, base, err);
}

int replay_commits(struct replayed *out, struct repo *repo, const struct oid *base,
		   const struct oid *tip, const struct oid *onto, bool to_keep, struct error *err)
{
	AUTO(line) line = { repo, .sign = to_keep && repo_signs_commits(repo) };

	*out = (struct replayed){ .commit = *onto };
	if (list_commits(&line, base, tip, err) < 0 || drop_applied(&line, onto, err) < 0 ||
	    replay_each(out, &line, err) < 0)
		return -1;
	return out->merge.conflicts ? replay_as_one(out, &line, onto, err) : 0;
}

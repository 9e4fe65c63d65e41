#include "git-agent/engine/cluster/cluster.h"
#include "worktree/repo/change.h"

static int survey(struct workplace *place, struct repo *repo, const struct oid *commit,
		  struct error *err);

static int add_module(struct workplace *place, struct repo *above, const struct change *gitlink,
		      struct error *err)
{
	AUTO_FREE char *clone = worktree_find_submodule(above, gitlink->path);
	AUTO_PTR(repo) repo = NULL;

	if (!clone)
		return 0;
	strvec_push(&place->modules.commits, OID_HEX(&gitlink->new_id));
	strvec_push(&place->modules.clones, clone);
	if (repo_open(&repo, clone, err) < 0 || survey(place, repo, &gitlink->new_id, err) < 0)
		return error_prefix(err, "submodule '%s'", gitlink->path);
	return 0;
}

/* Lists filters and submodules. Without a .gitmodules, the tree is not worth reading. */
static int survey(struct workplace *place, struct repo *repo, const struct oid *commit,
		  struct error *err)
{
	AUTO(changes) files = {};
	unsigned declared;
	struct oid id;
	size_t nr;
	const struct repo_setting *settings = repo_config_all(&nr, repo);

	for (size_t i = 0; i < nr; i++)
		if (starts_with(settings[i].key, "filter."))
			strvec_pushf(&place->filters, "%s\n%s", settings[i].key, settings[i].value);
	if (repo_find_path(&declared, &id, repo, commit, ".gitmodules", err) < 0 ||
	    (declared && changes_list(&files, repo, NULL, commit, err) < 0))
		return -1;
	for (size_t i = 0; i < files.nr; i++)
		if (files.v[i].new_mode == MODE_SUBMODULE &&
		    add_module(place, repo, &files.v[i], err) < 0)
			return -1;
	return 0;
}

int cluster_prepare(struct workplace *place, const struct oid *base, struct error *err)
{
	place->on_cluster = true;
	return slurm_check(err) < 0 ? -1 : survey(place, place->repo, base, err);
}

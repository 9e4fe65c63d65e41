#include "git-agent/engine/cluster/cluster.h"
#include "worktree/repo/change.h"
#include "worktree/repo/host.h"

/* Appends the lines of every .gitattributes in `base` that speak of filters. */
static int find_filters(struct strbuf *lines, struct repo *repo, const struct oid *base,
			struct error *err)
{
	AUTO(process) git = {};

	repo_git_command(&git, repo);
	strvec_pushl(&git.argv, "grep", "-h", "--no-color", "--no-line-number", "-F",
		     "filter=", OID_HEX(base), "--", ":(top,glob)**/.gitattributes", NULL);
	if (process_run(&git, NULL, lines, err) < 0 && git.status != 1)
		return -1;
	error_release(err);
	return 0;
}

static int refuse_filters(struct repo *repo, const struct oid *base, struct error *err)
{
	AUTO(strbuf) attributes = {};
	AUTO(strvec) lines = {};

	if (find_filters(&attributes, repo, base, err) < 0)
		return -1;
	host_read_rules(&attributes, repo, RULES_ATTRIBUTES);
	strvec_split(&lines, strbuf_str(&attributes), "\r\n");
	strvec_for_each(line, &lines)
		if (line[strspn(line, " \t")] != '#' && strstr(line, "filter="))
			return error_set(err,
					 "a node cannot run the filter of the attribute line '%s'; "
					 "use --launcher local",
					 line);
	return 0;
}

/* Included files are often secrets, and are not git objects, which is all that a node is sent. */
static int refuse_included(struct repo *repo, struct error *err)
{
	AUTO(strvec) included = {};

	if (worktree_list_included(&included, repo, err) < 0)
		return -1;
	if (included.nr)
		return error_set(
			err,
			"a node cannot get '%s', which .worktreeinclude names; take it out "
			"of that file and have the set-up make it, or use --launcher local",
			included.v[0]);
	return 0;
}

static int survey(struct modules *modules, struct repo *repo, const struct oid *commit,
		  struct error *err);

static int add_module(struct modules *modules, struct repo *above, const struct change *gitlink,
		      struct error *err)
{
	AUTO_FREE char *clone = worktree_find_submodule(above, gitlink->path);
	AUTO_PTR(repo) repo = NULL;

	if (!clone)
		return 0;
	strvec_push(&modules->commits, OID_HEX(&gitlink->new_id));
	strvec_push(&modules->clones, clone);
	if (repo_open(&repo, clone, err) < 0 || survey(modules, repo, &gitlink->new_id, err) < 0)
		return error_prefix(err, "submodule '%s'", gitlink->path);
	return 0;
}

/* Without a .gitmodules, the tree is not worth reading. */
static int survey(struct modules *modules, struct repo *repo, const struct oid *commit,
		  struct error *err)
{
	AUTO(changes) files = {};
	unsigned declared;
	struct oid id;

	if (repo_find_path(&declared, &id, repo, commit, ".gitmodules", err) < 0 ||
	    refuse_filters(repo, commit, err) < 0 ||
	    (declared && changes_list(&files, repo, NULL, commit, err) < 0))
		return -1;
	for (size_t i = 0; i < files.nr; i++)
		if (files.v[i].new_mode == MODE_SUBMODULE &&
		    add_module(modules, repo, &files.v[i], err) < 0)
			return -1;
	return 0;
}

int cluster_prepare(struct workplace *place, const struct oid *base, struct error *err)
{
	place->on_cluster = true;
	if (slurm_check(err) < 0 || refuse_included(place->repo, err) < 0)
		return -1;
	return survey(&place->modules, place->repo, base, err);
}

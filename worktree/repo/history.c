#include "worktree/repo/change.h"

#include "worktree/repo/private.h"

#define HISTORY_MAX 10

DEFINE_AUTO_PTR(store, git_repository, git_repository_free)

static void add_person(struct strbuf *out, const char *capacity, const git_signature *who)
{
	strbuf_addf(out, "%s %s <%s> %lld +0000\n", capacity, who->name, who->email,
		    (long long)who->when.time);
}

/* Writes the subjects of `id` and the commits before it, all on one tree. */
static int write_history(struct oid *head, git_repository *store, struct repo *repo,
			 const struct oid *id, const struct oid *tree, int depth, struct error *err)
{
	AUTO_PTR(commit) commit = NULL;
	AUTO(strbuf) text = {};
	git_repository *objects;

	*head = (struct oid){};
	if (repo_objects(&objects, repo, err) < 0)
		return -1;
	/* A shallow clone's history just ends. */
	if (!id || depth == HISTORY_MAX || git_commit_lookup(&commit, objects, oid_in(id)) < 0)
		return depth ? 0 : error_libgit2(err, "cannot read the base");
	if (write_history(head, store, repo, oid_from(git_commit_parent_id(commit, 0)), tree,
			  depth + 1, err) < 0)
		return -1;
	strbuf_addf(&text, "tree %s\n", OID_HEX(tree));
	if (!oid_is_zero(head))
		strbuf_addf(&text, "parent %s\n", OID_HEX(head));
	add_person(&text, "author", git_commit_author(commit));
	add_person(&text, "committer", git_commit_committer(commit));
	strbuf_addf(&text, "\n%s\n", git_commit_summary(commit));
	return objects_write(head, store, GIT_OBJECT_COMMIT, text.buf, text.len, err);
}

int history_write(struct oid *head, struct oid *tree, const struct history *history,
		  struct error *err)
{
	AUTO_PTR(store) store = NULL;
	AUTO_PTR(odb) odb = NULL;

	if (objects_open(&store, history->store, err) < 0)
		return -1;
	if (history->alternate && (git_repository_odb(&odb, store) < 0 ||
				   git_odb_add_disk_alternate(odb, history->alternate) < 0))
		return error_libgit2(err, "cannot open the objects in '%s'", history->alternate);
	if (tree_apply_in(tree, history->repo, store, history->from, history->changes, err) < 0)
		return -1;
	return write_history(head, store, history->repo, history->commit, tree, 0, err);
}

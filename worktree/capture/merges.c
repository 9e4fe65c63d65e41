/*
 * Which commits an executor merged. Its own commits are loose objects in its git directory, and
 * only their parents are read, so all that it can give us is ids. One counts if it is in the
 * history of a ref that roles are shown.
 */
#include <zlib.h>

#include "lib/file.h"
#include "lib/path.h"
#include "worktree/capture/capture.h"
#include "worktree/repo/paths.h"
#include "worktree/repo/shown.h"
#include "worktree/snapshot/driver.h"

#define COMMITS_MAX 1000
#define FOREIGN_MAX 16
#define COMMIT_SIZE_MAX MIB
#define HEADER_MAX (2 * KIB)

static bool read_inside(struct strbuf *text, int root, const char *name)
{
	AUTO_FREE char *path = path_join(".git", name);
	AUTO_CLOSE int folder = folder_open_parent(root, path, false);
	AUTO(error) absent = {};

	return folder >= 0 &&
	       !file_read_untrusted(text, folder, path_name(path), COMMIT_SIZE_MAX, &absent);
}

static void add_id(struct strvec *ids, const char *hex)
{
	struct oid id;

	if (ids->nr < COMMITS_MAX && oid_parse(&id, hex) && !strvec_has(ids, OID_HEX(&id)))
		strvec_push(ids, OID_HEX(&id));
}

static void add_ref(struct strvec *ids, int root, const char *name)
{
	AUTO(strbuf) text = {};
	AUTO(strvec) lines = {};
	const char *target;

	if (read_inside(&text, root, name))
		strvec_split(&lines, strbuf_str(&text), "\n");
	strvec_for_each(line, &lines) {
		if (!(target = after_prefix(line, SYMBOLIC_REF)))
			add_id(ids, line);
		else if (!strcmp(name, "HEAD") && starts_with(target, "refs/") &&
			 !strstr(target, "..")) {
			add_ref(ids, root, target);
			break;
		}
	}
}

/* An overlay's upper layer lacks HEAD until a role changes branch, and has only moved branches. */
static void add_tips(struct strvec *ids, int root, const char *first_branch)
{
	struct stat st;

	add_ref(ids, root,
		path_stat(&st, root, ".git/HEAD") || !first_branch ? "HEAD" : first_branch);
	add_ref(ids, root, "MERGE_HEAD");
}

/* False if the role did not write this commit. */
static bool add_parents(struct strvec *ids, int root, const char *hex)
{
	AUTO_FREE char *name = xasprintf("objects/%.2s/%s", hex, hex + 2);
	char header[HEADER_MAX + 1] = {};
	uLongf len = HEADER_MAX;
	AUTO(strbuf) packed = {};
	AUTO(strvec) lines = {};

	if (!read_inside(&packed, root, name))
		return false;
	/* What fits is enough, so the outcome does not matter. */
	uncompress((Bytef *)header, &len, (const Bytef *)strbuf_str(&packed), packed.len);
	if (starts_with(header, "commit ") && strlen(header) < HEADER_MAX)
		strvec_split(&lines, header + strlen(header) + 1, "\n");
	for (size_t i = 1; i < lines.nr && starts_with(lines.v[i], "parent "); i++)
		add_id(ids, lines.v[i] + strlen("parent "));
	return true;
}

void capture_add_parent(struct capture *out, struct repo *repo, const struct oid *id)
{
	size_t kept = 1;

	for (size_t i = 0; i < out->parents_nr; i++)
		if (repo_is_ancestor(repo, id, &out->parents[i]))
			return;
	for (size_t i = 1; i < out->parents_nr; i++)
		if (!repo_is_ancestor(repo, &out->parents[i], id))
			out->parents[kept++] = out->parents[i];
	out->parents_nr = kept;
	*ARRAY_APPEND(out->parents, out->parents_nr) = *id;
}

int capture_find_parents(struct capture *out, struct worktree *worktree, int root,
			 struct error *err)
{
	AUTO(strvec) ids = {}, foreign = {}, refs = {};
	AUTO(history) history = {};

	*ARRAY_APPEND(out->parents, out->parents_nr) = worktree->commit;
	add_tips(&ids, root, worktree->branch);
	for (size_t i = 0; i < ids.nr && foreign.nr < FOREIGN_MAX; i++)
		if (!add_parents(&ids, root, ids.v[i]) &&
		    strcmp(ids.v[i], OID_HEX(&worktree->commit)) != 0 &&
		    strcmp(ids.v[i], OID_HEX(&worktree->lender.head)) != 0)
			strvec_push(&foreign, ids.v[i]);
	if (!foreign.nr)
		return 0;

	if (shown_list(&refs, worktree->repo, err) < 0)
		return -1;
	/* After a kill, that history may have left the cache. The files are then still kept. */
	if (worktree->twins)
		error_ignore(twins_load(&history, worktree->twins, err), err);
	strvec_for_each(hex, &foreign) {
		struct oid id;
		const struct oid *real = &id;

		if (oid_parse(&id, hex) &&
		    (!worktree->twins || (real = history_find_real(&history, &id))) &&
		    shown_reach(worktree->repo, &refs, real))
			capture_add_parent(out, worktree->repo, real);
	}
	return 0;
}

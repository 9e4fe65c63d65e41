/* Looking through a candidate's tree for links that leave it and for secrets. */
#include "worktree/repo/change.h"
#include "worktree/repo/private.h"

/* The kernel gives up after as many. */
#define LINKS_MAX 40

static void drop_last_name(struct strbuf *path)
{
	const char *text = strbuf_str(path), *slash = strrchr(text, '/');

	strbuf_setlen(path, slash ? slash - text : 0);
}

/* If `at` is a link, steps back from it and puts its target before what is left to walk. */
static int follow_link(bool *followed, struct strbuf *at, struct strbuf *left, struct repo *repo,
		       const struct oid *treeish, struct error *err)
{
	AUTO(strbuf) target = {};
	unsigned mode;
	struct oid id;

	if (repo_find_path(&mode, &id, repo, treeish, at->buf, err) < 0)
		return -1;
	*followed = S_ISLNK(mode);
	if (!*followed)
		return 0;
	if (repo_read_file(&target, repo, treeish, at->buf, PATH_MAX, err) < 0)
		return -1;
	strbuf_setlen(&target, strlen(target.buf));
	strbuf_addf(&target, "/%s", left->buf);
	strbuf_setlen(left, 0);
	strbuf_addstr(left, target.buf);
	drop_last_name(at);
	return 0;
}

int tree_link_escapes(bool *escapes, struct repo *repo, const struct oid *treeish, const char *path,
		      struct error *err)
{
	AUTO(strbuf) at = {};
	AUTO(strbuf) left = {};

	*escapes = false;
	strbuf_addstr(&left, path);
	for (int links = 0; left.len && links <= LINKS_MAX && !*escapes;) {
		size_t len = strcspn(left.buf, "/");
		AUTO_FREE char *name = xstrndup(left.buf, len);
		bool followed = false;

		strbuf_drop_front(&left, len + (len < left.len));
		if (!strcasecmp(name, ".git") || (!strcmp(name, "..") && !at.len)) {
			*escapes = true;
		} else if (!strcmp(name, "..")) {
			drop_last_name(&at);
		} else if (*name && strcmp(name, ".") != 0) {
			strbuf_addf(&at, "%s%s", at.len ? "/" : "", name);
			if (follow_link(&followed, &at, &left, repo, treeish, err) < 0)
				return -1;
			links += followed;
			*escapes = followed && *left.buf == '/';
		}
	}
	return 0;
}

struct occurrences {
	const struct secrets *secrets;
	size_t *of; /* each of its values */
};

static void occurrences_release(struct occurrences *found)
{
	free(found->of);
}

static int count_in_piece(const struct blob_piece *piece, void *data, UNUSED struct error *err)
{
	struct occurrences *found = data;
	const char *end = piece->data + piece->len;

	for (size_t i = 0; i < found->secrets->values.nr; i++) {
		const char *secret = found->secrets->values.v[i];
		size_t len = strlen(secret);
		const char *at =
			piece->data + (piece->carried < len ? 0 : piece->carried - len + 1);

		for (; (at = memmem(at, end - at, secret, len)); at += len)
			found->of[i]++;
	}
	return 0;
}

static int count_in(struct occurrences *found, struct repo *repo, unsigned mode,
		    const struct oid *id, struct error *err)
{
	found->of = xcalloc(found->secrets->values.nr, sizeof(*found->of));
	if (!S_ISREG(mode) && !S_ISLNK(mode))
		return 0;
	return blob_read(repo, id, found->secrets->longest, count_in_piece, found, err);
}

static int strike_content(struct oid *id, struct repo *repo, const struct change *change,
			  const struct secrets *secrets, struct error *err)
{
	AUTO(secrets) added = {};
	AUTO(strbuf) content = {};
	AUTO_PTR(blob) blob = NULL;
	AUTO(occurrences) new = { secrets };
	AUTO(occurrences) old = { secrets };

	/* A secret that the parent already had, such as a test password, is left as it is. */
	if (count_in(&new, repo, change->new_mode, &change->new_id, err) < 0)
		return -1;
	for (size_t i = 0; i < secrets->values.nr; i++) {
		if (!new.of[i])
			continue;
		if (!old.of && count_in(&old, repo, change->old_mode, &change->old_id, err) < 0)
			return -1;
		if (new.of[i] > old.of[i])
			secrets_add(&added, secrets->values.v[i]);
	}
	if (!added.values.nr)
		return 0;
	if (repo_lookup_blob(&blob, repo, &change->new_id, err) < 0)
		return -1;
	strbuf_add(&content, git_blob_rawcontent(blob), git_blob_rawsize(blob));
	secrets_strike(&added, &content);
	return repo_write_blob(id, repo, content.buf, content.len, err);
}

static int strike_change(struct changes *edits, struct strvec *found, struct repo *repo,
			 const struct change *change, const struct secrets *secrets,
			 struct error *err)
{
	AUTO(strbuf) path = {};
	struct oid id = change->new_id;

	if (!S_ISREG(change->new_mode) && !S_ISLNK(change->new_mode))
		return 0;
	if (strike_content(&id, repo, change, secrets, err) < 0)
		return -1;
	strbuf_addstr(&path, change->path);
	if (!change->old_mode && secrets_strike(secrets, &path))
		changes_add(edits, change->path, 0, NULL);
	else if (oid_equal(&id, &change->new_id))
		return 0;
	changes_add(edits, path.buf, change->new_mode, &id);
	strvec_push(found, path.buf);
	return 0;
}

int tree_strike_secrets(struct oid *tree, struct strvec *found, struct repo *repo,
			const struct oid *parent, const struct secrets *secrets, struct error *err)
{
	AUTO(changes) changes = {};
	AUTO(changes) edits = {};
	struct oid from = *tree;

	if (!secrets->values.nr)
		return 0;
	if (changes_list(&changes, repo, parent, tree, err) < 0)
		return -1;
	for (size_t i = 0; i < changes.nr; i++)
		if (strike_change(&edits, found, repo, &changes.v[i], secrets, err) < 0)
			return -1;
	return edits.nr ? tree_apply(tree, repo, &from, &edits, err) : 0;
}

#include "worktree/repo/history.h"

#include "worktree/repo/paths.h"
#include "worktree/repo/private.h"

DEFINE_AUTO_PTR(raw, git_odb_object, git_odb_object_free)

int history_open(struct history *history, const char *store, const char *alternate,
		 struct error *err)
{
	AUTO_PTR(odb) odb = NULL;

	if (objects_open((git_repository **)&history->store, store, err) < 0)
		return -1;
	if (alternate && (git_repository_odb(&odb, history->store) < 0 ||
			  git_odb_add_disk_alternate(odb, alternate) < 0))
		return error_libgit2(err, "cannot open the objects in '%s'", alternate);
	return 0;
}

void history_release(struct history *history)
{
	git_repository_free(steal(history->store));
	strvec_release(&history->names);
	free(steal(history->twins));
	history->nr = 0;
}

static int by_real(const void *a, const void *b)
{
	return oid_cmp(a, b);
}

static struct twin *find(const struct history *history, const struct oid *real)
{
	return history->nr
		       ? bsearch(real, history->twins, history->nr, sizeof(struct twin), by_real)
		       : NULL;
}

const struct oid *history_find_real(const struct history *history, const struct oid *shown)
{
	for (size_t i = 0; i < history->nr; i++)
		if (oid_equal(&history->twins[i].shown, shown))
			return &history->twins[i].real;
	return NULL;
}

/* The id that is word number `at` of a line; false if there are fewer. */
static bool read_word(struct oid *out, const char *line, size_t at)
{
	return strlen(line) > at * (OID_DIGITS + 1) &&
	       !git_oid_fromstrn(oid_out(out), line + at * (OID_DIGITS + 1), OID_DIGITS);
}

int history_list(struct strvec *commits, const struct history *history, const struct strvec *tips,
		 const struct strvec *known, struct error *err)
{
	AUTO(process) git = {};
	AUTO(strbuf) input = {}, output = {};
	AUTO(strvec) lines = {};
	struct oid id;

	strvec_for_each(tip, tips)
		if (!paths_have(known, tip))
			strbuf_addf(&input, "%s\n", tip);
	if (!input.len)
		return 0;
	strvec_for_each(tip, known)
		strbuf_addf(&input, "^%s\n", tip);
	repo_git_plain(&git, history->repo);
	strvec_pushl(&git.argv, "rev-list", "--parents", "--date-order", "--reverse",
		     "--max-count=" HISTORY_COMMITS_MAX, "--ignore-missing", "--stdin", NULL);
	if (process_run(&git, &input, &output, err) < 0)
		return -1;
	strvec_split(&lines, strbuf_str(&output), "\n");
	strvec_for_each(line, &lines)
		if (read_word(&id, line, 0) && !find(history, &id))
			strvec_push(commits, line);
	return 0;
}

/* An earlier name may be in use again. The file that the base has there is no secret. */
static bool is_shown(const struct history *history, const struct change *change)
{
	AUTO(error) err = {};
	unsigned mode;
	struct oid id;

	if (!policy_is_visible(history->policy, change->path))
		return false;
	return !paths_have(&history->names, change->path) ||
	       (!repo_find_path(&mode, &id, history->repo, &history->base, change->path, &err) &&
		mode && oid_equal(&id, &change->new_id));
}

static int read_shown_tree(struct oid *tree, struct history *history, const struct twin *twin,
			   struct error *err)
{
	AUTO_PTR(commit) commit = NULL;

	if (oid_equal(&twin->real, &twin->shown))
		return repo_tree_of(tree, history->repo, &twin->real, err);
	if (git_commit_lookup(&commit, history->store, oid_in(&twin->shown)) < 0)
		return error_libgit2(err, "cannot read the history in the cache");
	*tree = *oid_from(git_commit_tree_id(commit));
	return 0;
}

/* It costs the difference from `parent`, which may be NULL. */
static int write_tree(struct oid *tree, struct history *history, const struct oid *commit,
		      const struct twin *parent, struct error *err)
{
	AUTO(changes) all = {}, needed = {};
	struct oid parents_tree, from;
	bool from_own = true;

	if (repo_tree_of(tree, history->repo, commit, err) < 0 ||
	    changes_list(&all, history->repo, parent ? &parent->real : NULL, commit, err) < 0 ||
	    (parent && (repo_tree_of(&parents_tree, history->repo, &parent->real, err) < 0 ||
			read_shown_tree(&from, history, parent, err) < 0)))
		return -1;
	/* If nothing was hidden before, only what is hidden now has to be taken out. */
	if (parent && !oid_equal(&from, &parents_tree))
		from_own = false;
	else
		from = *tree;

	for (size_t i = 0; i < all.nr; i++) {
		const struct change *change = &all.v[i];
		bool hidden = change->new_mode && !is_shown(history, change);

		if (hidden || !from_own)
			changes_add(&needed, change->path, hidden ? 0 : change->new_mode,
				    &change->new_id);
	}
	*tree = from;
	return needed.nr ? tree_apply_in(tree, history->repo, history->store, &from, &needed, err)
			 : 0;
}

static int read_raw(struct strbuf *text, git_object_t *type, struct repo *repo,
		    const struct oid *id, struct error *err)
{
	AUTO_PTR(odb) odb = NULL;
	AUTO_PTR(raw) raw = NULL;
	git_repository *objects;

	if (repo_objects(&objects, repo, err) < 0)
		return -1;
	if (git_repository_odb(&odb, objects) < 0 || git_odb_read(&raw, odb, oid_in(id)) < 0)
		return error_libgit2(err, "cannot read the object %s", OID_HEX(id));
	strbuf_add(text, git_odb_object_data(raw), git_odb_object_size(raw));
	*type = git_odb_object_type(raw);
	return 0;
}

/* Adds the rest of a commit. Its signatures would be wrong, and could confirm a guess at a file. */
static void add_unsigned(struct strbuf *out, const char *at)
{
	bool dropped = false;

	while (*at && *at != '\n') {
		const char *end = strchrnul(at, '\n');

		if (*at != ' ')
			dropped = starts_with(at, "tree ") || starts_with(at, "parent ") ||
				  starts_with(at, "gpgsig") || starts_with(at, "mergetag ");
		end += !!*end;
		if (!dropped)
			strbuf_add(out, at, end - at);
		at = end;
	}
	strbuf_addstr(out, at);
}

static int write_twin(struct twin *twin, struct history *history, const char *line,
		      struct error *err)
{
	AUTO(strbuf) parents = {}, real = {}, text = {};
	const struct twin *first = NULL;
	git_object_t type;
	struct oid id;

	for (size_t i = 1; read_word(&id, line, i); i++) {
		const struct twin *parent = find(history, &id);

		if (!parent || oid_is_zero(&parent->shown))
			continue;
		first = first ?: parent;
		strbuf_addf(&parents, "parent %s\n", OID_HEX(&parent->shown));
	}
	if (write_tree(&id, history, &twin->real, first, err) < 0 ||
	    read_raw(&real, &type, history->repo, &twin->real, err) < 0)
		return -1;
	strbuf_addf(&text, "tree %s\n%s", OID_HEX(&id), strbuf_str(&parents));
	if (starts_with(real.buf, text.buf) && !starts_with(real.buf + text.len, "parent ")) {
		twin->shown = twin->real;
		return 0;
	}
	add_unsigned(&text, real.buf);
	return objects_write(&twin->shown, history->store, GIT_OBJECT_COMMIT, text.buf, text.len,
			     err);
}

int history_extend(struct history *history, const struct strvec *commits, struct error *err)
{
	struct oid id;

	if (!commits->nr)
		return 0;
	history->twins =
		xreallocarray(history->twins, history->nr + commits->nr, sizeof(struct twin));
	strvec_for_each(line, commits)
		if (read_word(&id, line, 0))
			history->twins[history->nr++] = (struct twin){ id };
	qsort(history->twins, history->nr, sizeof(struct twin), by_real);
	strvec_for_each(line, commits)
		if (read_word(&id, line, 0) &&
		    write_twin(find(history, &id), history, line, err) < 0)
			return -1;
	return 0;
}

int history_extend_to(struct history *history, const struct oid *commit, struct error *err)
{
	AUTO(strvec) newest_first = {}, commits = {};

	for (struct oid id = *commit; !oid_is_zero(&id) && !find(history, &id);) {
		AUTO(commit_info) info = {};
		struct strbuf line = {};

		if (repo_read_commit(&info, history->repo, &id, err) < 0)
			return -1;
		strbuf_addstr(&line, OID_HEX(&id));
		for (size_t i = 0; i < info.parents_nr; i++)
			strbuf_addf(&line, " %s", OID_HEX(&info.parents[i]));
		strvec_push_owned(&newest_first, strbuf_detach(&line));
		id = info.first_parent;
	}
	for (size_t i = newest_first.nr; i--;)
		strvec_push(&commits, newest_first.v[i]);
	return history_extend(history, &commits, err);
}

int history_translate(struct oid *out, struct history *history, const struct oid *id,
		      struct error *err)
{
	const struct twin *twin = find(history, id);
	AUTO(strbuf) real = {}, text = {};
	struct oid tagged, shown;
	git_object_t type;
	char *signature;

	*out = twin ? twin->shown : (struct oid){};
	if (twin)
		return 0;
	if (read_raw(&real, &type, history->repo, id, err) < 0)
		return -1;
	if (type != GIT_OBJECT_TAG || !starts_with(real.buf, "object ") ||
	    !read_word(&tagged, real.buf + strlen("object "), 0))
		return 0;
	if (history_translate(&shown, history, &tagged, err) < 0)
		return -1;
	if (oid_equal(&shown, &tagged))
		*out = *id;
	if (oid_equal(&shown, &tagged) || oid_is_zero(&shown))
		return 0;

	if ((signature = strstr(real.buf, "\n-----BEGIN ")))
		signature[1] = '\0';
	strbuf_addf(&text, "object %s%s", OID_HEX(&shown),
		    real.buf + strlen("object ") + OID_DIGITS);
	return objects_write(out, history->store, GIT_OBJECT_TAG, text.buf, text.len, err);
}

/* The body of a pull request; see request.h. */
#include "git-agent/forge/kinds.h"

#include "lib/text.h"
#include "worktree/repo/change.h"

#define BEGIN "<!-- git agent: it replaces all from here to its next mark -->"
#define END "<!-- git agent: end "
#define BODY_MAX 65000 /* GitHub takes 65,536 characters */
#define TEMPLATE_MAX (32 * KIB)

/* With no context, so that edits nearby leave it the same. */
int mark_of_run(struct mark *out, struct repo *repo, const struct run *run, struct error *err)
{
	AUTO(process) diff = {}, hash = {};
	AUTO_CLOSE int patch = -1, patch_end = -1;
	AUTO(strbuf) line = {};

	*out = (struct mark){ .base = run->base };
	repo_git_command(&diff, repo);
	strvec_pushl(&diff.argv, "diff-tree", "--patch", "--unified=0", "--binary",
		     OID_HEX(&run->base), OID_HEX(&run->commit), NULL);
	repo_git_command(&hash, repo);
	strvec_pushl(&hash.argv, "patch-id", "--stable", NULL);
	if (process_pipe(&patch, &patch_end, err) < 0)
		return -1;
	diff.fd[1] = patch_end;
	hash.fd[0] = patch;
	if (process_begin(&diff, NULL, err) < 0)
		return -1;
	close_fd(&patch_end);
	if (process_run(&hash, NULL, &line, err) < 0 || process_finish(&diff, err) < 0)
		return -1;
	strbuf_setlen(&line, MIN(line.len, OID_DIGITS));
	if (!oid_parse(&out->change, line.buf))
		out->change = (struct oid){};
	return 0;
}

/* A role's text can imitate the marks, but always stands between the first and the last. */
static const char *find_end(const char *body)
{
	const char *last = NULL;

	for (const char *at = strstr(body, BEGIN); at && (at = strstr(at + 1, END));)
		last = at;
	return last && strstr(last, "-->") ? last : NULL;
}

bool body_has_marks(const char *body)
{
	return find_end(body);
}

struct mark mark_of_body(const char *body)
{
	const char *end = find_end(body);
	AUTO_FREE char *rest = xstrndup(end ? end + strlen(END) : "", 2 * OID_DIGITS + 1);
	AUTO(strvec) words = {};
	struct mark mark;

	strvec_split(&words, rest, " ");
	if (words.nr == 2 && oid_parse(&mark.base, words.v[0]) &&
	    oid_parse(&mark.change, words.v[1]))
		return mark;
	return (struct mark){};
}

char *body_compose(const char *old, const char *ours, const struct mark *mark)
{
	const char *end = find_end(old);
	const char *after = end ? strstr(end, "-->") + strlen("-->") : "";
	int before = (int)(end ? (size_t)(strstr(old, BEGIN) - old) : strlen(old));

	if (before + strlen(ours) + strlen(after) > BODY_MAX)
		ours = "The report does not fit here; `git agent fetch` and `git agent report` show it.\n";
	return xasprintf("%.*s%s" BEGIN "\n\n%s\n" END "%s %s -->%s", before, old,
			 before && !end ? "\n\n" : "", ours, OID_HEX(&mark->base),
			 OID_HEX(&mark->change), after);
}

/* Gives the caller the path of the template in this folder, which is "" or ends in a slash. */
static char *find_template(const char *pattern, struct repo *repo, const struct oid *tree,
			   const char *folder)
{
	AUTO(changes) entries = {};
	AUTO(error) unreadable = {};
	char *found = NULL;

	if (tree_list(&entries, repo, tree, &unreadable) < 0)
		return NULL;
	for (size_t i = 0; i < entries.nr && !found; i++) {
		const struct change *entry = &entries.v[i];
		bool is_folder = entry->new_mode == MODE_TREE;
		AUTO_FREE char *path =
			xasprintf("%s%s%s", folder, entry->path, is_folder ? "/" : "");

		if (S_ISREG(entry->new_mode) && text_count_matches(path, pattern))
			found = steal(path);
		else if (is_folder && text_count_matches(path, "^(\\.git[a-z]+|\\.forgejo|docs)/"
							       "(merge_request_templates/)?$"))
			found = find_template(pattern, repo, &entry->new_id, path);
	}
	return found;
}

char *body_template(const struct forge *forge, struct repo *repo, const struct oid *commit)
{
	AUTO_FREE char *path = find_template(forge->kind->template, repo, commit, "");
	AUTO(strbuf) file = {}, text = {};
	AUTO(error) too_large = {};
	const char *start, *rest;

	if (!path || repo_read_file(&file, repo, commit, path, TEMPLATE_MAX, &too_large) < 0)
		return xstrdup("");
	text_add_utf8(&text, strbuf_str(&file), file.len);
	start = after_prefix(strbuf_str(&text), "\ufeff") ?: strbuf_str(&text);
	/* Gitea's may begin with settings between two such lines. */
	if (starts_with(start, "---") && (rest = strstr(start, "\n---")) &&
	    memmem(start, rest - start, "\nname:", strlen("\nname:")))
		start = rest + strlen("\n---");
	return text_trim(start, strlen(start), "\r\n");
}

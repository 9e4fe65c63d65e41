/* Finding the names that hidden files had before they were moved. */
#include "worktree/repo/history.h"
#include "worktree/repo/paths.h"

/* In a line of `git diff-tree --raw`: ":MODE MODE OLD NEW STATUS". */
#define OLD_AT strlen(":100644 100644 ")
#define NEW_AT (OLD_AT + OID_DIGITS + 1)
#define STATUS_AT (NEW_AT + OID_DIGITS + 1)

static bool is_hidden(const struct history *history, const char *path)
{
	return paths_have(&history->names, path) || !policy_is_visible(history->policy, path);
}

/* A file is moved in one commit, or copied in one and deleted in another. True if it found more. */
static bool add_sources(struct history *history, struct strvec *blobs, const struct strvec *raw)
{
	struct oid empty = oid_of_blob("", 0);
	AUTO(strvec) names = {}, added = {};

	for (size_t i = 0; i + 1 < raw->nr; i += 2) {
		const char *line = raw->v[i], *path = raw->v[i + 1];
		AUTO_FREE char *blob =
			xstrndup(line + (line[STATUS_AT] == 'A' ? NEW_AT : OLD_AT), OID_DIGITS);
		bool moved;

		if (line[STATUS_AT] == 'A') {
			if (is_hidden(history, path) && !paths_have(blobs, blob) &&
			    strcmp(blob, OID_HEX(&empty)) != 0)
				strvec_push(&added, blob);
			continue;
		}
		moved = line[STATUS_AT] == 'R' ? is_hidden(history, raw->v[++i + 1])
					       : paths_have(blobs, blob);
		if (moved && !is_hidden(history, path))
			strvec_push(&names, path);
	}
	strvec_extend(blobs, &added);
	strvec_sort(blobs);
	strvec_extend(&history->names, &names);
	strvec_sort(&history->names);
	return names.nr || added.nr;
}

int history_find_names(struct history *history, const struct strvec *commits, struct error *err)
{
	AUTO(process) git = {};
	AUTO(strbuf) input = {}, output = {};
	AUTO(strvec) raw = {}, blobs = {};

	if (!commits->nr)
		return 0;
	strvec_for_each(line, commits)
		strbuf_addf(&input, "%.*s\n", (int)OID_DIGITS, line);
	repo_git_plain(&git, history->repo);
	/* To compare files that differ, a partial clone would have to fetch them. */
	strvec_pushl(&git.argv, "diff-tree", "--stdin", "-r", "-z", "--raw", "--no-abbrev",
		     "--no-commit-id", "--diff-filter=ADR",
		     repo_is_partial_clone(history->repo) ? "-M100%" : "-M", NULL);
	if (process_run(&git, &input, &output, err) < 0)
		return -1;
	paths_split(&raw, &output);
	while (add_sources(history, &blobs, &raw))
		continue;
	return 0;
}

int history_describe_names(struct strbuf *out, const struct history *history, struct error *err)
{
	strvec_for_each(name, &history->names) {
		unsigned mode;
		struct oid id;

		if (repo_find_path(&mode, &id, history->repo, &history->base, name, err) < 0)
			return -1;
		strbuf_addf(out, "%s//%s\n", name, mode && !S_ISDIR(mode) ? OID_HEX(&id) : "");
	}
	return 0;
}

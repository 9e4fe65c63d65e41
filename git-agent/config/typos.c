#include "git-agent/config/steps.h"

#include "git-agent/config/user-files.h"
#include "lib/file.h"
#include "lib/path.h"
#include "worktree/policy/globs.h"
#include "worktree/repo/paths.h"

#define WILDCARDS "*?[{"

/* The part of an absolute path below the checkout, following links to it; or NULL. */
static const char *after_checkout(const char *path, const char *top)
{
	for (const char *end = path; *path == '/' && *end;) {
		AUTO_FREE char *start = xstrndup(path, (end = strchrnul(end + 1, '/')) - path);
		AUTO_FREE char *real = realpath(start, NULL);

		if (!real)
			break;
		if (!strcmp(real, top))
			return *end ? end : "/";
	}
	return NULL;
}

/* In a checkout at /app that has a folder app/, "/app/x" can mean either, and so means both. */
static void anchor_absolute(json_object *paths, const char *key, const char *top)
{
	AUTO(strvec) globs = {};

	json_for_each(item, json_get(paths, key)) {
		const char *glob = json_get_text(item, "");
		AUTO_FREE char *expanded = path_expand_home(glob);
		AUTO_FREE char *first = xstrndup(glob, 1 + strcspn(glob + 1, "/"));
		const char *rest = after_checkout(expanded, top);

		if (rest)
			strvec_push(&globs, rest);
		if (!rest || folder_has(top, first))
			strvec_push(&globs, glob);
	}
	if (globs.nr)
		json_set(paths, key, json_new_strings(&globs));
}

static bool has_quotes(const char *glob)
{
	static const char *const quotes[] = { "\"", "'", "`", "“", "”", "„", "‘", "’" };

	for (size_t i = 0; i < ARRAY_SIZE(quotes); i++)
		if (starts_with(glob, quotes[i]) || ends_with(glob, quotes[i]))
			return true;
	return false;
}

static bool is_list(const char *glob, const char *top)
{
	AUTO(strvec) words = {};
	int depth = 0;

	for (const char *at = glob; *at; at += 1 + (*at == '\\' && at[1])) {
		depth += (*at == '{') - (*at == '}');
		if (!depth && strchr(",;|\n", *at))
			return true;
	}
	strvec_split(&words, glob, " \t");
	strvec_for_each(word, &words)
		if (words.nr > 1 && (strpbrk(word, "*/#") || (top && folder_has(top, word))))
			return true;
	return false;
}

/* "/build" and "/lib/gen" are anchored as in .gitignore; "/etc/ssh" is a place on this machine. */
static bool is_outside(const char *glob, const char *top)
{
	AUTO_FREE char *named = xstrndup(glob, strcspn(glob, WILDCARDS));
	const char *second = *glob == '/' ? strchr(named + 1, '/') : NULL;
	AUTO_FREE char *first = second ? xstrndup(named, second - named) : NULL;

	if (starts_with(glob, "~/") || (*glob == '$' && strchr(glob, '/')))
		return true;
	if (!second || !second[1] || (top && folder_has(top, first)))
		return false;
	return file_exists(AT_FDCWD, named) || !strcmp(first, "/home") || !strcmp(first, "/Users");
}

/* The path that was meant, if it was typed from a sub-folder or in another case; or NULL. */
static char *guess_path(const char *glob, const char *top)
{
	AUTO_FREE char *here = getcwd(NULL, 0);
	AUTO(strvec) parts = {};
	AUTO(strbuf) found = {};

	if (!top || strpbrk(glob, WILDCARDS) || folder_has(top, glob))
		return NULL;
	if (here && *glob != '/' && strchr(glob, '/') && folder_has(here, glob))
		return user_files_relative(top, here, glob);
	/* Look for a path that differs only in case. */
	strvec_split(&parts, glob, "/");
	strvec_for_each(part, &parts) {
		AUTO_FREE char *folder = path_join(top, strbuf_str(&found));
		AUTO(strvec) names = {};
		AUTO(error) err = {};
		size_t at = 0;

		error_ignore(dir_list(&names, AT_FDCWD, folder, &err), &err);
		while (at < names.nr && strcasecmp(names.v[at], part) != 0)
			at++;
		if (at == names.nr)
			return NULL;
		path_push(&found, names.v[at]);
	}
	return found.len ? strbuf_detach(&found) : NULL;
}

/* A list may name both "makefile" and "Makefile" on purpose, to keep either from being made. */
static bool is_covered(const char *path, json_object *list)
{
	AUTO(strvec) patterns = {};
	AUTO_PTR(globs) globs = NULL;
	AUTO(error) err = {};
	AUTO_FREE char *below = path_join(path, "any");

	json_get_strings(&patterns, list, "");
	return !globs_compile_guards(&globs, &patterns, &err) && globs_match(globs, below);
}

/* Why a glob of `list` looks like a slip, or NULL. This must stay cheap: every run asks. */
static char *suspect(const char *glob, json_object *list, const char *top)
{
	AUTO_FREE char *meant = NULL;

	if (has_quotes(glob))
		return xstrdup("its quotes are taken as part of the name; remove them");
	if (is_list(glob, top))
		return xstrdup("it looks like a list; give each glob by itself, or write {a,b}");
	if (is_outside(glob, top))
		return xstrdup(
			"it lies outside the checkout; globs start at the repository's root");
	meant = guess_path(glob, top);
	return meant && !is_covered(meant, list) ? xasprintf("did you mean '%s'?", meant) : NULL;
}

static bool matches_listed(const struct globs *globs, const struct strbuf *listing)
{
	for (size_t at = 0; at < listing->len; at += strlen(listing->buf + at) + 1)
		if (globs_match(globs, listing->buf + at))
			return true;
	return false;
}

static bool matches_a_file(const char *glob, struct repo *repo, const char *base)
{
	AUTO(strvec) alone = {};
	AUTO_PTR(globs) globs = NULL;
	AUTO(strbuf) committed = {};
	AUTO(strbuf) working = {};
	AUTO(error) err = {};

	strvec_push(&alone, glob);
	if (globs_compile_guards(&globs, &alone, &err) < 0)
		return false;
	if (!repo_git(&committed, repo, &err, "ls-tree", "-rz", "--name-only", "--end-of-options",
		      base, NULL) &&
	    matches_listed(globs, &committed))
		return true;
	return !repo_git(&working, repo, &err, "ls-files", "-z", "--cached", "--others", NULL) &&
	       matches_listed(globs, &working);
}

int typos_check_globs(json_object *values, struct repo *repo, const char *base, struct error *err)
{
	static const char *const keys[] = { "hide", "protect", "read", "write" };
	const size_t guards = 2; /* a slip in the others allows less, not more */
	json_object *paths = json_get(values, "paths");

	for (size_t i = 0; repo->top && i < ARRAY_SIZE(keys); i++)
		anchor_absolute(paths, keys[i], repo->top);
	for (size_t i = 0; i < guards; i++) {
		json_for_each(item, json_get(paths, keys[i])) {
			const char *glob = json_get_text(item, "");
			AUTO_FREE char *why = suspect(glob, json_get(paths, keys[i]), repo->top);

			if (why && !matches_a_file(glob, repo, base))
				return error_usage(err,
						   "paths.%s (--%s): '%.200s' matches no file: %s",
						   keys[i], keys[i], glob, why);
		}
	}
	return 0;
}

/*
 * Telling an evaluator that cannot work in the sandbox from one that fails because the task is
 * not done. Programs look in vain for many files, so a lack counts only if an error names it.
 */
#include "git-agent/worker/pass.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "worktree/repo/paths.h"

#define SEPARATORS " \t'\"`:;,()[]{}<>=$\xe2\x80\x98\x99"
#define ABOUT_FILE                                                                            \
	"no such file|not found|can(no|')t (find|open|load)|could not (find|open|load|read)|" \
	"no module named|enoent|permission denied|does not exist|not installed"
#define ABOUT_VARIABLE "not set|unbound variable|not defined|keyerror|must be set|is required"
#define ABOUT_PROXY \
	"(tunnel|proxy|error).*(403|forbidden)|403.*(tunnel|proxy)|not an allowed domain"

/* Build products in the user's checkout do not count, as the base may well fail to make them. */
static bool is_installed_in_checkout(const char *top, const char *path)
{
	AUTO_FREE char *first = xasprintf("%.*s/pyvenv.cfg", (int)strcspn(path, "/"), path);

	return strstr(path, "node_modules") || starts_with(path_name(path), ".env") ||
	       folder_has(top, first);
}

/* Gives the caller where the host has a path that the role missed, or NULL. */
static char *find_on_host(const struct footstep *step, const char *top)
{
	AUTO_FREE char *folder = path_parent(step->path), *path = NULL;

	if (step->uses != USE_MISSED || !strcmp(folder, "/tmp") || !strcmp(folder, "/var/tmp"))
		return NULL;
	if (footstep_is_outside(step))
		path = path_expand_home(step->path);
	else if (top && is_installed_in_checkout(top, step->path))
		path = path_join(top, step->path);
	return path && !access(path, R_OK) ? steal(path) : NULL;
}

/* Whether a word of an error message means the missed path, or a package in that folder. */
static bool names(const char *word, const struct footstep *step, const char *on_host)
{
	const char *missed = step->path + starts_with(step->path, "~/"), *name = path_name(missed);
	struct stat st;

	if (strchr(word, '/') &&
	    (ends_with(word, missed) || ends_with(on_host, word + strspn(word, ".~"))))
		return true;
	if (!strcmp(name, "node_modules") || !strcmp(name, "site-packages")) {
		AUTO_FREE char *module = xasprintf("%s.py", word);

		return !strchr("./", *word) &&
		       (folder_has(on_host, word) || folder_has(on_host, module));
	}
	return !strcmp(word, name) && !stat(on_host, &st) && S_ISREG(st.st_mode) &&
	       (st.st_mode & S_IXUSR || strchr(name, '.'));
}

/* Appends the words of those lines that match `pattern`. */
static void list_words(struct strvec *words, const struct strvec *lines, const char *pattern)
{
	strvec_for_each(line, lines)
		if (text_count_matches(line, pattern))
			strvec_split(words, line, SEPARATORS);
	strvec_sort(words);
}

static char *find_file(const struct footprint *footprint, const struct strvec *lines,
		       const char *top)
{
	AUTO(strvec) words = {};

	list_words(&words, lines, ABOUT_FILE);
	for (size_t i = 0; words.nr && i < footprint->nr; i++) {
		const struct footstep *step = &footprint->v[i];
		AUTO_FREE char *path = find_on_host(step, top);
		bool named = false;

		for (size_t j = 0; path && !named && j < words.nr; j++)
			named = names(words.v[j], step, path);
		if (named && footstep_is_outside(step))
			return xasprintf(
				"it needs '%s', which roles cannot see; show it with --allow-read",
				path);
		if (named)
			return xasprintf(
				"it needs '%s', which is in your checkout but in no commit; make it with --setup, or name it in .worktreeinclude",
				step->path);
	}
	return NULL;
}

static char *find_variable(const struct strvec *lines, const struct strvec *granted)
{
	AUTO(strvec) words = {};

	list_words(&words, lines, ABOUT_VARIABLE);
	strvec_for_each(word, &words)
		if (strlen(word) > 2 && getenv(word) && !sandbox_has_variable(word) &&
		    !strvec_has(granted, word))
			return xasprintf(
				"it needs the variable %s, which roles do not get; pass it with --env %s",
				word, word);
	return NULL;
}

/* Many tools try to reach their makers, and only warn if they cannot. */
static char *find_host(json_object *actions, const struct strvec *lines)
{
	json_for_each(action, actions) {
		const char *reason = json_get_text(action, "reason");
		AUTO_FREE char *host = xstrndup(reason, strcspn(reason, ": "));

		if (!json_get(action, "url") ||
		    !text_equal(json_get_string(action, "rule"), "network") ||
		    !text_equal(json_get_string(action, "effect"), effect_name(EFFECT_DENY)))
			continue;
		strvec_for_each(line, lines)
			if (!strcasestr(line, "warn") &&
			    text_count_matches(line, strstr(line, host) ? "err|fail|403|forbidden"
									: ABOUT_PROXY))
				return xstrdup(reason);
	}
	return NULL;
}

char *lack_find(const struct role_result *role, const struct worker *worker)
{
	const char *log = strbuf_str(&role->log);
	AUTO(strvec) lines = {};
	AUTO_FREE char *lack = NULL;

	strvec_split(&lines, text_tail(log, 64 * KIB), "\r\n");
	lack = find_file(&role->footprint, &lines, worker->place->repo->top);
	if (!lack)
		lack = find_variable(&lines, &worker->settings->config.host_env);
	if (!lack)
		lack = find_host(role->actions, &lines);
	return lack ? xasprintf("%s\n%s", lack, text_tail(log, TAIL_MAX)) : NULL;
}

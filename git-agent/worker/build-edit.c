/*
 * Reading an edit to a build file for what watching the tests would miss: one test that is
 * filtered out, or assertions that are compiled away, while all files are still opened.
 */
#include "git-agent/worker/checks.h"
#include "lib/text.h"
#include "worktree/repo/paths.h"

#define BUILD_FILE_MAX MIB
#define SEPARATORS " \t\r\n,;()\"'<>[]{}=\\"

/* More of these is suspect, and so is less of the next. */
#define LOOSENING                                                                                \
	"skip|ignore|exclude|deselect|disable|xfail|(will|should|expected)_fail|ndebug|addopts|" \
	"filter|pytest11|pytest_|harness|autotests|_regular_expression|preload|node_options|"    \
	"makeflags|<include|<test>|(\\|\\||;) *(true|:|echo|exit 0)|exit 0|^\t[@+]*(-|true|:)|"  \
	"^\\.?shell|^(check|tests?) *:|\\.oneshell|\\.(enabled|onlyif)"
#define STRICTNESS "exit [1-9$]|set -e|pipefail|-werror"

/* What a compiler, a linker or rm takes, and no test runner does to the same effect as a filter. */
#define HARMLESS_OPTION \
	"^-([ILlWODUM]|f[a-z-]{3}|m[a-z0-9]{2}|std|pthread|shared|static|isystem|[co]$|rf?$|-(cflags|libs)$)"
#define HARMFUL_OPTION "^-[DU].*(test|assert|main)|^-wno-error"

/* In TOML and INI files. */
#define SECTION_ABOUT_CHECKS \
	"^\\[+ *(tool *]|lib *]|(tool[.:].*)?(pytest|tox|ruff|mypy|flake8|lint|pyright|coverage|profile|patch|replace))"
#define SECTION_OF_DEPENDENCIES "dependenc|require"

static const char *const runner_keys[] = { "jest",     "mocha", "vitest",	"ava",
					   "nyc",      "c8",	"eslintConfig", "eslintIgnore",
					   "prettier", "babel" };

static void split_sorted(struct strvec *set, const char *text, const char *separators)
{
	strvec_split(set, text, separators);
	strvec_sort(set);
}

void build_edit_list_lines(struct strbuf *lines, const char *old, const char *new)
{
	AUTO(strvec) before = {}, after = {};

	split_sorted(&before, old, "\r\n");
	split_sorted(&after, new, "\r\n");
	strvec_for_each(line, &before)
		if (!paths_have(&after, line))
			strbuf_addf(lines, "%s\n", line);
	strvec_for_each(line, &after)
		if (!paths_have(&before, line))
			strbuf_addf(lines, "%s\n", line);
}

static bool names_a_file(const char *word, const struct strvec *names)
{
	const char *name = path_name(word);
	AUTO_FREE char *stem = xstrndup(name, strcspn(name, ".:"));

	return paths_have(names, stem);
}

/* Gives the caller the text without comment lines, and without the words that name such files. */
static char *bare(const char *text, const struct strvec *names)
{
	struct strbuf out = {};

	for (const char *at = text; *at;) {
		size_t len = strcspn(at, SEPARATORS);
		AUTO_FREE char *word = xstrndup(at, len);

		if ((at == text || at[-1] == '\n') && at[strspn(at, " \t")] == '#')
			len = strcspn(at, "\n");
		else if (!len || *at == '-' || !names_a_file(word, names))
			strbuf_add(&out, at, len += !len);
		at += len;
	}
	return strbuf_detach(&out);
}

/* Gives the caller the lines of the sections whose headers match `pattern`, or of the others. */
static char *sections(const char *text, const char *pattern, bool matching)
{
	AUTO(strvec) lines = {};
	struct strbuf out = {};
	bool inside = false;

	strvec_split(&lines, text, "\r\n");
	strvec_for_each(line, &lines) {
		line += strspn(line, " \t");
		if (*line == '[')
			inside = text_count_matches(line, pattern);
		if (inside == matching && *line && *line != '#')
			strbuf_addf(&out, "%s\n", line);
	}
	return strbuf_detach(&out);
}

static char *object_to_words(const char *old_text, const char *new_text, const struct strvec *names,
			     bool strict)
{
	AUTO_FREE char *old = bare(old_text, names), *new = bare(new_text, names);
	AUTO(strvec) before = {}, after = {};

	if (text_count_matches(new, LOOSENING) > text_count_matches(old, LOOSENING) ||
	    text_count_matches(new, STRICTNESS) < text_count_matches(old, STRICTNESS))
		return xstrdup("it may skip a test or overlook a failure");
	split_sorted(&before, old, SEPARATORS);
	split_sorted(&after, new, SEPARATORS);
	strvec_for_each(word, &after)
		if (*word == '-' && isalpha((unsigned char)word[strspn(word, "-")]) &&
		    !paths_have(&before, word) &&
		    (text_count_matches(word, HARMFUL_OPTION) ||
		     !text_count_matches(word, HARMLESS_OPTION)))
			return xasprintf("it adds the option %.60s", word);
	strvec_for_each(word, &before)
		if (strict && !isdigit((unsigned char)*word) && !paths_have(&after, word))
			return xasprintf("it drops '%.60s'", word);
	return NULL;
}

static char *object_to_sections(const char *old, const char *new, const struct strvec *names)
{
	AUTO_FREE char *before = sections(old, SECTION_ABOUT_CHECKS, true),
		       *after = sections(new, SECTION_ABOUT_CHECKS, true);
	AUTO_FREE char *old_rest = sections(old, SECTION_OF_DEPENDENCIES, false),
		       *new_rest = sections(new, SECTION_OF_DEPENDENCIES, false);

	if (*old && strcmp(before, after) != 0)
		return xstrdup(
			"it changes the settings of a test runner, a linter or the compiler");
	return object_to_words(old_rest, new_rest, names, false);
}

static bool only_adds(const char *old, const char *new, const struct strvec *names)
{
	AUTO_FREE char *old_bare = bare(old, names), *new_bare = bare(new, names);
	AUTO(strvec) before = {}, after = {};
	const char *more = after_prefix(new, old);

	if (more && (!*more || (starts_with(more, " && ") && !strpbrk(more, "|;"))))
		return true;
	strvec_split(&before, old_bare, " ");
	strvec_split(&after, new_bare, " ");
	for (size_t i = 0; before.nr == after.nr && i < before.nr; i++)
		if (strcmp(before.v[i], after.v[i]) != 0)
			return false;
	return before.nr == after.nr;
}

static char *object_to_package(const char *old_text, const char *new_text,
			       const struct strvec *names)
{
	AUTO_PTR(json) old = NULL, new = NULL;
	AUTO(error) err = {};

	if ((*old_text && json_parse(&old, old_text, strlen(old_text), &err) < 0) ||
	    (*new_text && json_parse(&new, new_text, strlen(new_text), &err) < 0))
		return steal(err.message);
	for (size_t i = 0; old && i < ARRAY_SIZE(runner_keys); i++)
		if (!json_object_equal(json_get(old, runner_keys[i]),
				       json_get(new, runner_keys[i])))
			return xasprintf("it changes the settings under '%s'", runner_keys[i]);
	for (int side = 0; side < 2; side++) {
		json_object *scripts = json_get_object(side ? new : old, "scripts");

		if (!scripts)
			continue;
		json_object_object_foreach(scripts, name, value) {
			const char *before = json_get_string(
				json_object_object_get(json_get_object(old, "scripts"), name), "");
			const char *after = json_get_text(
				json_object_object_get(json_get_object(new, "scripts"), name), "");

			(void)value;
			if (before ? !only_adds(before, after, names)
				   : text_count_matches(name, "^(pre|post|install$)") > 0)
				return xasprintf("it changes the script '%.60s'", name);
		}
	}
	return NULL;
}

static char *object_to_module(const char *old, const char *new)
{
	AUTO(strvec) lines = {}, old_lines = {}, old_words = {};

	strvec_split(&lines, new, "\r\n");
	split_sorted(&old_lines, old, "\r\n");
	split_sorted(&old_words, old, SEPARATORS);
	strvec_for_each(line, &lines) {
		AUTO(strvec) words = {};
		const char *module;

		strvec_split(&words, line, SEPARATORS);
		if (!strstr(line, "=>") || words.nr < 2 || paths_have(&old_lines, line))
			continue;
		module = words.v[!strcmp(words.v[0], "replace")];
		if (paths_have(&old_words, module) &&
		    text_count_matches(module, "test|assert|check|gomega|ginkgo|cmp"))
			return xasprintf("it replaces %.100s", module);
	}
	return NULL;
}

char *build_edit_objection(const char *path, const char *old, const char *new,
			   const struct strvec *names, bool strict)
{
	const char *name = path_name(path);

	if (MAX(strlen(old), strlen(new)) > BUILD_FILE_MAX)
		return xstrdup("it is larger than 1 MiB");
	if (!strcmp(name, "package.json"))
		return object_to_package(old, new, names);
	if (starts_with(name, "go."))
		return object_to_module(old, new);
	if (ends_with(name, ".toml") || ends_with(name, ".cfg"))
		return object_to_sections(old, new, names);
	return object_to_words(old, new, names, strict);
}

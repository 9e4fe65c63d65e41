#include "worktree/repo/rules.h"

#include <fnmatch.h>

#include "lib/path.h"
#include "lib/text.h"
#include "worktree/repo/paths.h"

/* Past this, asking git is quicker than ruling them out. */
#define LINES_MAX 2000

struct rule_level {
	char *folder;
	struct strvec lines;
};

struct rule_file {
	char *path;
	struct strbuf content;
};

static bool matches_a_name(const char *glob, const struct strvec *names)
{
	strvec_for_each(name, names)
		if (fnmatch(glob, name, 0) != FNM_NOMATCH)
			return true;
	return false;
}

/* Where a pattern matches, each of its parts matches some part of the path. */
static bool parts_match(const char *pattern, const struct strvec *names)
{
	AUTO(strvec) globs = { 0 };

	/* A cut might split an escape or a bracket, and git's classes are not the C library's. */
	if (strstr(pattern, "\\/") || ends_with(pattern, "\\") ||
	    !fnmatch("*\\[*/*]*", pattern, 0) || strstr(pattern, "[:"))
		return true;
	strvec_split(&globs, pattern, "/");
	strvec_for_each(glob, &globs)
		if (!strstr(glob, "**") && !matches_a_name(glob, names))
			return false;
	return true;
}

static bool line_might_match(const char *line, const struct strvec *names, const char *const *words)
{
	AUTO_FREE char *pattern = NULL;

	if (!words)
		return parts_match(line, names);
	line += strspn(line, " \t\r");
	while (*words && !strstr(line, *words))
		words++;
	if (!*words)
		return false;
	pattern = xstrndup(line, strcspn(line, " \t\r"));
	return *line == '"' || starts_with(line, "[attr]") || parts_match(pattern, names);
}

static void add_lines(struct strvec *lines, const struct strbuf *text, enum rule_kind kind)
{
	for (size_t at = 0, len; at < text->len; at += len + 1) {
		const char *line = text->buf + at;
		size_t kept;

		if (!at && starts_with(line, "\xef\xbb\xbf"))
			line += at = 3;
		kept = len = strcspn(line, "\n");
		kept -= kept && line[kept - 1] == '\r';
		while (kept && line[kept - 1] == ' ')
			kept--;
		if (lines->nr == LINES_MAX) {
			strvec_push(lines, kind == RULES_IGNORE ? "*" : "* filter");
			return;
		}
		if (kept && *line != '#' && *line != '!')
			strvec_push_owned(lines, xstrndup(line, kept));
	}
}

static int enter(struct rules *rules, const char *path, size_t len, struct error *err)
{
	struct rule_level *level = ARRAY_APPEND(rules->levels, rules->levels_nr);
	AUTO_FREE char *file = NULL;
	AUTO(strbuf) text = { 0 };

	level->folder = xstrndup(path, len);
	if (!len && rules->repo) {
		host_read_rules(&text, rules->repo, rules->kind);
		add_lines(&level->lines, &text, rules->kind);
		strbuf_release(&text);
	}
	file = path_join(level->folder,
			 rules->kind == RULES_IGNORE ? ".gitignore" : ".gitattributes");
	if (rules->read(&text, file, rules->data, err) < 0)
		return -1;
	if (!text.len)
		return 0;
	add_lines(&level->lines, &text, rules->kind);
	*ARRAY_APPEND(rules->unstaged, rules->unstaged_nr) =
		(struct rule_file){ steal(file), text };
	text = (struct strbuf){ 0 };
	return 0;
}

static void leave(struct rules *rules)
{
	struct rule_level *level = &rules->levels[--rules->levels_nr];

	free(level->folder);
	strvec_release(&level->lines);
}

/* Leaves one level for each folder above `path`. Their names end in a slash. */
static int move_to(struct rules *rules, const char *path, struct error *err)
{
	const char *rest;

	if (!rules->levels_nr && enter(rules, path, 0, err) < 0)
		return -1;
	while (!(rest = after_prefix(path, rules->levels[rules->levels_nr - 1].folder)))
		leave(rules);
	while ((rest = strchr(rest, '/')))
		if (enter(rules, path, ++rest - path, err) < 0)
			return -1;
	return 0;
}

int rules_might_match(bool *out, struct rules *rules, const char *path, const char *const *words,
		      struct error *err)
{
	AUTO(strvec) names = { 0 };

	*out = false;
	if (move_to(rules, path, err) < 0)
		return -1;
	strvec_split(&names, path, "/");
	for (size_t i = 0; i < rules->levels_nr; i++)
		strvec_for_each(line, &rules->levels[i].lines)
			*out = *out || line_might_match(line, &names, words);
	return 0;
}

static void forget_unstaged(struct rules *rules)
{
	for (size_t i = 0; i < rules->unstaged_nr; i++) {
		free(rules->unstaged[i].path);
		strbuf_release(&rules->unstaged[i].content);
	}
	free(steal(rules->unstaged));
	rules->unstaged_nr = 0;
}

int rules_stage(struct rules *rules, int root, struct error *err)
{
	for (size_t i = 0; i < rules->unstaged_nr; i++)
		if (path_write(root, rules->unstaged[i].path, &rules->unstaged[i].content, err) < 0)
			return -1;
	forget_unstaged(rules);
	return 0;
}

void rules_release(struct rules *rules)
{
	while (rules->levels_nr)
		leave(rules);
	free(steal(rules->levels));
	forget_unstaged(rules);
}

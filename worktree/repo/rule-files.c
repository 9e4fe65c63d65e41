#include "worktree/repo/rule-files.h"

#include "lib/path.h"
#include "worktree/repo/paths.h"

struct rule_level {
	char *folder;
	bool matters; /* its rules do, or those above it */
};

struct rule_file {
	char *path;
	struct strbuf content;
};

/* The file that `git init` writes is all comments. */
static bool has_word(const struct strbuf *text, const char *const *words)
{
	for (size_t at = 0, len; at < text->len; at += len + 1) {
		const char *line = text->buf + at;

		len = strcspn(line, "\n");
		for (const char *const *word = words; len && *line != '#' && *word; word++)
			if (memmem(line, len, *word, strlen(*word)))
				return true;
	}
	return false;
}

static int enter(struct rule_files *rules, const char *path, size_t len, struct error *err)
{
	struct rule_level *level = ARRAY_APPEND(rules->levels, rules->levels_nr);
	AUTO_FREE char *file = NULL;
	AUTO(strbuf) text = {};

	level->folder = xstrndup(path, len);
	if (!len)
		host_read_rules(&text, rules->repo, rules->kind);
	level->matters = len ? level[-1].matters : has_word(&text, rules->words);
	strbuf_release(&text);
	file = path_join(level->folder,
			 rules->kind == RULES_IGNORE ? ".gitignore" : ".gitattributes");
	if (rules->read(&text, file, rules->data, err) < 0)
		return -1;
	if (!text.len)
		return 0;
	level->matters |= has_word(&text, rules->words);
	*ARRAY_APPEND(rules->unstaged, rules->unstaged_nr) =
		(struct rule_file){ steal(file), text };
	text = (struct strbuf){};
	return 0;
}

static void leave(struct rule_files *rules)
{
	free(rules->levels[--rules->levels_nr].folder);
}

/* Leaves one level for each folder above `path`. Their names end in a slash. */
int rule_files_matter(bool *out, struct rule_files *rules, const char *path, struct error *err)
{
	const char *rest;

	if (!rules->levels_nr && enter(rules, path, 0, err) < 0)
		return -1;
	while (!(rest = after_prefix(path, rules->levels[rules->levels_nr - 1].folder)))
		leave(rules);
	while ((rest = strchr(rest, '/')))
		if (enter(rules, path, ++rest - path, err) < 0)
			return -1;
	*out = rules->levels[rules->levels_nr - 1].matters;
	return 0;
}

static void forget_unstaged(struct rule_files *rules)
{
	for (size_t i = 0; i < rules->unstaged_nr; i++) {
		free(rules->unstaged[i].path);
		strbuf_release(&rules->unstaged[i].content);
	}
	free(steal(rules->unstaged));
	rules->unstaged_nr = 0;
}

int rule_files_stage(struct rule_files *rules, int root, struct error *err)
{
	for (size_t i = 0; i < rules->unstaged_nr; i++)
		if (path_write(root, rules->unstaged[i].path, &rules->unstaged[i].content, err) < 0)
			return -1;
	forget_unstaged(rules);
	return 0;
}

void rule_files_release(struct rule_files *rules)
{
	while (rules->levels_nr)
		leave(rules);
	free(steal(rules->levels));
	forget_unstaged(rules);
}

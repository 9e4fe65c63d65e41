/* A path, a NUL, and the .gitignore or .gitattributes that a role put in each folder above it. */
#include "worktree/repo/paths.h"
#include "worktree/repo/rules.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int read_rules(struct strbuf *out, UNUSED const char *path, void *data,
		      UNUSED struct error *err)
{
	const struct strbuf *text = data;

	strbuf_add(out, strbuf_str(text), text->len);
	return 0;
}

static void ask(const char *path, struct strbuf *text, enum rule_kind kind,
		const char *const *words)
{
	AUTO(rules) rules = { .kind = kind, .read = read_rules, .data = text };
	AUTO(error) err = { 0 };
	bool matches;

	if (rules_might_match(&matches, &rules, path, words, &err) < 0 ||
	    rules_might_match(&matches, &rules, path_name(path), words, &err) < 0)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *path = xstrndup((const char *)data, size < 64 ? size : 64);
	AUTO(strbuf) text = { 0 };

	strbuf_add(&text, data, size);
	strbuf_drop_front(&text, strlen(path) + (strlen(path) < size));
	if (!path_is_allowed(path, S_IFLNK))
		return 0;
	ask(path, &text, RULES_IGNORE, NULL);
	ask(path, &text, RULES_ATTRIBUTES, (const char *[]){ "filter", NULL });
	return 0;
}

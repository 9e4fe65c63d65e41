/* Making a test fail on purpose, to see whether an evaluator notices. */
#include "git-agent/worker/checks.h"
#include "lib/text.h"
#include "worktree/repo/paths.h"

#define C_SUFFIXES " .c .cc .cpp .cxx .m "
#define C_BREAKER(how)                                                                            \
	"\n#include <assert.h>\n__attribute__((constructor)) static void broken_%zu(void) { " how \
	"; }\n"

/* Code that still compiles, but fails when it runs; or for any other file, nonsense. */
static const struct breaker {
	const char *suffixes, *code;
	enum {
		AT_END,
		AT_START,
		BEFORE_LAST_BRACE
	} where;
} breakers[] = {
	{ C_SUFFIXES, C_BREAKER("__builtin_trap()") },
	{ " .py ", "\nassert not 'broken %zu'\n" },
	{ " .js .mjs .cjs .jsx .ts .mts .cts .tsx ", "\nthrow new Error('broken %zu');\n" },
	{ " .go ", "\nfunc init() { panic(%zu) }\n" },
	{ " .rs ", "\n#[test]\nfn broken_%zu() {\n    panic!();\n}\n" },
	{ " .java ", "static { if (true) throw new Error(\"broken %zu\"); }\n", BEFORE_LAST_BRACE },
	{ " .sh .bash ", "exit 1 # broken %zu\n", AT_START },
};

static const struct breaker *find_breaker(const char *path)
{
	AUTO_FREE char *suffix = xasprintf(" %s ", strrchr(path_name(path), '.') ?: "none");

	for (size_t i = 0; i < ARRAY_SIZE(breakers); i++)
		if (strstr(breakers[i].suffixes, suffix))
			return &breakers[i];
	return NULL;
}

bool breaker_knows(const char *path)
{
	return find_breaker(path);
}

bool breaker_uses_assertion(const char *path, const struct strbuf *test)
{
	return find_breaker(path) == &breakers[0] &&
	       text_count_matches(strbuf_str(test), "(^|[^_[:alnum:]])assert *\\(");
}

void breaker_apply(struct strbuf *out, const char *path, const struct strbuf *test, size_t serial)
{
	const struct breaker *breaker = find_breaker(path);
	const char *text = strbuf_str(test), *at = text + test->len;

	if (!breaker || breaker->where == AT_START)
		at = starts_with(text, "#!") && strchr(text, '\n') ? strchr(text, '\n') + 1 : text;
	else if (breaker->where == BEFORE_LAST_BRACE && strchr(text, '}'))
		at = strrchr(text, '}');
	strbuf_add(out, text, at - text);
	if (breaker_uses_assertion(path, test))
		strbuf_addf(out, C_BREAKER("assert(0)"), serial);
	else
		strbuf_addf(out, breaker ? breaker->code : ")( broken %zu\n", serial);
	strbuf_add(out, at, test->len - (at - text));
}

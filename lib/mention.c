/* What a forge or a CI service acts on when it reads text. */
#include "lib/text.h"

/* What matches this is passed over. */
#define EXCEPT(pattern) "(?:" pattern ")(*SKIP)(*F)|"
#define URL "\\bhttps?://\\S++"
#define SCOPE "[\\w.-]++/"
/* A line of code up to its first @ that is neither a decorator's nor that of an npm scope. */
#define CODE "^(?: {4}|\\t)\\h*+@?(?:[^@\\n]++|@(?=" SCOPE "))*+"
/* Group 1 already says what the number is; group 2 ends a repository's name. */
#define NUMBERED EXCEPT(URL "|&#") "(\\b(?:issues?|bugs?|[PM]Rs?|requests?)\\s)?(\\w)?"

/*
 * A request's text gets a joiner at the end of `act`. In a commit message, `act` with what is
 * `before` and `after` it becomes `wording`. A row's wording must make no act of an earlier row.
 */
static const struct act {
	const char *act, *before, *after, *wording;
} acts[] = {
	{ "@(?=\\w)", EXCEPT(CODE "|`@[^`@\\s]++`|['\"/]@" SCOPE) "(?<!@)(?:@+|(?<![a-z\\d]))",
	  "(" SCOPE "[\\w./-]*\\w)?", "${1:+`@$1`:}" },
	{ "/(?=(?:issues|pulls?|merge_requests|work_items)/\\d)",
	  "\\bhttps?://([^\\s]{1,200}?)(?:/-)?",
	  "(?:(issues|work_items)|\\w+)/(\\d++)(?:[/?#][\\w/?#=&-]*+)?",
	  "$1 ${2:+issue:request} $3" },
	{ "#(?=\\d)", NUMBERED, "(?=\\d++\\b)", "$1${2:+$2 issue :${1:+:issue }}" },
	{ "!(?=\\d)", NUMBERED, "(?=\\d++\\b)", "$1${2:+$2 request :${1:+:request }}" },
	{ "\\bG[HL](?=-\\d)", EXCEPT(URL), "-(?=\\d++\\b)", "issue " },
	/* GitLab closes these in Jira. */
	{ "\\b((?:clos|fix|resolv|implement)[a-z]{0,3}:?\\s++(?:issues?\\s++)?)(\\w{2,64}+)(?=-\\d)",
	  "", "(?<=(?-i)[A-Z\\d_])(-\\w++)", "$1`$2$3`" },
	{ "\\[(?=(?:skip|no|ci|actions)[\\s_-]++(?:skip|ci|actions)\\]|(?:issue|work_item):)", "",
	  "([^][]*+)\\]", "($1)" },
	{ "\\bskip(?=-checks:)", "", "-checks:++", "skip checks" },
	/* Quick actions, which a commit cannot give. */
	{ "^[ \\t]*+(?=/[a-z])" },
};

/* Tools look for these on any line, and not just in the last paragraph as git does. */
#define TRAILERS                                                                          \
	"(?i)(ed(?:-[a-z]++)?-by|agent-run|change-id|depends-on|release-as|on-behalf-of|" \
	"^\\h*+b?cc)(?:\\h*+:)++\\h*+"

void mention_add_defused(struct strbuf *out, const char *data, size_t len)
{
	AUTO(strbuf) text = {};

	text_add_inert(&text, data, len);
	for (size_t i = 0; i < ARRAY_SIZE(acts); i++) {
		AUTO_FREE char *pattern = xasprintf("(?i)%s", acts[i].act);

		text_rewrite(&text, pattern, "$0" WORD_JOINER);
	}
	strbuf_add(out, text.buf, text.len);
}

void mention_reword(struct strbuf *text)
{
	for (const struct act *at = acts; at->wording; at++) {
		AUTO_FREE char *pattern = xasprintf("(?i)%s%s%s", at->before, at->act, at->after);

		text_rewrite(text, pattern, at->wording);
	}
	text_rewrite(text, TRAILERS, "$1 ");
	text_rewrite(text, "\\b(?:(B)|b)(?i)reaking[\\s-]++(changes?\\b)",
		     "${1:+I:i}ncompatible \\L$2");
}

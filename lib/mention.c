#include "lib/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* Each alternative ends where the joiner goes. */
static const char acts[] = "@(?=\\w)"
			   "|[#!](?=\\d)"
			   "|\\bGH(?=-\\d)"
			   "|/(?=(issues|pulls?|merge_requests|work_items)/\\d)"
			   "|\\b(clos|fix|resolv|implement)[a-z]{0,3}:? ++(issues? ++)?"
			   "\\w{2,64}+(?=-\\d)"
			   "|^[ \\t]*+(?=/[a-z])"
			   "|\\[(?=(skip|no|ci|actions)[ _-](skip|ci|actions)\\])"
			   "|\\bskip(?=-checks:)";

void mention_add_defused(struct strbuf *out, const char *data, size_t len)
{
	AUTO(strbuf) text = {};
	PCRE2_SIZE error_at, room;
	int code;
	pcre2_code *pattern =
		pcre2_compile((PCRE2_SPTR)acts, PCRE2_ZERO_TERMINATED,
			      PCRE2_CASELESS | PCRE2_MULTILINE, &code, &error_at, NULL);

	text_add_inert(&text, data, len);
	room = (text.len + 1) * sizeof(WORD_JOINER);
	if (pcre2_substitute(pattern, (PCRE2_SPTR)strbuf_str(&text), text.len, 0,
			     PCRE2_SUBSTITUTE_GLOBAL, NULL, NULL, (PCRE2_SPTR) "$0" WORD_JOINER,
			     PCRE2_ZERO_TERMINATED, (PCRE2_UCHAR *)strbuf_grow(out, room),
			     &room) < 0)
		abort(); /* only for want of memory */
	strbuf_setlen(out, out->len + room);
	pcre2_code_free(pattern);
}

#include "lib/text.h"
#include "roles/network/llm.h"

/* Unicode's small forms, with a joiner so that no real text has them. */
static const struct disguise {
	const char *real, *alike;
} disguises[] = {
	{ "@", "\ufe6b" WORD_JOINER },
	{ "$", "\ufe69" WORD_JOINER },
};

static void replace(struct strbuf *text, const char *from, const char *to)
{
	const char *at = strbuf_str(text), *end = at + text->len, *found;
	struct strbuf out = {};

	for (; (found = memmem(at, end - at, from, strlen(from))); at = found + strlen(from)) {
		strbuf_add(&out, at, found - at);
		strbuf_addstr(&out, to);
	}
	if (!out.len)
		return;
	strbuf_add(&out, at, end - at);
	strbuf_release(text);
	*text = out;
}

void llm_disguise(struct strbuf *text, const char *characters)
{
	for (size_t i = 0; i < ARRAY_SIZE(disguises); i++)
		if (strstr(characters, disguises[i].real))
			replace(text, disguises[i].real, disguises[i].alike);
}

void llm_undisguise(struct strbuf *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(disguises); i++)
		replace(text, disguises[i].alike, disguises[i].real);
}

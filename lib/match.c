#include <regex.h>

#include "lib/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

size_t text_count_matches(const char *text, const char *pattern)
{
	regmatch_t match = {};
	regoff_t len = (regoff_t)strnlen(text, INT_MAX);
	size_t count = 0;
	regex_t regex;

	if (regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE | REG_ICASE))
		abort();
	for (regoff_t at = 0; at <= len; at = MAX(match.rm_eo, match.rm_so + 1), count++) {
		match = (regmatch_t){ at, len };
		if (regexec(&regex, text, 1, &match, REG_STARTEND))
			break;
	}
	regfree(&regex);
	return count;
}

void text_rewrite(struct strbuf *text, const char *pattern, const char *replacement)
{
	const uint32_t options = PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_EXTENDED |
				 PCRE2_SUBSTITUTE_UNSET_EMPTY | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH;
	struct strbuf out = {};
	PCRE2_SIZE error_at, room = 2 * text->len + 1;
	int result;
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
					 PCRE2_UTF | PCRE2_MULTILINE, &result, &error_at, NULL);

	assert(code);
	/* The first try says how much room a second needs. */
	for (int tries = 2; tries--;) {
		PCRE2_UCHAR *to = (PCRE2_UCHAR *)strbuf_grow(&out, room);

		result = pcre2_substitute(code, (PCRE2_SPTR)strbuf_str(text), text->len, 0, options,
					  NULL, NULL, (PCRE2_SPTR)replacement,
					  PCRE2_ZERO_TERMINATED, to, &room);
		if (result != PCRE2_ERROR_NOMEMORY)
			break;
	}
	assert(result >= 0);
	pcre2_code_free(code);
	strbuf_setlen(&out, room);
	strbuf_release(text);
	*text = out;
}

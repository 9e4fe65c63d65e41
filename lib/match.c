#include <regex.h>

#include "lib/text.h"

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

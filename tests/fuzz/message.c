#include "git-agent/worker/message.h"
#include "lib/credentials.h"
#include "lib/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size), *message = NULL;
	AUTO(convention) convention = { .linted = size % 2 };
	struct credential found;

	strvec_split(&convention.subjects, text, "\n");
	strvec_split(&convention.paths, text, " ");
	message = message_write(&convention, "task", text, "id");
	if (!text_is_utf8(message, strlen(message)) || strchr(message, '\033') ||
	    strstr(message, WORD_JOINER) || !starts_with(strchr(message, '\n'), "\n\n") ||
	    !text_equal(strstr(message, RUN_TRAILER), RUN_TRAILER "id\n") ||
	    text_count_matches(message, "(^| )[#!][0-9]+( |$)|^@[a-z]|\\[skip ci]|^signed-off-by:"))
		abort();
	if (credential_find(&found, (const char *)data, size, 0) && found.end > size)
		abort();
	return 0;
}

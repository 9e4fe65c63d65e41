/* The spelling of a command line that the policy judges must split into the words that run. */
#include "lib/strbuf.h"
#include "roles/builtin/tool.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(strbuf) line = {};
	AUTO(strvec) words = {};
	AUTO(strvec) again = {};
	AUTO(error) err = {};
	AUTO_FREE char *plain = NULL;

	strbuf_add(&line, data, size);
	if (words_split(&words, strbuf_str(&line), &err) < 0)
		return 0;
	plain = words_join(&words);
	if (words_split(&again, plain, &err) < 0 || again.nr != words.nr)
		abort();
	for (size_t i = 0; i < words.nr; i++)
		if (strcmp(words.v[i], again.v[i]) != 0)
			abort();
	return 0;
}

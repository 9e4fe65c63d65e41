/* A remote's URL, then variables, one a line. */
#include "git-agent/forge/forge.h"
#include "lib/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	AUTO(strvec) lines = {};
	AUTO(strbuf) decoded = {};
	AUTO(forge) forge = {};
	AUTO(error) err = {};

	strvec_split(&lines, text, "\n");
	if (lines.nr && !forge_locate(&forge, lines.v[0], NULL, &lines, &err) && forge.token &&
	    base64_decode(&decoded, forge.token) && decoded.len > strlen(forge.token))
		abort();
	return 0;
}

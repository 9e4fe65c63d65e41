#include "git-agent/hints/hints.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	AUTO_PTR(json) hints = json_object_new_array();

	hints_find(hints, text);
	return 0;
}

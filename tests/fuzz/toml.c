/* A project's or a user's TOML file. */
#include "lib/toml.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, strnlen((const char *)data, size));
	AUTO_PTR(json) file = NULL;
	AUTO(error) err = {};

	error_ignore(toml_read(&file, text, &err), &err);
	return 0;
}

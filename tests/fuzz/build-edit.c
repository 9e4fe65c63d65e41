/* A candidate's build files and Rust sources. A form feed parts the old text from the new. */
#include "git-agent/worker/checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const paths[] = { "Makefile", "package.json", "go.mod", "Cargo.toml" };
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	AUTO_FREE char *old = xstrndup(text, strcspn(text, "\f"));
	const char *new = text + strlen(old) + !!text[strlen(old)];
	AUTO(rust_parts) parts = {};

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		free(build_edit_objection(paths[i], old, new, &(struct strvec){}, true));
	rust_split(&parts, text);
	if (parts.conditions.len + parts.code.len + parts.tests.len != strlen(text))
		abort();
	return 0;
}

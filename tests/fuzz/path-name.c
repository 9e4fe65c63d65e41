/* A path that a role made: one that is let into a tree must not reach a git directory. */
#include "worktree/repo/paths.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *path = xstrndup((const char *)data, size);
	AUTO_FREE char *framed = xasprintf("/%s/", path);

	if (path_is_allowed(path, S_IFLNK) &&
	    (strcasestr(framed, "/.git/") || strstr(framed, "/../")))
		abort();
	return 0;
}

#include "lib/path.h"

char *path_join(const char *folder, const char *name)
{
	return xasprintf("%s%s%s", folder, !*folder || ends_with(folder, "/") ? "" : "/", name);
}

char *path_parent(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? xstrndup(path, slash == path ? 1 : slash - path) : xstrdup(".");
}

bool path_is_within(const char *path, const char *folder)
{
	const char *rest = after_prefix(path, folder);

	return rest && (!*rest || *rest == '/' || ends_with(folder, "/"));
}

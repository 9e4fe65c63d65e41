/* The names that git keeps out of trees, because some file system takes them for its own files. */
#include <git2.h>
#include <git2/sys/path.h>

#include "worktree/repo/paths.h"

/* NTFS has short names, drops dots and spaces at the end, and names streams after a colon. */
static bool is_ntfs_dotgit(const char *name)
{
	size_t len = !strncasecmp(name, ".git", 4) ? 4 : !strncasecmp(name, "git~1", 5) ? 5 : 0;
	const char *rest = name + len + strspn(name + len, ". ");

	return len && (!*rest || *rest == ':');
}

/* HFS+ passes over U+200C to U+200F, U+202A to U+202E, U+206A to U+206F and U+FEFF. */
static bool is_hfs_ignorable(const unsigned char *c)
{
	if (c[0] == 0xe2 && c[1] == 0x80)
		return (c[2] >= 0x8c && c[2] <= 0x8f) || (c[2] >= 0xaa && c[2] <= 0xae);
	if (c[0] == 0xe2 && c[1] == 0x81)
		return c[2] >= 0xaa && c[2] <= 0xaf;
	return c[0] == 0xef && c[1] == 0xbb && c[2] == 0xbf;
}

static bool is_hfs_dotgit(const char *name)
{
	for (const char *wanted = ".git";; name++, wanted++) {
		while (is_hfs_ignorable((const unsigned char *)name))
			name += 3;
		if (strncasecmp(name, wanted, 1) != 0)
			return false;
		if (!*wanted)
			return true;
	}
}

bool path_is_allowed(const char *path, mode_t mode)
{
	AUTO(strvec) names = {};
	AUTO(strvec) on_windows = {};

	strvec_split(&names, path, "/");
	strvec_split(&on_windows, path, "/\\");
	if (*path == '/' || strvec_has(&names, ".") || strvec_has(&names, ".."))
		return false;
	strvec_for_each(name, &on_windows)
		if (is_ntfs_dotgit(name) || is_hfs_dotgit(name) ||
		    (S_ISLNK(mode) &&
		     git_path_is_gitfile(name, strlen(name), GIT_PATH_GITFILE_GITMODULES,
					 GIT_PATH_FS_GENERIC) > 0))
			return false;
	return true;
}

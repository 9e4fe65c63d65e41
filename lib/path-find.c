/* The part of path.h that asks the system. */
#include <pwd.h>

#include "lib/path.h"
#include "lib/strvec.h"

const char *path_home(void)
{
	const char *home = getenv("HOME");
	const struct passwd *account;

	if (home && *home == '/')
		return home;
	account = getpwuid(getuid());
	return account ? account->pw_dir : "/nonexistent";
}

char *path_expand_home(const char *path)
{
	if (path_is_within(path, "~"))
		return xasprintf("%s%s", path_home(), path + 1);
	return xstrdup(path);
}

char *path_xdg(const char *variable, const char *fallback)
{
	const char *base = getenv(variable);

	if (base && *base == '/')
		return path_join(base, PACKAGE);
	return xasprintf("%s/%s/" PACKAGE, path_home(), fallback);
}

static bool is_program(const char *path)
{
	struct stat st;

	return !stat(path, &st) && S_ISREG(st.st_mode) && !access(path, X_OK);
}

char *path_find_program(const char *name, const char *search)
{
	AUTO(strvec) folders = {};

	if (strchr(name, '/'))
		return is_program(name) ? xstrdup(name) : NULL;
	if (!search)
		search = getenv("PATH");
	strvec_split(&folders, search ? search : "/usr/bin:/bin", ":");
	strvec_for_each(folder, &folders) {
		AUTO_FREE char *path = path_join(folder, name);

		/* A relative entry would find programs in whatever repository we are in. */
		if (*folder == '/' && is_program(path))
			return steal(path);
	}
	return NULL;
}

int path_find_helper(char **out, const char *name, struct error *err)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO(strvec) places = {};

	if (self) {
		AUTO_FREE char *folder = path_parent(self);

		strvec_pushf(&places, "%s/%s", folder, name);
		strvec_pushf(&places, "%s/../libexec/" PACKAGE "/%s", folder, name);
	}
	strvec_pushf(&places, PKGLIBEXECDIR "/%s", name);
	strvec_for_each(place, &places)
		if (is_program(place) && (*out = realpath(place, NULL)))
			return 0;
	return error_set(err, "'%s' is missing from " PKGLIBEXECDIR "; install git-agent again",
			 name);
}

char *path_find_shell(void)
{
	const char *own = getenv("SHELL");
	char *found = NULL;

	if (own && (path_is_within(own, "/usr") || path_is_within(own, "/bin")))
		found = path_find_program(own, NULL);
	if (!found)
		found = path_find_program("/bin/bash", NULL);
	return found ? found : xstrdup("/bin/sh");
}

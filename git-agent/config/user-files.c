#include "git-agent/config/user-files.h"

#include "lib/file.h"
#include "lib/path.h"

#define LINKS_MAX 16

static void walk(struct strbuf *place, const char *path)
{
	AUTO(strvec) parts = {};

	if (*path == '/')
		strbuf_setlen(place, 0);
	strvec_split(&parts, path, "/");
	strvec_for_each(part, &parts) {
		if (!strcmp(part, "..") && place->len)
			strbuf_setlen(place,
				      (char *)memrchr(place->buf, '/', place->len) - place->buf);
		else if (strcmp(part, ".") != 0 && strcmp(part, "..") != 0)
			strbuf_addf(place, "/%s", part);
	}
}

char *user_files_relative(const char *top, const char *folder, const char *path)
{
	AUTO(strbuf) place = {};
	const char *rest;

	walk(&place, top);
	walk(&place, folder);
	walk(&place, path);
	strbuf_addstr(&place, place.len ? "" : "/");
	if (!path_is_within(place.buf, top))
		return NULL;
	rest = place.buf + strlen(top);
	return xstrdup(rest + (*rest == '/'));
}

int user_files_read(struct strbuf *out, const char *top, const char *path, size_t max,
		    struct error *err)
{
	AUTO_FREE char *full = path_join(top, path);
	AUTO_FREE char *real = realpath(full, NULL);

	if (!real)
		return error_errno(err, "cannot read '%s'", path);
	if (strcmp(real, full) != 0 &&
	    (!path_is_within(real, top) || strstr(real + strlen(top), "/.git/")))
		return error_set(err, "'%s' is a link that leads out of the checkout", path);
	return file_read_untrusted(out, AT_FDCWD, real, max, err);
}

/* Adds the first link in `path`, and gives the caller where the path then leads, or NULL. */
static char *follow_once(struct strvec *paths, const char *top, const char *path)
{
	for (size_t len = 0; path[len];) {
		AUTO_FREE char *part = xstrndup(path, len += 1 + strcspn(path + len + 1, "/"));
		AUTO_FREE char *full = path_join(top, part);
		AUTO_FREE char *folder = path_parent(part);
		AUTO_FREE char *next = NULL;
		char target[PATH_MAX];
		ssize_t size = readlink(full, target, sizeof(target));

		if (size < 0 && errno != EINVAL)
			break;
		if (size < 0)
			continue;
		strvec_push(paths, part);
		next = xasprintf("%.*s%s", (int)size, target, path + len);
		return user_files_relative(top, folder, next);
	}
	strvec_push(paths, path);
	return NULL;
}

void user_files_follow(struct strvec *paths, const char *top, const char *path)
{
	AUTO_FREE char *at = user_files_relative(top, "", path);

	for (int links = 0; at && *at && links < LINKS_MAX; links++) {
		AUTO_FREE char *from = steal(at);

		at = follow_once(paths, top, from);
	}
}

/*
 * For a kernel whose Landlock cannot stop a connection: masks the sockets in the
 * folders that are shown without being granted. Searching those would take seconds,
 * so only the folders in which the kernel says that a socket was bound are looked at.
 */
#include "lib/file.h"
#include "lib/path.h"
#include "worktree/sandbox/layout.h"

#define LISTING_MAX (64 * MIB)

static void add_once(struct strvec *set, char *text)
{
	if (text && !strvec_has(set, text))
		strvec_push_owned(set, text);
	else
		free(text);
}

/* A name is as its owner spelt it, and may be relative. One with "@" is abstract. */
static void list_bound_folders(struct strvec *folders)
{
	AUTO(strbuf) text = {};
	AUTO(strvec) lines = {};
	AUTO(error) err = {};

	error_ignore(file_read(&text, AT_FDCWD, "/proc/net/unix", LISTING_MAX, &err), &err);
	strvec_split(&lines, strbuf_str(&text), "\n");
	for (size_t i = 1; i < lines.nr; i++) {
		const char *name = lines.v[i];

		for (int field = 0; field < 7; field++) {
			name += strcspn(name, " ");
			name += strspn(name, " ");
		}
		if (*name && *name != '@')
			add_once(folders, path_parent(name));
	}
}

static void list_working_folders(struct strvec *folders)
{
	AUTO(strvec) processes = {};

	list_paths(&processes, "/proc");
	strvec_for_each(process, &processes) {
		AUTO_FREE char *link = path_join(process, "cwd");

		add_once(folders, realpath(link, NULL));
	}
}

static bool is_granted(const struct layout *layout, const char *path)
{
	strvec_for_each(grant, &layout->spec->grants) {
		AUTO_FREE char *real = realpath(grant, NULL);

		if (real && path_is_within(path, real))
			return true;
	}
	return false;
}

static void find_sockets(struct strvec *sockets, const struct layout *layout, const char *folder)
{
	AUTO_FREE char *real = realpath(folder, NULL);
	const struct place *place = real ? layout_find(layout, real) : NULL;
	AUTO(strvec) paths = {};
	struct stat st;

	/* An overlay has files of its own, on which nobody listens. */
	if (place && place_shows_host(place) && place->mount.kind == MOUNT_READ)
		list_paths(&paths, real);
	strvec_for_each(path, &paths)
		if (!lstat(path, &st) && S_ISSOCK(st.st_mode) && !is_granted(layout, path))
			strvec_push(sockets, path);
}

bool layout_mask_sockets(struct layout *layout)
{
	AUTO(strvec) bound = {};
	AUTO(strvec) working = {};
	AUTO(strvec) sockets = {};

	list_bound_folders(&bound);
	strvec_for_each(folder, &bound) {
		if (*folder == '/') {
			find_sockets(&sockets, layout, folder);
			continue;
		}
		if (!working.nr)
			list_working_folders(&working);
		strvec_for_each(start, &working) {
			AUTO_FREE char *path = path_join(start, folder);

			find_sockets(&sockets, layout, path);
		}
	}
	strvec_for_each(path, &sockets)
		layout_add(layout, ORIGIN_SECRET, MOUNT_MASK, NULL, path);
	return sockets.nr;
}

/* The mounts that a wrapper cannot make, or makes too slowly. */
#include <sys/mount.h>
#include <sys/statvfs.h>

#include "lib/file.h"
#include "lib/path.h"
#include "worktree/sandbox/shim/shim.h"

/* Makes one mount read-only. Gives 0 for a path that is no mount point, 1 for one that is. */
static int seal(const char *path, struct error *err)
{
	const unsigned long kept = ST_NOSUID | ST_NODEV | ST_NOEXEC;
	struct statvfs fs;

	if (!statvfs(path, &fs) &&
	    !mount(NULL, path, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | (fs.f_flag & kept), NULL))
		return 1;
	if (errno == EINVAL || errno == ENOENT)
		return 0;
	return error_errno(err, "cannot make '%s' read-only", path);
}

static int seal_devices(const char *folder, struct error *err)
{
	AUTO(strvec) names = {};

	if (dir_list(&names, AT_FDCWD, folder, err) < 0)
		return -1;
	strvec_for_each(name, &names) {
		AUTO_FREE char *path = path_join(folder, name);
		struct stat st;
		int sealed;

		if (!strcmp(name, "pts") || !strcmp(name, "shm") || lstat(path, &st) < 0 ||
		    S_ISLNK(st.st_mode))
			continue;
		if ((sealed = seal(path, err)) < 0 ||
		    (!sealed && S_ISDIR(st.st_mode) && seal_devices(path, err) < 0))
			return -1;
	}
	return 0;
}

/* Even without capabilities, root owns the kernel's settings, the device nodes and these. */
static int seal_for_root(bool on_host_root, struct error *err)
{
	static const char *const from_host[] = { "/", "/run", "/run/firejail/dbus" };

	for (size_t i = 0; on_host_root && i < ARRAY_SIZE(from_host); i++)
		if (seal(from_host[i], err) < 0)
			return -1;
	return seal("/proc", err) < 0 ? -1 : seal_devices("/dev", err);
}

static int cover(const char *path, struct error *err)
{
	if (!mount("/dev/null", path, NULL, MS_BIND, NULL) || errno == ENOENT ||
	    (errno == ENOTDIR && !mount("tmpfs", path, "tmpfs", MS_RDONLY, NULL)))
		return 0;
	return error_errno(err, "cannot hide '%s'", path);
}

/* Whoever asks for this also checks afterwards that the file is unchanged. */
static void seal_file(const char *path)
{
	AUTO(error) err = {};

	if (!mount(path, path, NULL, MS_BIND, NULL))
		error_ignore(seal(path, &err), &err);
}

/* Mounts the descriptor `buried` at `path`. The supervisor has checked the path for links. */
static int raise_mount(int buried, const char *path, struct error *err)
{
	AUTO_FREE char *source = xasprintf("/proc/self/fd/%d", buried), *parent = path_parent(path);
	struct stat st;

	if (fstat(buried, &st) < 0)
		return error_errno(err, "cannot find '%s'", path);
	if (!file_exists(AT_FDCWD, path) &&
	    (dir_make(AT_FDCWD, S_ISDIR(st.st_mode) ? path : parent, 0755, err) < 0 ||
	     (!S_ISDIR(st.st_mode) && file_write(AT_FDCWD, path, "", 0, 0644, err) < 0)))
		return -1;
	if (mount(source, path, NULL, MS_BIND | MS_REC, NULL) < 0)
		return error_errno(err, "cannot mount '%s'", path);
	return 0;
}

static int mount_overlay(const char *target, const char *options, const struct strvec *nested,
			 struct error *err)
{
	AUTO_CLOSE int beneath = open(target, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (beneath < 0 || mount("overlay", target, "overlay", MS_NOSUID | MS_NODEV, options) < 0)
		return error_errno(err, "cannot mount an overlay at '%s'", target);
	for (size_t i = 0; i + 1 < nested->nr; i += 2) {
		const char *path = nested->v[i + 1];
		AUTO_CLOSE int buried = -1;

		if (strcmp(nested->v[i], target) != 0)
			continue;
		buried = openat(beneath, path + strlen(target) + 1, O_PATH | O_CLOEXEC);
		if (raise_mount(buried, path, err) < 0)
			return -1;
	}
	return 0;
}

int mounts_finish(const struct orders *orders, struct error *err)
{
	const struct strvec *overlays = &orders->list[ORDERS_OVERLAYS];

	/* bubblewrap's mounts belong to an outer user namespace; a copy of them is ours. */
	if (orders_isolate(orders, CLONE_NEWUSER) && unshare(CLONE_NEWNS) < 0)
		return error_errno(err, "the wrapper left no right to mount");
	if (orders->settings.root && seal_for_root(!orders->settings.provided.relocation, err) < 0)
		return -1;
	for (size_t i = 0; i + 1 < overlays->nr; i += 2)
		if (mount_overlay(overlays->v[i], overlays->v[i + 1], &orders->list[ORDERS_NESTED],
				  err) < 0)
			return -1;
	/* The kernel makes these unreadable, which would fail `rm -r` on the cache. */
	strvec_for_each(path, &orders->list[ORDERS_WORK])
		chmod(path, 0700);
	strvec_for_each(path, &orders->list[ORDERS_MASKS])
		if (cover(path, err) < 0)
			return -1;
	strvec_for_each(path, &orders->list[ORDERS_SEALED])
		seal_file(path);
	return overlays->nr ? cover(ORDERS_STAGE, err) : 0;
}

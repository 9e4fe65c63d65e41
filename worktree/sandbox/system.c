/* The system folders of a layout, less their secrets. */
#include <dirent.h>

#include "lib/file.h"
#include "lib/path.h"
#include "worktree/sandbox/backend.h"
#include "worktree/sandbox/layout.h"
#include "worktree/sandbox/memo.h"

/* A new file changes its folder's time at once, but a chmod does not, so the list expires. */
#define MEMO_SECONDS 60
/* /opt can hold millions of files. This reaches /opt/PROGRAM/FOLDER/FILE. */
#define OPT_DEPTH 3

/* Of /nix and /gnu only the store: the rest holds a daemon's socket. */
static const char *const system_folders[] = { "/usr",	 "/etc",       "/opt",	    "/bin",
					      "/sbin",	 "/lib",       "/lib32",    "/lib64",
					      "/libx32", "/nix/store", "/gnu/store" };

/* Where lscpu and numerical libraries learn of cores, caches and memory nodes. */
#define PROCESSOR_FOLDER "/sys/devices/system"

/* Where a driver's library looks for its hardware. */
static const char *const device_folders[] = { "/sys/bus", "/sys/class", "/sys/dev", "/sys/devices",
					      "/sys/module" };

/* Anyone may read these, but they often hold a service's token or a proxy's password. */
static const char *const open_secrets[] = { "/etc/environment", "/etc/default",	   "/etc/sysconfig",
					    "/etc/systemd",	"/etc/apt",	   "/etc/dnf",
					    "/etc/yum.repos.d", "/etc/pip.conf",   "/etc/npmrc",
					    "/etc/boto.cfg",	"/etc/condarc",	   "/etc/conda",
					    "/etc/docker",	"/etc/kubernetes", "/etc/rancher" };

bool path_is_system(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(system_folders); i++)
		if (path_is_within(path, system_folders[i]))
			return true;
	return false;
}

static bool is_secret(const char *path, const struct stat *st)
{
	for (size_t i = 0; i < ARRAY_SIZE(open_secrets); i++)
		if (!strcmp(path, open_secrets[i]))
			return true;
	return !S_ISLNK(st->st_mode) &&
	       (!(st->st_mode & S_IROTH) || S_ISSOCK(st->st_mode) || S_ISFIFO(st->st_mode));
}

/* A program that was unpacked under a strict umask is private, but holds no secret. */
static bool is_private_install(const char *path, const struct stat *st)
{
	AUTO_FREE char *parent = path_parent(path), *programs = path_join(path, "bin");

	return !strcmp(parent, "/opt") && !(st->st_mode & S_IROTH) &&
	       file_exists(AT_FDCWD, programs);
}

static void find_secrets(struct memo *memo, const char *folder, int depth)
{
	const struct dirent *entry;
	DIR *dir;

	memo_watch(memo, folder);
	if (!(dir = opendir(folder))) {
		if (errno != ENOENT)
			strvec_push(&memo->findings, folder);
		return;
	}
	while ((entry = readdir(dir))) {
		AUTO_FREE char *path = NULL;
		struct stat st;

		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..") ||
		    fstatat(dirfd(dir), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) < 0)
			continue;
		path = path_join(folder, entry->d_name);
		if (is_private_install(path, &st))
			continue;
		if (is_secret(path, &st))
			strvec_push(&memo->findings, path);
		else if (S_ISDIR(st.st_mode) && depth > 1)
			find_secrets(memo, path, depth - 1);
	}
	closedir(dir);
}

/* The command keeps the user's access to files, which for root is all of them. */
static void mask_secrets(struct layout *layout)
{
	AUTO(memo) memo = { .topic = "secrets", .lifetime = MEMO_SECONDS };

	memo.key = geteuid() ? "user" : "root";
	if (!memo_recall(&memo)) {
		find_secrets(&memo, "/etc", INT_MAX);
		find_secrets(&memo, "/usr/local/etc", INT_MAX);
		find_secrets(&memo, "/opt", OPT_DEPTH);
		memo_keep(&memo);
	}
	strvec_for_each(path, &memo.findings)
		layout_mask(layout, path);
	layout_censor_maven(layout, "/etc/maven/settings.xml");
}

void layout_add_system(struct layout *layout)
{
	AUTO_FREE char *above_home = path_parent(layout->user_home);

	for (size_t i = 0; i < ARRAY_SIZE(system_folders); i++)
		layout_show(layout, ORIGIN_IMPLIED, system_folders[i]);
	for (size_t i = 0; layout->spec->devices.nr && i < ARRAY_SIZE(device_folders); i++)
		layout_show(layout, ORIGIN_IMPLIED, device_folders[i]);
	layout_show(layout, ORIGIN_IMPLIED, PROCESSOR_FOLDER);
	layout_add(layout, ORIGIN_IMPLIED, MOUNT_PRIVATE, NULL, "/tmp");
	layout_add(layout, ORIGIN_IMPLIED, MOUNT_PRIVATE, NULL, "/var/tmp");

	/* Some accounts have "/", "/bin" or "/usr/sbin" for a home, which must stay. */
	if (strcmp(above_home, "/") != 0 && strcmp(above_home, "/usr") != 0)
		layout_mask(layout, layout->user_home);
	if (layout->spec->backend->provides.confinement)
		mask_secrets(layout);
}

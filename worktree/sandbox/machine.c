#include "worktree/sandbox/machine.h"

#include <sys/resource.h>
#include <sys/statvfs.h>

#include "lib/file.h"
#include "lib/path.h"

#define CGROUPS "/sys/fs/cgroup"
#define PROCESSES_LEAST 4096
#define PROCESSES_A_PROCESSOR 64
#define RESERVED_FILES 100000

/* The least number in the file `name` of a cgroup and of those above it; "max" is none. */
static uint64_t least_on_the_way(const char *mount, const char *group, const char *name)
{
	AUTO_FREE char *folder = xasprintf("%s%s/", mount, strcmp(group, "/") ? group : "");
	uint64_t least = UINT64_MAX;

	while (strlen(folder) > strlen(mount)) {
		AUTO_FREE char *path = NULL;
		AUTO(strbuf) text = {};
		AUTO(error) err = {};
		uint64_t number;

		*strrchr(folder, '/') = '\0';
		path = path_join(folder, name);
		if (!file_read(&text, AT_FDCWD, path, KIB, &err) &&
		    (number = strtoull(strbuf_str(&text), NULL, 10)))
			least = MIN(least, number);
	}
	return least;
}

/* A line of /proc/self/cgroup is "ID:CONTROLLER:GROUP", with no controller for version 2. */
static uint64_t cgroup_limit(const char *controller, const char *old_name, const char *name)
{
	AUTO_FREE char *old_mount = path_join(CGROUPS, controller);
	AUTO_FREE char *old_prefix = xasprintf(":%s:", controller);
	AUTO(strbuf) text = {};
	AUTO(strvec) lines = {};
	AUTO(error) err = {};
	const char *unified = NULL;

	error_ignore(file_read(&text, AT_FDCWD, "/proc/self/cgroup", MIB, &err), &err);
	strvec_split(&lines, strbuf_str(&text), "\n");
	strvec_for_each(line, &lines) {
		const char *group = after_prefix(strchrnul(line, ':'), old_prefix);

		if (group)
			return least_on_the_way(old_mount, group, old_name);
		if (starts_with(line, "0::"))
			unified = after_prefix(line, "0::");
	}
	return unified ? least_on_the_way(CGROUPS, unified, name) : UINT64_MAX;
}

static uint64_t within_rlimit(uint64_t amount, int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) || limit.rlim_cur == RLIM_INFINITY
		       ? amount
		       : MIN(amount, limit.rlim_cur);
}

uint64_t machine_memory_limit(void)
{
	uint64_t installed = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	uint64_t allowed = cgroup_limit("memory", "memory.limit_in_bytes", "memory.max");

	return within_rlimit(MIN(installed, allowed), RLIMIT_RSS) / 5 * 4;
}

uint64_t machine_process_limit(void)
{
	uint64_t wanted = PROCESSES_A_PROCESSOR * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
	uint64_t allowed =
		within_rlimit(cgroup_limit("pids", "pids.max", "pids.max"), RLIMIT_NPROC);

	return MIN(MAX(wanted, PROCESSES_LEAST), allowed / 2);
}

struct room machine_room(const char *path)
{
	struct statvfs fs = {};

	if (statvfs(path, &fs) < 0)
		return (struct room){ UINT64_MAX, UINT64_MAX };
	return (struct room){ fs.f_blocks ? (uint64_t)fs.f_bavail * fs.f_frsize : UINT64_MAX,
			      fs.f_files ? fs.f_favail : UINT64_MAX };
}

struct room machine_reserve(struct room room)
{
	uint64_t bytes = MIN(MAX(room.bytes / 10, 256 * MIB), (uint64_t)4096 * MIB);

	return (struct room){ MIN(bytes, room.bytes / 2), MIN(RESERVED_FILES, room.files / 10) };
}

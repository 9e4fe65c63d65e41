#include <linux/capability.h>

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include "worktree/sandbox/shim/shim.h"

#define UNPROVEN "the command would run unconfined: "

static int check_namespaces(const struct orders *orders, struct error *err)
{
	for (int i = 0; i < ORDERS_NAMESPACES; i++) {
		ino_t ours = orders_namespace(i), outer = orders->settings.namespaces[i];

		if (orders_isolate(orders, namespace_kinds[i].flag) &&
		    (!ours || !outer || ours == outer))
			return error_set(err, UNPROVEN "it has no %s namespace of its own%s",
					 namespace_kinds[i].name,
					 !i && !orders->settings.provided.init
						 ? " (firejail does nothing inside a container or "
						   "another sandbox)"
						 : "");
	}
	return 0;
}

/* A mount stacked on the root is not seen at "/", but "/.." leads into it. */
static bool has_second_root(void)
{
	struct statx root = {}, above = {};

	statx(AT_FDCWD, "/", 0, STATX_MNT_ID, &root);
	statx(AT_FDCWD, "/..", 0, STATX_MNT_ID, &above);
	return root.stx_mnt_id != above.stx_mnt_id;
}

static int check_mounts(const struct orders *orders, struct error *err)
{
	const struct strvec *hidden = &orders->list[ORDERS_HIDDEN];
	struct statvfs fs;

	if (has_second_root())
		return error_set(err, UNPROVEN "'/..' leads to another file system");
	for (size_t i = 0; i + 1 < hidden->nr; i += 2) {
		AUTO_FREE char *identity = orders_file_identity(hidden->v[i]);

		if (identity && !strcmp(identity, hidden->v[i + 1]))
			return error_set(err, UNPROVEN "'%s' is visible", hidden->v[i]);
	}
	strvec_for_each(path, &orders->list[ORDERS_READ_ONLY])
		if (!statvfs(path, &fs) && !(fs.f_flag & ST_RDONLY))
			return error_set(err, UNPROVEN "'%s' is writable", path);
	return 0;
}

static int drop_privileges(const struct orders *orders, struct error *err)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct none[2] = {};

	for (int capability = 0;
	     orders_needs_mounts(orders) && prctl(PR_CAPBSET_READ, capability) >= 0; capability++)
		if (prctl(PR_CAPBSET_DROP, capability) < 0)
			return error_errno(err, "cannot give up privileges");
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || syscall(SYS_capset, &header, none) < 0)
		return error_errno(err, "cannot give up privileges");
	if ((orders_isolate(orders, CLONE_NEWUSER) && !getuid()) ||
	    (orders->settings.provided.init && getpid() != 1))
		return error_set(err, UNPROVEN "it would be root, or able to kill its supervisor");
	return 0;
}

static void lower_limit(int resource, rlim_t value)
{
	struct rlimit limit;

	if (!getrlimit(resource, &limit) && value < limit.rlim_max)
		setrlimit(resource, &(struct rlimit){ value, value });
}

/* If the machine runs out of memory all the same, the kernel is to kill a role first. */
static void volunteer_for_killing(void)
{
	AUTO_CLOSE int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	if (fd >= 0)
		dprintf(fd, "1000");
}

int confine_prove(const struct orders *orders, struct error *err)
{
	uint64_t threads = census_thread_limit(&orders->settings.limits);

	volunteer_for_killing();
	if (check_namespaces(orders, err) < 0 ||
	    (orders_needs_mounts(orders) && mounts_finish(orders, err) < 0) ||
	    drop_privileges(orders, err) < 0 || check_mounts(orders, err) < 0)
		return -1;
	/* One byte, unlike none, also keeps a crash from starting the host's core handler. */
	lower_limit(RLIMIT_CORE, 1);
	/* The kernel's limit does not bind root, so it only backs up the census. */
	if (threads && orders_isolate(orders, CLONE_NEWUSER))
		lower_limit(RLIMIT_NPROC, 2 * threads);
	return 0;
}

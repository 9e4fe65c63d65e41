/*
 * Noting the paths that the command uses. Each call that takes one waits while the shim
 * resolves the path, and then goes on unchanged.
 */
#include <search.h>
#include <seccomp.h>
#include <sys/uio.h>

#include "lib/file.h"
#include "lib/path.h"
#include "worktree/sandbox/shim/shim.h"

#define NONE (-1)

/* clang-format off */
const struct watched_call watched_calls[] = {
	{ "open", NONE, 0, USE_READ, .open_flags = 1 },
	{ "openat", 0, 1, USE_READ, .open_flags = 2 },
	{ "openat2", 0, 1, USE_READ },
	{ "execve", NONE, 0, USE_READ | USE_RUN },
	{ "execveat", 0, 1, USE_READ | USE_RUN },
	{ "getdents", 0, NONE, USE_LISTED },
	{ "getdents64", 0, NONE, USE_LISTED },
	{ "rename", NONE, 0, USE_READ | USE_MOVED },
	{ "renameat", 0, 1, USE_READ | USE_MOVED },
	{ "renameat2", 0, 1, USE_READ | USE_MOVED },
	{ "link", NONE, 0, USE_READ },
	{ "linkat", 0, 1, USE_READ },
	{ "newfstatat", 0, 1, .stat_flags = 3 },
	{ "fstatat64", 0, 1, .stat_flags = 3 },
	{ "statx", 0, 1, .stat_flags = 2 },
	{ "stat", NONE }, { "lstat", NONE }, { "stat64", NONE }, { "lstat64", NONE },
	{ "access", NONE }, { "faccessat", 0, 1 }, { "faccessat2", 0, 1 },
	{ "readlink", NONE }, { "readlinkat", 0, 1 },
	{ "chmod", NONE }, { "fchmodat", 0, 1 },
	{ "unlink", NONE }, { "unlinkat", 0, 1 },
	{ "chdir", NONE },
	{},
};
/* clang-format on */

static char *read_link(const char *path)
{
	char text[PATH_MAX];
	ssize_t len = readlink(path, text, sizeof(text));

	return len < 0 ? NULL : xstrndup(text, len);
}

/* Three system calls, where realpath() makes one for each folder on the way. */
static char *resolve(const char *path, int flags)
{
	AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC | flags);
	char link[32];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	return fd < 0 ? NULL : read_link(link);
}

/* Resolves as much of a missing path as is there. */
static char *resolve_missing(const char *path)
{
	for (size_t len = strlen(path); len--;) {
		AUTO_FREE char *folder = path[len] == '/' ? xstrndup(path, len + 1) : NULL;
		AUTO_FREE char *real = folder ? resolve(folder, 0) : NULL;

		if (real)
			return path_join(real, path + len + 1);
	}
	return xstrdup(path);
}

char *call_path(const struct seccomp_notif *call, int folder_at, int name_at)
{
	int folder = folder_at == NONE ? AT_FDCWD : (int)call->data.args[folder_at];
	char name[PATH_MAX] = "";
	const char *rest;

	if (name_at != NONE && call->data.args[name_at]) {
		struct iovec ours = { name, sizeof(name) - 1 };
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process */
		struct iovec theirs = { (void *)(uintptr_t)call->data.args[name_at], ours.iov_len };

		if (process_vm_readv((pid_t)call->pid, &ours, 1, &theirs, 1, 0) <= 0)
			return NULL;
	}
	for (size_t len = strlen(name); len > 1 && name[len - 1] == '/'; len--)
		name[len - 1] = '\0';
	if ((rest = after_prefix(name, "/proc/self/")))
		return xasprintf("/proc/%u/%s", call->pid, rest);
	if ((rest = after_prefix(name, "/dev/fd/")))
		return xasprintf("/proc/%u/fd/%s", call->pid, rest);
	if (*name == '/')
		return xstrdup(name);
	if (folder == AT_FDCWD)
		return xasprintf("/proc/%u/cwd/%s", call->pid, name);
	return xasprintf("/proc/%u/fd/%d%s%s", call->pid, folder, *name ? "/" : "", name);
}

static int by_path(const void *a, const void *b)
{
	return strcmp(((const struct footstep *)a)->path, ((const struct footstep *)b)->path);
}

/* As a footprint spells it; NULL for what tells nothing of the project or the host. */
static char *spell(const struct watch *watch, const char *real)
{
	static const char *const transient[] = { "/proc", "/sys", "/dev" };
	const char *root = watch->orders->list[ORDERS_CWD].v[0];
	const char *home = watch->orders->list[ORDERS_HOME].v[0];

	if (path_is_within(real, root))
		return xstrdup(real + strlen(root) + !!real[strlen(root)]);
	if (path_is_within(real, home) && real[strlen(home)])
		return xasprintf("~%s", real + strlen(home));
	for (size_t i = 0; i < ARRAY_SIZE(transient); i++)
		if (path_is_within(real, transient[i]))
			return NULL;
	return *real == '/' ? xstrdup(real) : NULL;
}

static void note(struct watch *watch, const char *real, unsigned uses)
{
	AUTO_FREE char *path = spell(watch, real);
	struct footstep **found =
		path ? tfind(&(struct footstep){ path }, &watch->steps, by_path) : NULL;
	struct footstep *step = found ? *found : NULL;

	if (!path)
		return;
	if (!step && watch->nr++ >= FOOTPRINT_STEPS_MAX) {
		watch->blind = true;
		return;
	}
	if (!step) {
		step = xcalloc(1, sizeof(*step));
		step->path = steal(path);
		if (!tsearch(step, &watch->steps, by_path))
			abort();
	}
	step->uses |= uses;
	step->reads += !!(uses & USE_READ);
}

static unsigned uses_of(const struct watched_call *kind, const struct seccomp_notif *call)
{
	uint64_t flags = kind->open_flags ? call->data.args[kind->open_flags] : 0;

	return flags & (O_PATH | O_DIRECTORY | O_TRUNC) ? 0 : kind->uses;
}

/*
 * A signal can fail a call with EINTR while it waits for the shim, and no program expects that
 * of stat(). SIGCHLD comes all the time, and dash and Python handle it without SA_RESTART, so
 * that flag is added. The calls that wait for a signal, such as poll(), ignore it.
 */
static void restart_after_sigchld(const struct seccomp_notif *call)
{
	/* The start of the kernel's struct sigaction, which libc has made on the stack. */
	struct {
		void (*handler)(int);
		unsigned long flags;
	} action;
	struct iovec ours = { &action, sizeof(action) };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process */
	struct iovec theirs = { (void *)(uintptr_t)call->data.args[1], sizeof(action) };

	if (call->data.arch != seccomp_arch_native() ||
	    process_vm_readv((pid_t)call->pid, &ours, 1, &theirs, 1, 0) != sizeof(action) ||
	    action.handler == SIG_DFL || action.handler == SIG_IGN || action.flags & SA_RESTART)
		return;
	action.flags |= SA_RESTART;
	process_vm_writev((pid_t)call->pid, &ours, 1, &theirs, 1, 0);
}

void watch_note(struct watch *watch, const struct seccomp_notif *call, const char *name)
{
	const struct watched_call *kind = watched_calls;
	AUTO_FREE char *path = NULL, *real = NULL, *as_named = NULL;

	if (!strcmp(name, "rt_sigaction"))
		restart_after_sigchld(call);
	while (kind->name && strcmp(kind->name, name) != 0)
		kind++;
	if (!kind->name)
		return;
	if (!(path = call_path(call, kind->folder, kind->path))) {
		/* A process can forbid others to read its memory. */
		watch->blind |= errno == EPERM;
		return;
	}
	if (!(real = resolve(path, 0))) {
		real = resolve_missing(path);
		note(watch, real, USE_MISSED);
		return;
	}
	note(watch, real, uses_of(kind, call));
	/* Which compiler "cc" means is part of what was run. */
	if (kind->uses & USE_RUN && (as_named = resolve(path, O_NOFOLLOW)) &&
	    strcmp(as_named, real) != 0)
		note(watch, as_named, USE_RUN);
}

static void add_step(const void *node, VISIT visit, void *text)
{
	if (visit == postorder || visit == leaf)
		footstep_format(text, *(struct footstep *const *)node);
}

void watch_hand_over(const struct watch *watch)
{
	AUTO(strbuf) text = {};
	AUTO(error) err = {};

	twalk_r(watch->steps, add_step, &text);
	footprint_format(&text, &(struct footprint){ .whole = !watch->blind });
	error_ignore(fd_write_all(watch->orders->footprint, text.buf, text.len, &err), &err);
}

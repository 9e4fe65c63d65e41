/* Which back end works on this machine, and what it can do. */
#include <sys/stat.h>

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "worktree/sandbox/backend.h"
#include "worktree/sandbox/memo.h"

#define PROBE_SECONDS 30

/* A success that has gone stale shows at the next start, but a passing failure would not. */
#define REFUSAL_SECONDS 3600

static const char *const names[] = { [SANDBOX_BUBBLEWRAP] = "bubblewrap",
				     [SANDBOX_FIREJAIL] = "firejail",
				     [SANDBOX_NONE] = "none" };

/* With the watched files, all that decides whether the kernel lets a launcher work. */
static const char *const kernel_switches[] = {
	"/proc/sys/kernel/random/boot_id",
	"/proc/sys/kernel/apparmor_restrict_unprivileged_userns",
	"/proc/sys/kernel/unprivileged_userns_clone",
	"/proc/sys/user/max_user_namespaces",
};

struct probe {
	enum sandbox_backend backend;
	const char *name;
	const char *folder; /* whose file system is in question, or NULL */
	int (*add_mounts)(struct sandbox_spec *spec, const char *folder, struct error *err);
	enum sandbox_overlays overlays;
	bool retry_failure;
};

const char *sandbox_name(enum sandbox_backend backend)
{
	return names[backend];
}

bool sandbox_can_relocate(enum sandbox_backend backend)
{
	return backend == SANDBOX_BUBBLEWRAP;
}

int probe_launcher(char **path, enum sandbox_backend backend, struct error *err)
{
	const char *program = backend == SANDBOX_BUBBLEWRAP ? "bwrap" : "firejail";

	if (backend == SANDBOX_NONE)
		return path_find_helper(path, SHIM_NAME, err);
	if (!(*path = path_find_program(program, NULL)))
		return error_set(err, "%s is not installed: '%s' is not in PATH", names[backend],
				 program);
	return 0;
}

static char *describe_machine(const char *launcher)
{
	struct strbuf key = { 0 };
	struct error err = { 0 };

	strbuf_addf(&key, "%s %u", launcher, geteuid());
	for (int i = 0; i < ORDERS_NAMESPACES; i++)
		strbuf_addf(&key, " %ju", (uintmax_t)orders_namespace(i));
	for (size_t i = 0; i < ARRAY_SIZE(kernel_switches); i++)
		error_ignore(file_read(&key, AT_FDCWD, kernel_switches[i], KIB, &err), &err);
	return strbuf_detach(&key);
}

/* With no command the shim proves the confinement and exits. */
static int start_empty(const struct probe *probe, const char *scratch, struct error *err)
{
	AUTO(sandbox_spec) spec = { 0 };
	AUTO(strbuf) output = { 0 };
	struct sandbox_status status;

	if (sandbox_spec_init(&spec, probe->backend, scratch, err) < 0)
		return -1;
	strvec_setenv(&spec.env, "PATH", "");
	spec.overlays = probe->overlays;
	if (probe->add_mounts && probe->add_mounts(&spec, probe->folder, err) < 0)
		return -1;
	return sandbox_run(&status, &output, &spec, PROBE_SECONDS, err);
}

static int make_scratch(char **out, const char *folder, struct error *err)
{
	*out = path_join(folder, "probe.XXXXXX");
	if (!mkdtemp(*out))
		return error_errno(err, "cannot make a folder in '%s'", folder);
	return 0;
}

static int add_overlay(struct sandbox_spec *spec, const char *folder UNUSED, struct error *err)
{
	struct sandbox_mount *mount = sandbox_spec_mount(spec, MOUNT_OVERLAY, NULL, "/tmp/probe");

	strvec_push_owned(&mount->lowers, path_join(spec->scratch, "lower"));
	mount->upper = path_join(spec->scratch, "upper");
	mount->work = path_join(spec->scratch, "work");
	if (dir_make(AT_FDCWD, mount->lowers.v[0], 0700, err) < 0 ||
	    dir_make(AT_FDCWD, mount->upper, 0700, err) < 0)
		return -1;
	return dir_make(AT_FDCWD, mount->work, 0700, err);
}

static int add_scratch_overlay(struct sandbox_spec *spec, const char *folder,
			       struct error *err UNUSED)
{
	strvec_push(&sandbox_spec_mount(spec, MOUNT_OVERLAY, NULL, "/tmp/probe")->lowers, folder);
	return 0;
}

/* The launcher's refusal becomes the memo's finding. Trouble of our own is an error. */
static int investigate(struct memo *memo, const struct probe *probe, struct error *err)
{
	AUTO_FREE char *cache = path_xdg("XDG_CACHE_HOME", ".cache"), *scratch = NULL;
	const char *folder = probe->add_mounts == add_overlay ? probe->folder : cache;
	AUTO(error) refusal = { 0 };

	if (dir_make(AT_FDCWD, folder, 0700, err) < 0 || make_scratch(&scratch, folder, err) < 0)
		return -1;
	if (start_empty(probe, scratch, &refusal) < 0)
		strvec_push(&memo->findings, refusal.message);
	if (!refusal.errnum)
		memo_keep(memo);
	error_ignore(tree_remove(AT_FDCWD, scratch, err), err);
	return 0;
}

static int run_probe(const struct probe *probe, struct error *err)
{
	AUTO_FREE char *launcher = NULL, *key = NULL, *topic = NULL;
	AUTO(memo) memo = { 0 };
	struct stat st = { 0 };

	if (probe_launcher(&launcher, probe->backend, err) < 0)
		return -1;
	if (probe->folder && stat(probe->folder, &st) < 0 &&
	    (dir_make(AT_FDCWD, probe->folder, 0700, err) < 0 || stat(probe->folder, &st) < 0))
		return error_errno(err, "cannot use '%s'", probe->folder);
	topic = xasprintf("%s-%d-%jx", probe->name, probe->overlays, (uintmax_t)st.st_dev);
	key = describe_machine(launcher);
	memo = (struct memo){ topic, key, REFUSAL_SECONDS, .lasts_if_empty = true };
	if (!memo_recall(&memo) || (memo.findings.nr && probe->retry_failure)) {
		memo_release(&memo);
		memo_watch(&memo, launcher);
		memo_watch(&memo, "/etc/apparmor.d");
		if (investigate(&memo, probe, err) < 0)
			return -1;
	}
	return memo.findings.nr ? error_set(err, "%s", memo.findings.v[0]) : 0;
}

static int check_backend(enum sandbox_backend backend, bool retry_failure, struct error *err)
{
	struct probe probe = { backend, names[backend], .retry_failure = retry_failure };

	return backend == SANDBOX_NONE ? 0 : run_probe(&probe, err);
}

/* Before giving up, a remembered failure is tried again: its cause may have been mended. */
static int choose_any(enum sandbox_backend *out, struct error *err)
{
	AUTO(error) first = { 0 };
	AUTO(error) second = { 0 };

	for (int retry = 0; retry <= 1; retry++) {
		if (!check_backend(*out = SANDBOX_BUBBLEWRAP, retry, &first) ||
		    !check_backend(*out = SANDBOX_FIREJAIL, retry, &second))
			return 0;
	}
	return error_set(err, "no sandbox works here, so nothing was run\n%s\n%s", first.message,
			 second.message);
}

int sandbox_choose(enum sandbox_backend *out, const char *name, struct error *err)
{
	if (!name)
		return choose_any(out, err);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			return check_backend(*out = (enum sandbox_backend)i, true, err);
	return error_usage(err, "unknown sandbox '%s'; use bubblewrap, firejail or none", name);
}

static bool succeeds(const struct probe *probe)
{
	struct error err = { 0 };

	return error_ignore(run_probe(probe, &err), &err);
}

bool probe_shim_overlay(void)
{
	AUTO_FREE char *cache = path_xdg("XDG_CACHE_HOME", ".cache");

	return succeeds(&(struct probe){ SANDBOX_BUBBLEWRAP, "overlay", cache, add_overlay,
					 OVERLAYS_BY_SHIM, false });
}

static enum sandbox_overlays choose_mounter(void)
{
	return probe_shim_overlay() ? OVERLAYS_BY_SHIM : OVERLAYS_BY_LAUNCHER;
}

bool sandbox_name_is_unconfined(const char *name)
{
	return name && !strcmp(name, sandbox_name(SANDBOX_NONE));
}

bool sandbox_can_overlay(enum sandbox_backend backend, const char *folder)
{
	return backend == SANDBOX_BUBBLEWRAP &&
	       succeeds(&(struct probe){ backend, "overlay", folder, add_overlay, choose_mounter(),
					 false });
}

bool probe_scratch_overlay(enum sandbox_backend backend, const char *folder)
{
	return backend == SANDBOX_BUBBLEWRAP &&
	       succeeds(&(struct probe){ backend, "lower", folder, add_scratch_overlay,
					 choose_mounter(), false });
}

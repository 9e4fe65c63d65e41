/* Trying what a back end can do on this machine. The answers are cached. */
#include "lib/file.h"
#include "lib/path.h"
#include "worktree/sandbox/backend.h"
#include "worktree/sandbox/memo.h"

#define PROBE_SECONDS 30

/* A failure is cached only this long. A stale success needs no expiry: the next start fails. */
#define REFUSAL_SECONDS 3600

/* With the watched files, all that decides whether the kernel lets a wrapper work. */
static const char *const kernel_switches[] = {
	"/proc/sys/kernel/random/boot_id",
	"/proc/sys/kernel/apparmor_restrict_unprivileged_userns",
	"/proc/sys/kernel/unprivileged_userns_clone",
	"/proc/sys/user/max_user_namespaces",
};

struct probe {
	const struct sandbox_backend *backend;
	const char *name;
	const char *folder; /* whose file system is in question, or NULL */
	int (*add_mounts)(struct sandbox_spec *spec, const char *folder, struct error *err);
	enum sandbox_overlays overlays;
	bool retry_failure;
};

int probe_wrapper(char **path, const struct sandbox_backend *backend, struct error *err)
{
	if (!backend->wrapper)
		return path_find_helper(path, SHIM_NAME, err);
	if (!(*path = path_find_program(backend->wrapper, NULL)))
		return error_set(err, "%s is not installed: '%s' is not in PATH", backend->name,
				 backend->wrapper);
	return 0;
}

static char *describe_machine(const char *wrapper)
{
	struct strbuf key = {};
	struct error err = {};

	strbuf_addf(&key, "%s %u", wrapper, geteuid());
	for (int i = 0; i < ORDERS_NAMESPACES; i++)
		strbuf_addf(&key, " %ju", (uintmax_t)orders_namespace(i));
	for (size_t i = 0; i < ARRAY_SIZE(kernel_switches); i++)
		error_ignore(file_read(&key, AT_FDCWD, kernel_switches[i], KIB, &err), &err);
	return strbuf_detach(&key);
}

/* With no command the shim proves the confinement and exits. */
static int start_empty(const struct probe *probe, const char *scratch, struct error *err)
{
	AUTO(sandbox_spec) spec = {};
	AUTO(strbuf) output = {};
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

/* A refusal by the wrapper is cached as a finding. A failure of our own is an error. */
static int investigate(struct memo *memo, const struct probe *probe, struct error *err)
{
	AUTO_FREE char *cache = path_xdg("XDG_CACHE_HOME", ".cache"), *scratch = NULL;
	const char *folder = probe->add_mounts == add_overlay ? probe->folder : cache;
	AUTO(error) refusal = {};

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
	AUTO_FREE char *wrapper = NULL, *key = NULL, *topic = NULL;
	AUTO(memo) memo = {};
	struct stat st = {};

	if (probe_wrapper(&wrapper, probe->backend, err) < 0)
		return -1;
	if (probe->folder && stat(probe->folder, &st) < 0 &&
	    (dir_make(AT_FDCWD, probe->folder, 0700, err) < 0 || stat(probe->folder, &st) < 0))
		return error_errno(err, "cannot use '%s'", probe->folder);
	topic = xasprintf("%s-%d-%jx", probe->name, probe->overlays, (uintmax_t)st.st_dev);
	key = describe_machine(wrapper);
	memo = (struct memo){ topic, key, REFUSAL_SECONDS, .lasts_if_empty = true };
	if (!memo_recall(&memo) || (memo.findings.nr && probe->retry_failure)) {
		memo_release(&memo);
		memo_watch(&memo, wrapper);
		memo_watch(&memo, "/etc/apparmor.d");
		if (investigate(&memo, probe, err) < 0)
			return -1;
	}
	return memo.findings.nr ? error_set(err, "%s", memo.findings.v[0]) : 0;
}

int probe_start(const struct sandbox_backend *backend, bool retry, struct error *err)
{
	return run_probe(&(struct probe){ backend, backend->name, .retry_failure = retry }, err);
}

static bool succeeds(const struct probe *probe)
{
	struct error err = {};

	return error_ignore(run_probe(probe, &err), &err);
}

bool probe_shim_overlay(const struct sandbox_backend *backend)
{
	AUTO_FREE char *cache = path_xdg("XDG_CACHE_HOME", ".cache");

	return succeeds(
		&(struct probe){ backend, "overlay", cache, add_overlay, OVERLAYS_BY_SHIM, false });
}

static enum sandbox_overlays choose_mounter(const struct sandbox_backend *backend)
{
	return probe_shim_overlay(backend) ? OVERLAYS_BY_SHIM : OVERLAYS_BY_WRAPPER;
}

bool sandbox_can_overlay(const struct sandbox_backend *backend, const char *folder)
{
	return backend->provides.overlays &&
	       succeeds(&(struct probe){ backend, "overlay", folder, add_overlay,
					 choose_mounter(backend), false });
}

bool probe_scratch_overlay(const struct sandbox_backend *backend, const char *folder)
{
	return backend->provides.overlays &&
	       succeeds(&(struct probe){ backend, "lower", folder, add_scratch_overlay,
					 choose_mounter(backend), false });
}

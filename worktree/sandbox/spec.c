#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"
#include "worktree/sandbox/layout.h"
#include "worktree/sandbox/orders.h"

/* A place of its own, so that no checkout or toolchain can be mounted over it. */
#define RELOCATED_HOME "/run/home"
#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

/* Above the kernel's ephemeral ports, and far from those that test servers favour. */
#define FIRST_SERVICE_PORT 61913

static bool is_inherited(const char *entry)
{
	static const char *const prefixes[] = {
		"PATH=",
		"LANG=",
		"LANGUAGE=",
		"TZ=",
		"TERM=",
		"COLORTERM=",
		"USER=",
		"LC_ALL=",
		"LC_COLLATE=",
		"LC_CTYPE=",
		"LC_MESSAGES=",
		"LC_MONETARY=",
		"LC_NUMERIC=",
		"LC_TIME=",
		/* Without these, a role would use GPUs that a scheduler has given to others. */
		"CUDA_VISIBLE_DEVICES=",
		"HIP_VISIBLE_DEVICES=",
		"ROCR_VISIBLE_DEVICES=",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(entry, prefixes[i]))
			return true;
	return false;
}

bool sandbox_has_variable(const char *name)
{
	AUTO_FREE char *entry = xasprintf("%s=", name);

	return is_inherited(entry) || is_toolchain_variable(name) || !strcmp(name, "HOME") ||
	       !strcmp(name, "LOGNAME") || !strcmp(name, "PWD");
}

static void set_base_environment(struct strvec *env, const char *home)
{
	for (char **entry = environ; *entry; entry++)
		if (is_inherited(*entry))
			strvec_push(env, *entry);
	if (!strvec_getenv(env, "PATH"))
		strvec_setenv(env, "PATH", DEFAULT_PATH);
	if (!strvec_getenv(env, "USER"))
		strvec_setenv(env, "USER", "agent");
	strvec_pushf(env, "LOGNAME=%s", strvec_getenv(env, "USER"));
	strvec_setenv(env, "HOME", home);
}

int sandbox_spec_init(struct sandbox_spec *spec, const struct sandbox_backend *backend,
		      const char *scratch, struct error *err)
{
	*spec = (struct sandbox_spec){ .backend = backend, .scratch = realpath(scratch, NULL) };
	if (!spec->scratch)
		return error_errno(err, "cannot use '%s'", scratch);
	if (backend->provides.relocation) {
		spec->home = xstrdup(RELOCATED_HOME);
		sandbox_spec_mount(spec, MOUNT_PRIVATE, spec->home, NULL);
	} else {
		spec->home = path_join(spec->scratch, "home.XXXXXX");
		if (!mkdtemp(spec->home))
			return error_errno(err, "cannot make a home folder in '%s'", scratch);
		sandbox_spec_mount(spec, MOUNT_WRITE, spec->home, NULL);
	}
	set_base_environment(&spec->env, spec->home);
	return 0;
}

void sandbox_spec_release(struct sandbox_spec *spec)
{
	struct strvec *lists[] = { &spec->argv,	     &spec->env,    &spec->extra_args,
				   &spec->concealed, &spec->grants, &spec->devices,
				   &spec->programs,  &spec->sealed, &spec->home_links };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		strvec_release(lists[i]);
	for (size_t i = 0; i < spec->mounts_nr; i++)
		sandbox_mount_release(&spec->mounts[i]);
	for (size_t i = 0; i < spec->files_nr; i++) {
		free(spec->files[i].path);
		free(spec->files[i].content);
	}
	for (int i = 0; i < SERVICE_COUNT; i++)
		if (spec->host_listener[i] > 0)
			close(spec->host_listener[i]);
	free(spec->mounts);
	free(spec->files);
	free(spec->cwd);
	free(spec->home);
	free(spec->scratch);
	*spec = (struct sandbox_spec){};
}

void sandbox_mount_release(struct sandbox_mount *mount)
{
	free(mount->source);
	free(mount->target);
	free(mount->upper);
	free(mount->work);
	strvec_release(&mount->lowers);
}

struct sandbox_mount *sandbox_spec_mount(struct sandbox_spec *spec, enum mount_kind kind,
					 const char *source, const char *target)
{
	struct sandbox_mount *mount = ARRAY_APPEND(spec->mounts, spec->mounts_nr);

	mount->kind = kind;
	mount->source = xstrdup_or_null(source);
	mount->target = xstrdup(target ? target : source);
	return mount;
}

static char *make_absolute(const char *path)
{
	AUTO_FREE char *cwd = *path == '/' ? NULL : getcwd(NULL, 0);

	return path_join(cwd ? cwd : "", path);
}

int sandbox_spec_grant(struct sandbox_spec *spec, enum mount_kind kind, const char *path,
		       struct error *err)
{
	AUTO_FREE char *expanded = path_expand_home(path);
	AUTO_FREE char *real = realpath(expanded, NULL);

	if (!real)
		return errno == ENOENT ? 0 : error_errno(err, "cannot grant '%s'", path);
	if (kind == MOUNT_DEVICE && !starts_with(real, "/dev/"))
		return error_usage(err, "cannot grant the device '%s': it is not below /dev", path);
	if (kind != MOUNT_DEVICE &&
	    (!strcmp(real, "/") || path_is_within(real, "/proc") || path_is_within(real, "/dev")))
		return error_usage(err,
				   "cannot grant '%s': the host's sockets, processes or devices "
				   "would be in reach; name the folders that are needed",
				   path);
	strvec_push_owned(kind == MOUNT_DEVICE ? &spec->devices : &spec->grants,
			  make_absolute(expanded));
	return 0;
}

void sandbox_spec_show_program(struct sandbox_spec *spec, const char *path)
{
	strvec_push_owned(&spec->programs, make_absolute(path));
}

void sandbox_spec_conceal(struct sandbox_spec *spec, const char *path)
{
	char *real = realpath(path, NULL);

	if (real)
		strvec_push_owned(&spec->concealed, real);
}

void sandbox_spec_use_home(struct sandbox_spec *spec, const char *folder, bool layered)
{
	struct sandbox_mount *mount = &spec->mounts[0];

	if (!spec->backend->provides.relocation) {
		text_replace(&spec->home, folder);
		text_replace(&mount->target, folder);
		strvec_setenv(&spec->env, "HOME", folder);
	}
	mount->kind = layered ? MOUNT_OVERLAY : MOUNT_WRITE;
	text_replace(&mount->source, layered ? NULL : folder);
	if (layered)
		strvec_push(&mount->lowers, folder);
}

void sandbox_spec_home_file(struct sandbox_spec *spec, const char *path, const char *content)
{
	struct sandbox_file *file = ARRAY_APPEND(spec->files, spec->files_nr);

	file->path = xstrdup(path);
	file->content = xstrdup(content);
}

void sandbox_spec_connect_user(struct sandbox_spec *spec)
{
	for (int i = 0; i <= STDERR_FILENO; i++) {
		if (isatty(i))
			spec->terminal = true;
		else
			spec->fd[i] = i == STDIN_FILENO ? PROCESS_STDIN : i;
	}
}

int sandbox_spec_listen(struct sandbox_spec *spec, enum sandbox_service service, struct error *err)
{
	if (spec->port[service])
		return 0;
	if (!(spec->backend->provides.namespaces & CLONE_NEWNET))
		return sandbox_listen_here(&spec->host_listener[service], &spec->port[service],
					   err);
	spec->port[service] = FIRST_SERVICE_PORT + (int)service;
	return 0;
}

void sandbox_limits_init(struct sandbox_limits *limits, const uint64_t *own, const char *disk)
{
	const uint64_t usual[RESOURCES] = { machine_memory_limit(), machine_process_limit() };

	*limits = (struct sandbox_limits){ .reserve = machine_reserve(machine_room(disk)) };
	for (enum resource resource = 0; resource < RESOURCES; resource++) {
		limits->own[resource] = own[resource];
		if (own[resource] != LIMIT_LIFTED)
			limits->shared[resource] = MAX(usual[resource], own[resource]);
	}
}

int sandbox_check_limits(struct error *err)
{
	if (!file_exists(AT_FDCWD, "/proc/self/stat"))
		return error_set(err, "limits on memory and processes cannot be enforced without "
				      "/proc; mount it");
	return 0;
}

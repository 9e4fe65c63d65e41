/*
 * Only options that bubblewrap 0.6 has, but for the fallback in add_overlay().
 *
 * Some mounts are left to the shim, which gets capabilities within the new user
 * namespace for that and gives them up before the command starts:
 *
 *  - Overlays. bubblewrap's own sync every file that is copied up, and a whole
 *    file system at the end; and it has them only from 0.11.
 *  - Sealed files, of which there may be a thousand.
 *  - For root, read-only device nodes, which bubblewrap cannot make.
 *  - Where it has any of these to do, the masks over secrets, for each of which
 *    bubblewrap would read the mount table anew.
 */
#include "lib/file.h"
#include "lib/path.h"
#include "worktree/sandbox/backend.h"

#define PASSWD_FD 6
#define QUOTE(number) #number
#define STRING(number) QUOTE(number)

/* Who root is inside. Its files are still its own. */
#define STAND_IN_UID 1000
#define STAND_IN_GID 100

struct plan {
	const struct layout *layout;
	struct orders *orders;
	struct strvec options;
	unsigned layers;
};

static void plan_release(struct plan *plan)
{
	strvec_release(&plan->options);
}

/* Brings a layer within the shim's reach, under a name that needs no quoting. */
static char *stage(struct plan *plan, const char *option, const char *folder)
{
	char *staged = xasprintf(ORDERS_STAGE "/%u", plan->layers++);

	strvec_pushl(&plan->options, option, folder, staged, NULL);
	return staged;
}

static void add_escaped(struct strbuf *out, const char *text)
{
	for (; *text; text++) {
		if (strchr("\\,:", *text))
			strbuf_addch(out, '\\');
		strbuf_addch(out, *text);
	}
}

/* The two must be on one mount. */
static void stage_upper(struct strbuf *how, struct plan *plan, const char *upper, const char *work)
{
	static const char *const locked[] = { "work", "work/incompat", "work/incompat/volatile" };
	AUTO_FREE char *both = path_parent(upper), *staged = NULL;

	while (!path_is_within(work, both) && strrchr(both, '/') > both)
		*strrchr(both, '/') = '\0';
	staged = stage(plan, "--bind", both);
	strbuf_addf(how, ",upperdir=%s", staged);
	add_escaped(how, upper + strlen(both));
	strbuf_addf(how, ",workdir=%s", staged);
	add_escaped(how, work + strlen(both));
	for (size_t i = 0; i < ARRAY_SIZE(locked); i++)
		strvec_pushf(&plan->orders->list[ORDERS_WORK], "%s%s/%s", staged,
			     work + strlen(both), locked[i]);
}

/* On disk: a build may outgrow memory, and tmpfs is no full upper layer before Linux 6.6. */
static int stage_scratch_upper(struct strbuf *how, struct plan *plan, struct error *err)
{
	AUTO_FREE char *work = path_join(plan->layout->spec->scratch, "work.XXXXXX"), *upper = NULL;

	if (!mkdtemp(work) || mkdir(upper = xasprintf("%s.upper", work), 0755) < 0)
		return error_errno(err, "cannot make a folder in '%s'",
				   plan->layout->spec->scratch);
	stage_upper(how, plan, upper, work);
	return 0;
}

static int stage_overlay(struct plan *plan, const struct sandbox_mount *mount, struct error *err)
{
	AUTO(strbuf) how = {};

	strbuf_addstr(&how, "userxattr,volatile,lowerdir");
	for (size_t i = mount->lowers.nr; i--;) {
		AUTO_FREE char *staged = stage(plan, "--ro-bind", mount->lowers.v[i]);

		strbuf_addf(&how, "%c%s", i + 1 == mount->lowers.nr ? '=' : ':', staged);
	}
	if (mount->upper)
		stage_upper(&how, plan, mount->upper, mount->work);
	else if (stage_scratch_upper(&how, plan, err) < 0)
		return -1;
	strvec_pushl(&plan->options, "--tmpfs", mount->target, NULL);
	strvec_pushl(&plan->orders->list[ORDERS_OVERLAYS], mount->target, how.buf, NULL);
	return 0;
}

static bool shim_mounts_overlays(const struct sandbox_spec *spec)
{
	if (spec->overlays == OVERLAYS_AS_PROBED)
		return probe_shim_overlay(spec->backend);
	return spec->overlays == OVERLAYS_BY_SHIM;
}

static int add_overlay(struct plan *plan, const struct sandbox_mount *mount, struct error *err)
{
	AUTO_FREE char *used = mount->work ? path_join(mount->work, "work") : NULL;

	/* An earlier volatile mount leaves a mark there that refuses the next. */
	if (used && tree_remove(AT_FDCWD, used, err) < 0)
		return -1;
	plan->orders->settings.overlay = true;
	if (shim_mounts_overlays(plan->layout->spec))
		return stage_overlay(plan, mount, err);

	/* Some AppArmor profiles deny bubblewrap's children any capability. */
	strvec_for_each(lower, &mount->lowers)
		strvec_pushl(&plan->options, "--overlay-src", lower, NULL);
	if (mount->upper)
		strvec_pushl(&plan->options, "--overlay", mount->upper, mount->work, mount->target,
			     NULL);
	else
		strvec_pushl(&plan->options, "--tmp-overlay", mount->target, NULL);
	return 0;
}

/* A mask that nothing shows through can come last. */
static bool is_last_mask(const struct layout *layout, const struct place *place)
{
	if (place->origin != ORIGIN_SECRET)
		return false;
	for (const struct place *later = place + 1; later < layout->places + layout->nr; later++)
		if (path_is_within(later->mount.target, place->mount.target))
			return false;
	return true;
}

static int add_place(struct plan *plan, const struct place *place, struct error *err)
{
	static const char *const binds[] = { [MOUNT_READ] = "--ro-bind",
					     [MOUNT_WRITE] = "--bind",
					     [MOUNT_DEVICE] = "--dev-bind",
					     [MOUNT_LINK] = "--symlink" };
	const struct sandbox_mount *mount = &place->mount;
	const struct place *around = layout_around(plan->layout, place);
	struct stat st;

	if (around && around->mount.kind == MOUNT_OVERLAY)
		strvec_pushl(&plan->orders->list[ORDERS_NESTED], around->mount.target,
			     mount->target, NULL);
	if (mount->kind == MOUNT_OVERLAY)
		return add_overlay(plan, mount, err);
	if (mount->kind == MOUNT_MASK && !stat(mount->target, &st) && !S_ISDIR(st.st_mode))
		strvec_pushl(&plan->options, "--ro-bind", "/dev/null", mount->target, NULL);
	else if (mount->kind == MOUNT_MASK || mount->kind == MOUNT_PRIVATE)
		strvec_pushl(&plan->options, "--tmpfs", mount->target, NULL);
	else
		strvec_pushl(&plan->options, binds[mount->kind], mount->source, mount->target,
			     NULL);
	return 0;
}

static int add_places(struct plan *plan, struct error *err)
{
	const struct layout *layout = plan->layout;
	const struct place *end = layout->places + layout->nr;

	for (const struct place *place = layout->places; place < end; place++)
		if (!is_last_mask(layout, place) && add_place(plan, place, err) < 0)
			return -1;
	for (const struct place *place = layout->places; place < end; place++) {
		if (!is_last_mask(layout, place))
			continue;
		if (orders_needs_mounts(plan->orders))
			strvec_push(&plan->orders->list[ORDERS_MASKS], place->mount.target);
		else if (add_place(plan, place, err) < 0)
			return -1;
	}
	return 0;
}

/* Debian's pg_virtualenv works as any user, but only if these are there. They stay empty. */
static void add_expected_folders(struct plan *plan)
{
	static const char *const folders[] = { "/var/log/postgresql", "/var/run/postgresql" };
	const struct layout *layout = plan->layout;

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		bool wanted = !access(folders[0], F_OK);

		for (size_t j = 0; wanted && j < layout->nr; j++)
			wanted = !path_is_within(folders[i], layout->places[j].mount.target);
		if (wanted)
			strvec_pushl(&plan->options, "--perms", "0555", "--dir", folders[i], NULL);
	}
}

/* Java and ssh take the home folder from here, and a directory service is out of reach. */
static int add_account(struct plan *plan, int fd, struct error *err)
{
	const struct place *etc = layout_find(plan->layout, "/etc/passwd");
	const char *user = strvec_getenv(&plan->layout->env, "USER");
	AUTO_FREE char *text = NULL;
	struct stat st;

	if (lstat("/etc/passwd", &st) < 0 || !S_ISREG(st.st_mode) || !place_shows_host(etc))
		return 0;
	text = xasprintf("%s:x:%u:%u::%s:/bin/sh\n"
			 "root:x:0:0::/root:/bin/sh\n"
			 "nobody:x:65534:65534::/nonexistent:/bin/false\n",
			 user && !strpbrk(user, ":\n") ? user : "agent",
			 geteuid() ? geteuid() : STAND_IN_UID, geteuid() ? getegid() : STAND_IN_GID,
			 plan->layout->spec->home);
	strvec_pushl(&plan->options, "--ro-bind-data", STRING(PASSWD_FD), "/etc/passwd", NULL);
	if (pwrite(fd, text, strlen(text), 0) < 0)
		return error_errno(err, "cannot write a file in memory");
	return 0;
}

/* bubblewrap reads its options from a pipe, so it can load while they are worked out. */
static int start_early(struct startup *startup, struct error *err)
{
	struct process *wrapper = startup->wrapper;

	strvec_pushl(&wrapper->argv, "--args", STRING(WRAPPER_OPTIONS), WRAPPER_SHIM_PATH, NULL);
	if (fd_from_memory(&wrapper->fd[PASSWD_FD], "", 0, err) < 0 ||
	    process_pipe(&wrapper->fd[WRAPPER_OPTIONS], &startup->pipe, err) < 0 ||
	    process_start(wrapper, err) < 0)
		return -1;
	/* Our copy of the pipe's other end would keep a write to a dead wrapper waiting. */
	close_fd(&wrapper->fd[WRAPPER_OPTIONS]);
	return 0;
}

static int send_options(struct startup *startup, const struct layout *layout, struct error *err)
{
	struct orders *orders = startup->orders;
	AUTO(plan) plan = { .layout = layout, .orders = orders };
	struct strvec *options = &plan.options;
	AUTO(strbuf) packed = {};

	strvec_pushl(options, "--unshare-all", "--unshare-user", "--die-with-parent", "--as-pid-1",
		     "--proc", "/proc", "--dev", "/dev", NULL);
	if (orders->settings.root)
		strvec_pushl(options, "--uid", STRING(STAND_IN_UID), "--gid", STRING(STAND_IN_GID),
			     NULL);
	if (layout->spec->sealed.nr && shim_mounts_overlays(layout->spec))
		strvec_extend(&orders->list[ORDERS_SEALED], &layout->spec->sealed);
	if (add_places(&plan, err) < 0 ||
	    add_account(&plan, startup->wrapper->fd[PASSWD_FD], err) < 0)
		return -1;
	add_expected_folders(&plan);
	if (layout->spec->read_only_tmp)
		strvec_pushl(options, "--remount-ro", "/tmp", NULL);
	strvec_extend(options, &layout->spec->extra_args);
	strvec_pushl(options, "--remount-ro", "/",
		     orders_needs_mounts(orders) ? "--cap-add" : "--cap-drop", "ALL", NULL);
	strvec_for_each(option, options)
		strbuf_add(&packed, option, strlen(option) + 1);
	/* If it has died, the caller hears why from its own messages. */
	error_ignore(fd_write_all(startup->pipe, packed.buf, packed.len, err), err);
	return 0;
}

/* Killed alone just as it starts, bubblewrap leaves a child that waits for it for ever. */
static void end(pid_t wrapper, UNUSED bool stuck)
{
	kill(-wrapper, SIGKILL);
}

static const struct sandbox_methods methods = {
	.probe = probe_start,
	.start_early = start_early,
	.plan = send_options,
	.end = end,
};

const struct sandbox_backend sandbox_bubblewrap = {
	.name = "bubblewrap",
	.wrapper = "bwrap",
	.provides = {
		.confinement = true,
		.namespaces = CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC,
		.init = true,
		.relocation = true,
		.overlays = true,
	},
	.methods = &methods,
};

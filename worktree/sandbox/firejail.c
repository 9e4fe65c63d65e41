/*
 * firejail starts from the host's whole file system, so a layout is reached by
 * taking away: each top folder is either shown, or replaced by an empty one
 * into which the layout's places are whitelisted.
 */
#include "lib/file.h"
#include "lib/path.h"
#include "worktree/sandbox/backend.h"

#define PROFILE_FD 5
/* It reads the whole mount table again for each. */
#define SEALED_MAX 100

/* firejail rejects or expands these, but takes "?" for any character. */
#define AWKWARD "\\&!?\"'<>%^{};,*[]$#~"

/*
 * Never "read-only /": that stacks a writable copy of the tree on the root,
 * which "/.." leads into. Only root could write there, and for root the shim
 * makes it read-only and then gives up the two capabilities.
 */
static const char preamble[] = "net none\n"
			       "ipc-namespace\n"
			       "nonewprivs\n"
			       "private-dev\n"
			       "writable-var\n"
			       "deterministic-shutdown\n"
			       "keep-fd 3,4\n";
static const char root_capabilities[] = "caps.keep sys_admin,setpcap\n";

/* The devices that its private /dev can have, and the option that leaves each kind out. */
static const struct device_kind {
	const char *option, *prefixes[2];
} device_kinds[] = {
	{ "no3d", { "/dev/dri", "/dev/nvidia" } },
	{ "nosound", { "/dev/snd" } },
	{ "novideo", { "/dev/video" } },
	{ "noinput", { "/dev/input" } },
	{ "nou2f", { "/dev/hidraw", "/dev/usb" } },
	{ "notv", { "/dev/dvb" } },
	{ "nodvd", { "/dev/sr0" } },
};

static void add_rule(struct strbuf *profile, const char *verb, const char *path)
{
	strbuf_addf(profile, "%s ", verb);
	for (const char *at = path; *at; at++) {
		bool awkward = strchr(AWKWARD, *at) || (unsigned char)*at < ' ' ||
			       (*at == ' ' && (at[1] == ' ' || !at[1])) ||
			       (*at == '.' && at[-1] == '.');

		strbuf_add(profile, awkward ? "?" : at, 1);
	}
	strbuf_addch(profile, '\n');
}

/* Nothing shows through a blacklisted folder, so one that holds a mount goes entry by entry. */
static void hide(struct strbuf *profile, const struct layout *layout, const char *path)
{
	AUTO(strvec) entries = {};
	struct stat st;

	if (lstat(path, &st) < 0 || S_ISLNK(st.st_mode) || !strcmp(path, "/run/firejail") ||
	    place_shows_host(layout_find(layout, path)))
		return;
	if (!layout_shows_below(layout, path) && strcmp(path, "/run") != 0) {
		add_rule(profile, "blacklist", path);
		return;
	}
	if (strcmp(path, "/run") != 0)
		add_rule(profile, "read-only", path);
	list_paths(&entries, path);
	strvec_for_each(entry, &entries)
		hide(profile, layout, entry);
}

static bool can_whitelist(const char *path)
{
	return strchr(path + 1, '/') && !path_is_system(path) && !path_is_within(path, "/run") &&
	       !path_is_within(path, "/sys") && !path_is_within(path, "/dev");
}

static void add_top_folder(struct strbuf *profile, const struct layout *layout, const char *path)
{
	AUTO_FREE char *nothing = path_join(path, ".git-agent-nothing");

	if (!strcmp(path, "/proc") || !strcmp(path, "/dev") ||
	    place_shows_host(layout_find(layout, path)))
		return;
	if (can_whitelist(nothing) &&
	    (layout_shows_below(layout, path) || !strcmp(path, "/tmp") || !strcmp(path, "/var")))
		add_rule(profile, "whitelist", nothing);
	else
		hide(profile, layout, path);
}

/* Whitelisting a link whitelists all that it leads to. */
static bool leads_to_shown(const struct layout *layout, const char *link)
{
	AUTO_FREE char *real = realpath(link, NULL);

	return real && place_shows_host(layout_find(layout, real));
}

/* firejail has emptied /var/tmp by the time it whitelists, unless told to keep it. */
static void add_var_tmp(struct strbuf *profile, const struct layout *layout)
{
	strbuf_addstr(profile, layout_shows_below(layout, "/var/tmp") ? "keep-var-tmp\n"
								      : "whitelist /var/tmp\n");
}

static void add_place(struct strbuf *profile, const struct layout *layout,
		      const struct sandbox_mount *mount)
{
	if (mount->kind == MOUNT_LINK && !leads_to_shown(layout, mount->target))
		return;
	if (mount->kind == MOUNT_MASK)
		hide(profile, layout, mount->target);
	else if (mount->kind != MOUNT_PRIVATE && can_whitelist(mount->target))
		add_rule(profile, "whitelist", mount->target);
	if (mount->kind == MOUNT_READ)
		add_rule(profile, "read-only", mount->target);
	else if (mount->kind == MOUNT_WRITE)
		add_rule(profile, "read-write", mount->target);
}

static const struct device_kind *find_device_kind(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(device_kinds); i++)
		for (size_t j = 0; j < 2 && device_kinds[i].prefixes[j]; j++)
			if (starts_with(path, device_kinds[i].prefixes[j]))
				return &device_kinds[i];
	return NULL;
}

static int add_devices(struct strbuf *profile, const struct layout *layout, struct error *err)
{
	bool granted[ARRAY_SIZE(device_kinds)] = { false };

	for (size_t i = 0; i < layout->nr; i++) {
		const struct sandbox_mount *mount = &layout->places[i].mount;
		const struct device_kind *kind;

		if (mount->kind != MOUNT_DEVICE)
			continue;
		if (!(kind = find_device_kind(mount->target)))
			return error_set(err,
					 "firejail cannot pass on the device '%s'; use bubblewrap",
					 mount->target);
		granted[kind - device_kinds] = true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(device_kinds); i++)
		if (!granted[i])
			strbuf_addf(profile, "%s\n", device_kinds[i].option);
	return 0;
}

/* Its private /dev comes with an empty /dev/shm, into which nothing can be whitelisted. */
static int check_reach(const struct layout *layout, struct error *err)
{
	if (!layout_shows_below(layout, "/dev/shm"))
		return 0;
	return error_set(err, "firejail can show nothing below /dev/shm; keep the repository and "
			      "the cache (XDG_CACHE_HOME) elsewhere, or use bubblewrap");
}

static int write_profile(struct startup *startup, const struct layout *layout, struct error *err)
{
	struct process *wrapper = startup->wrapper;
	AUTO(strbuf) profile = {};
	AUTO(strvec) top = {};

	strbuf_addstr(&profile, preamble);
	strbuf_addstr(&profile, geteuid() ? "caps.drop all\n" : root_capabilities);
	add_var_tmp(&profile, layout);
	if (check_reach(layout, err) < 0 || add_devices(&profile, layout, err) < 0)
		return -1;
	list_paths(&top, "/");
	strvec_for_each(folder, &top)
		add_top_folder(&profile, layout, folder);
	if (layout->spec->read_only_tmp)
		add_rule(&profile, "read-only", "/tmp");
	for (size_t i = 0; i < layout->nr; i++)
		add_place(&profile, layout, &layout->places[i].mount);
	for (size_t i = 0; i < MIN(layout->spec->sealed.nr, SEALED_MAX); i++)
		add_rule(&profile, "read-only", layout->spec->sealed.v[i]);
	strvec_push(&wrapper->argv, "--quiet");
	strvec_pushf(&wrapper->argv, "--profile=/proc/self/fd/%d", PROFILE_FD);
	strvec_extend(&wrapper->argv, &layout->spec->extra_args);
	/* After "--" it would go through a shell, which would keep the shim's socket. */
	strvec_push(&wrapper->argv, WRAPPER_SHIM_PATH);
	return fd_from_memory(&wrapper->fd[PROFILE_FD], profile.buf, profile.len, err);
}

/* firejail passes SIGTERM on, and then empties the sandbox. */
static void end(pid_t wrapper, bool stuck)
{
	kill(wrapper, stuck ? SIGTERM : SIGKILL);
}

/* It cannot cover a folder that something is shown in. */
static bool hides_by_entry(const struct layout *layout, const char *folder)
{
	const struct place *place = layout_find(layout, folder);

	return layout_shows_below(layout, folder) &&
	       (path_is_within(folder, "/run") || (place && place->mount.kind == MOUNT_MASK));
}

static const struct sandbox_methods methods = {
	.probe = probe_start,
	.plan = write_profile,
	.end = end,
	.hides_by_entry = hides_by_entry,
};

const struct sandbox_backend sandbox_firejail = {
	.name = "firejail",
	.wrapper = "firejail",
	.provides = {
		.confinement = true,
		.namespaces = CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC,
	},
	.methods = &methods,
};

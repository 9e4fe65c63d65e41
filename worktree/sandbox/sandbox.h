/*
 * Running one command in confinement. One spec says what it may see and use;
 * each back end turns that into its wrapper's arguments.
 *
 *	sandbox_choose()	once a run
 *	sandbox_spec_init()	the private HOME and the base environment
 *	sandbox_spec_*()	what this command gets beside that
 *	sandbox_start()		returns when the shim has proven the confinement
 *	sandbox_fd()		poll it; sandbox_stop() ends the command early
 *	sandbox_wait()		returns when the last process inside is dead
 *
 * Every command also sees the system folders and the toolchains that its PATH
 * names, read-only. Mounts may be added in any order; a deeper one shows
 * through a shallower one, and is refused if a symlink lies on the way to it.
 */
#pragma once

#include "lib/error.h"
#include "lib/strbuf.h"
#include "lib/strvec.h"
#include "worktree/sandbox/machine.h"
#include "worktree/sandbox/tally.h"

/* What a back end provides. The shim proves each namespace before it relies on it. */
struct sandbox_traits {
	bool confinement; /* of files, privileges and system calls */
	int namespaces;	  /* CLONE_NEWPID and so on: those that the command has to itself */
	bool init;	  /* the shim is process 1, so that the command cannot signal it */
	bool relocation;  /* a mount's target may differ from its source */
	bool overlays;	  /* where the kernel allows them; see sandbox_can_overlay() */
};

struct sandbox_backend {
	const char *name;
	const char *wrapper; /* the program that builds the sandbox and starts the shim, or NULL */
	struct sandbox_traits provides;
	const struct sandbox_methods *methods; /* see backend.h */
};

/* In the order of preference, ending in NULL. The last confines nothing. */
extern const struct sandbox_backend *const sandbox_backends[];

/* The names of those that confine, ending in NULL; and the name of the other. */
extern const char *const sandbox_names[];
#define SANDBOX_UNCONFINED "none"

/* NULL if `name`, which may be NULL, is no back end's. */
const struct sandbox_backend *sandbox_find(const char *name);

/* The back end that `name` names, if it works here; for NULL, the first that works and confines. */
MUST_USE int sandbox_choose(const struct sandbox_backend **out, const char *name,
			    struct error *err);

/* Whether `name`, which may be NULL, is that of a back end that confines nothing. */
bool sandbox_name_is_unconfined(const char *name);

/* Whether overlays can be mounted with their layers below `folder`. The answer is cached. */
bool sandbox_can_overlay(const struct sandbox_backend *backend, const char *folder);

enum mount_kind {
	MOUNT_READ,
	MOUNT_WRITE,
	MOUNT_DEVICE,
	MOUNT_OVERLAY,

	/* For the sandbox's own use, but for the last. */
	MOUNT_PRIVATE, /* an empty folder whose writes are thrown away */
	MOUNT_MASK,    /* hides the host's file or folder */
	MOUNT_LINK,    /* a symlink whose text is `source` */
};

struct sandbox_mount {
	enum mount_kind kind;
	char *source, *target;
	/* An overlay's layers, lowest first. Without `upper` its writes are thrown away. */
	struct strvec lowers;
	char *upper, *work;
};

void sandbox_mount_release(struct sandbox_mount *mount);

struct sandbox_file {
	char *path, *content;
};

/* A limit that the user has set to "none". */
#define LIMIT_LIFTED UINT64_MAX

/* 0 is no limit. The shim holds a command to those on memory and processes. */
struct sandbox_limits {
	uint64_t own[RESOURCES];
	/* For all commands in `tally` together. Past one, the command that uses most is ended. */
	uint64_t shared[RESOURCES];
	struct room reserve; /* of the disk, in place of a shared limit */
	struct tally tally;
};

/* Gives `limits` the `own` ones and the defaults, which a greater one of `own` raises. */
void sandbox_limits_init(struct sandbox_limits *limits, const uint64_t *own, const char *disk);

#define SANDBOX_PORTS_MAX 16

enum sandbox_service {
	SERVICE_PROXY,
	SERVICE_GATEWAY,
	SERVICE_PORTS, /* the first of those whose port the caller sets, in a spec with CLONE_NEWNET
			*/
	SERVICE_COUNT = SERVICE_PORTS + SANDBOX_PORTS_MAX,
};

/* Who mounts overlays. Only probes choose. */
enum sandbox_overlays {
	OVERLAYS_AS_PROBED,
	OVERLAYS_BY_SHIM,
	OVERLAYS_BY_WRAPPER,
};

/* It owns its strings, but not the descriptors in `fd`. */
struct sandbox_spec {
	const struct sandbox_backend *backend;
	struct strvec argv, env, extra_args;
	char *cwd;
	char *home; /* the private HOME, as seen inside */
	struct sandbox_limits limits;

	/* The command's descriptors 0 to 3; 0 gives it /dev/null, or no descriptor 3. */
	int fd[4];
	bool terminal; /* those of 0 to 2 that are left out get one; see sandbox_terminal() */

	struct sandbox_mount *mounts;
	size_t mounts_nr;
	struct sandbox_file *files;
	size_t files_nr;
	struct strvec home_links; /* a path from HOME and its target, in turn */
	struct strvec concealed, grants, devices, programs;
	/* Files in a writable mount, as seen inside, to make read-only if the back end can. */
	struct strvec sealed;
	bool read_only_tmp; /* it is private either way */
	int footprint;	    /* lent: an empty file that gets the command's, see footprint.h; or 0 */
	/* Whether its package managers download, and so must be able to write to their caches. */
	enum {
		DOWNLOADS_NONE,
		DOWNLOADS_PASSING,
		DOWNLOADS_KEPT, /* in HOME, so the user's own caches are not shown */
	} downloads;
	char *scratch;
	enum sandbox_overlays overlays;
	bool lends_sockets; /* see sandbox_sockets() */
	bool pausable;	    /* its command starts only when sandbox_pause() says to go on */
	int port[SERVICE_COUNT], host_listener[SERVICE_COUNT];
};

/* `scratch` is a folder that the back end may add to, and that the caller removes. */
MUST_USE int sandbox_spec_init(struct sandbox_spec *spec, const struct sandbox_backend *backend,
			       const char *scratch, struct error *err);
void sandbox_spec_release(struct sandbox_spec *spec);

/* `target` NULL is the source's own path. The mount is lent until the next one is added. */
struct sandbox_mount *sandbox_spec_mount(struct sandbox_spec *spec, enum mount_kind kind,
					 const char *source, const char *target);

/* A user's grant, MOUNT_READ or MOUNT_DEVICE: the path may start with "~", be a link or dangle. */
MUST_USE int sandbox_spec_grant(struct sandbox_spec *spec, enum mount_kind kind, const char *path,
				struct error *err);

/* Makes a program's whole install visible, read-only, through its links and interpreter. */
void sandbox_spec_show_program(struct sandbox_spec *spec, const char *path);

/* The same for the Python that a virtual environment in the checkout was made from. */
void sandbox_spec_show_python(struct sandbox_spec *spec, const char *venv);

/*
 * Keeps a host folder out of sight even where it lies within a system folder, a
 * toolchain or a grant. Mounts at or below it still show.
 */
void sandbox_spec_conceal(struct sandbox_spec *spec, const char *path);

/* Has HOME be this folder of the host, or with `layered` an overlay on it that is thrown away. */
void sandbox_spec_use_home(struct sandbox_spec *spec, const char *folder, bool layered);

/* A file in the private HOME, by its path from there. */
void sandbox_spec_home_file(struct sandbox_spec *spec, const char *path, const char *content);

/* Gives the command our standard streams; in place of a terminal it gets one of its own. */
void sandbox_spec_connect_user(struct sandbox_spec *spec);

/* Asks for a listener on the command's loopback, and sets port[service]. */
MUST_USE int sandbox_spec_listen(struct sandbox_spec *spec, enum sandbox_service service,
				 struct error *err);

/* Whether a command has this variable without a grant, if we have it. */
bool sandbox_has_variable(const char *name);

/* Appends NAME=VALUE for each of our variables that chooses among the toolchains. */
void sandbox_list_toolchain_choices(struct strvec *choices);

/* Fails, saying why, where limits could not be enforced. */
MUST_USE int sandbox_check_limits(struct error *err);

struct sandbox;

struct sandbox_status {
	int exit; /* 128 plus the signal after one; 127 where the program is missing */
	struct sandbox_excess {
		enum {
			EXCESS_NONE,
			EXCESS_OWN,
			EXCESS_SHARED,
		} kind;
		enum resource resource;
	} excess; /* the limit that ended it */
};

/* Has the wrapper build the sandbox ahead of time. After this, only the spec's `fd` may change. */
MUST_USE int sandbox_warm(struct sandbox **out, const struct sandbox_spec *spec, struct error *err);

/*
 * `*out` is NULL or a warm sandbox. If the confinement cannot be proven this
 * fails, and the command has not started.
 */
MUST_USE int sandbox_start(struct sandbox **out, const struct sandbox_spec *spec,
			   struct error *err);

/* The listening socket of a service, lent; -1 if the spec did not ask for it. */
int sandbox_listener(const struct sandbox *sandbox, enum sandbox_service service);

/* A channel, lent, on which one caller at a time gets a new socket of the command's network. */
int sandbox_sockets(const struct sandbox *sandbox);
int sandbox_take_socket(int channel, int family);

/* Listens on our own loopback; a *port of 0 is replaced by a free one. */
MUST_USE int sandbox_listen_here(int *fd, int *port, struct error *err);

/* The master side of the command's terminal, lent; -1 if it has none. */
int sandbox_terminal(const struct sandbox *sandbox);

/* Becomes readable when the command has ended. */
int sandbox_fd(const struct sandbox *sandbox);

/* Returns once every process inside has been sent SIGSTOP, or else SIGCONT. It must be `pausable`.
 */
void sandbox_pause(struct sandbox *sandbox, bool paused);

/* Has every process inside killed; sandbox_wait() must still follow. */
void sandbox_stop(struct sandbox *sandbox);
MUST_USE int sandbox_wait(struct sandbox_status *out, struct sandbox *sandbox, struct error *err);

/* Ends what still runs. So does the death of the calling process. */
void sandbox_free(struct sandbox *sandbox);
DEFINE_AUTO_PTR(sandbox, struct sandbox, sandbox_free)

/* Runs a short command to its end, or for `timeout` seconds, appending the first MiB it prints. */
MUST_USE int sandbox_run(struct sandbox_status *out, struct strbuf *output,
			 struct sandbox_spec *spec, double timeout, struct error *err);

bool path_is_system(const char *path);

#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "lib/clock.h"
#include "lib/file.h"
#include "worktree/sandbox/shim/shim.h"

#define CENSUS_SHARE 10 /* it rests this many times as long as it took */
#define CENSUS_REST_MAX 0.2

struct shim {
	struct orders orders;
	struct shim_report report;
	int handed_out[REPORT_FDS];
	struct census_state census;
	struct watch watch;
	int signals, terminal, ruleset, sockets, pauses;
	int listener;  /* on which system calls wait for us */
	pid_t command; /* 0 once it has been reaped */
};

static bool is_confined(const struct shim *shim)
{
	return shim->orders.settings.provided.confinement;
}

static bool is_watched(const struct shim *shim)
{
	return is_confined(shim) && shim->orders.footprint >= 0;
}

/* Whether every process that we can see is the command's. confine_prove() has checked this. */
static bool owns_processes(const struct shim *shim)
{
	return is_confined(shim) && orders_isolate(&shim->orders, CLONE_NEWPID);
}

/* Refuses to pass through a link, which would lead out of the private HOME. */
static bool make_parents(int home, const char *path)
{
	struct stat st;

	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		AUTO_FREE char *folder = xstrndup(path, slash - path);

		if (mkdirat(home, folder, 0700) < 0 &&
		    (fstatat(home, folder, &st, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISDIR(st.st_mode)))
			return false;
	}
	return true;
}

static int furnish_home(const struct orders *orders, struct error *err)
{
	const struct strvec *files = &orders->list[ORDERS_FILES],
			    *links = &orders->list[ORDERS_LINKS];
	AUTO_CLOSE int home =
		open(orders->list[ORDERS_HOME].v[0], O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (home < 0)
		return error_errno(err, "cannot open '%s'", orders->list[ORDERS_HOME].v[0]);
	for (size_t i = 0; i + 1 < files->nr; i += 2) {
		const char *content = files->v[i + 1];

		make_parents(home, files->v[i]);
		if (file_write(home, files->v[i], content, strlen(content), 0600, err) < 0)
			return -1;
	}
	for (size_t i = 0; i + 1 < links->nr; i += 2)
		if (make_parents(home, links->v[i]) &&
		    symlinkat(links->v[i + 1], home, links->v[i]) < 0 && errno != EEXIST)
			return error_errno(err, "cannot link '~/%s'", links->v[i]);
	return 0;
}

/* A set-up's HOME is kept, and these are made anew for each command. */
static void unfurnish_home(const struct orders *orders)
{
	const struct strvec *files = &orders->list[ORDERS_FILES],
			    *links = &orders->list[ORDERS_LINKS];
	AUTO_CLOSE int home =
		open(orders->list[ORDERS_HOME].v[0], O_PATH | O_DIRECTORY | O_CLOEXEC);
	char first;

	for (size_t i = 0; i < files->nr; i += 2)
		if (make_parents(home, files->v[i]))
			unlinkat(home, files->v[i], 0);
	for (size_t i = 0; i < links->nr; i += 2)
		if (make_parents(home, links->v[i]) && readlinkat(home, links->v[i], &first, 1) > 0)
			unlinkat(home, links->v[i], 0);
}

static int open_terminal(struct shim *shim, struct error *err)
{
	int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC), *slave = &shim->terminal;

	if (master < 0 || unlockpt(master) < 0 ||
	    (*slave = ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0)
		return error_errno(err, "cannot open a terminal");
	shim->handed_out[REPORT_TERMINAL] = master;
	return 0;
}

static int open_channel(int *ours, int *theirs, struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot make a socket");
	*ours = ends[0];
	*theirs = ends[1];
	return 0;
}

/* Not being dumpable keeps the shim's socket and memory from a command of the same user. */
static int take_charge(struct shim *shim, struct error *err)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	if (!shim->orders.settings.provided.init) {
		sigaddset(&set, SIGTERM);
		sigaddset(&set, SIGHUP);
		sigaddset(&set, SIGINT);
	}
	if (sigprocmask(SIG_BLOCK, &set, NULL) < 0 ||
	    (shim->signals = signalfd(-1, &set, SFD_CLOEXEC)) < 0 ||
	    prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0)
		return error_errno(err, "cannot supervise the command");
	return 0;
}

static int prepare(struct shim *shim, struct error *err)
{
	struct orders *orders = &shim->orders;
	int *port = orders->settings.port;

	if (orders_receive(orders, ORDERS_SOCKET, err) < 0 ||
	    (is_confined(shim) && confine_prove(orders, err) < 0) || take_charge(shim, err) < 0 ||
	    furnish_home(orders, err) < 0)
		return -1;
	if (chdir(orders->list[ORDERS_CWD].v[0]) < 0)
		return error_errno(err, "cannot enter '%s'", orders->list[ORDERS_CWD].v[0]);
	for (int i = 0; i < SERVICE_COUNT; i++)
		if (port[i] && sandbox_listen_here(&shim->handed_out[i], &port[i], err) < 0)
			return -1;
	if ((orders->settings.terminal && open_terminal(shim, err) < 0) ||
	    (orders->settings.lends_sockets &&
	     open_channel(&shim->sockets, &shim->handed_out[REPORT_SOCKETS], err) < 0) ||
	    (orders->settings.pausable &&
	     open_channel(&shim->pauses, &shim->handed_out[REPORT_PAUSES], err) < 0))
		return -1;
	if (!is_confined(shim))
		return 0;
	if (landlock_prepare(&shim->ruleset, orders, err) < 0)
		return -1;
	return filter_load(&shim->listener, orders->settings.overlay && !is_watched(shim), err);
}

/* Received descriptors are all above ORDERS_SOCKET, so none is overwritten before its turn. */
static void connect_streams(const struct orders *orders, int terminal)
{
	for (int i = 0; i < ORDERS_STREAMS; i++) {
		if (orders->stream[i] >= 0)
			dup2(orders->stream[i], i);
		else if (i <= STDERR_FILENO)
			dup2(terminal >= 0 ? terminal : open("/dev/null", O_RDWR | O_CLOEXEC), i);
		else
			close(i);
	}
	closefrom(ORDERS_STREAMS);
}

/*
 * The kernel ignores Ctrl-Z for a session's leader. So the leader stays behind, as a shell would,
 * and this returns in a child that is the terminal's foreground job.
 */
static void become_job(int terminal)
{
	pid_t job = fork();
	int status;

	if (job > 0) {
		closefrom(0);
		TEMP_FAILURE_RETRY(waitpid(job, &status, 0));
		_exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
	}
	if (!job && !setpgid(0, 0)) {
		signal(SIGTTOU, SIG_IGN);
		tcsetpgrp(terminal, getpid());
		signal(SIGTTOU, SIG_DFL);
	}
}

[[noreturn]] static void become_command(const struct shim *shim)
{
	const struct orders *orders = &shim->orders;
	char **argv = orders->list[ORDERS_ARGV].v;
	sigset_t none;
	int failure;

	setsid();
	if (!landlock_enter(shim->ruleset)) {
		dprintf(orders->stream[STDERR_FILENO], "git-agent: cannot enter Landlock: %m\n");
		_exit(126);
	}
	if (shim->terminal >= 0 && !ioctl(shim->terminal, TIOCSCTTY, 0))
		become_job(shim->terminal);
	connect_streams(orders, shim->terminal);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (!argv)
		_exit(0);
	environ = orders->list[ORDERS_ENV].v;
	execvp(argv[0], argv);
	failure = errno;
	/* execvp() also says EACCES when it could not search some folder of PATH. */
	if (failure == EACCES && !strchr(argv[0], '/'))
		failure = ENOENT;
	dprintf(STDERR_FILENO, "git-agent: %s: %s\n", argv[0],
		failure == ENOENT ? "command not found" : strerror(failure));
	_exit(failure == ENOENT ? 127 : 126);
}

/* From Linux 6.6: we run on the caller's processor, which makes a round trip much shorter. */
#define LISTENER_SET_FLAGS _IOW('!', 4, uint64_t)
#define LISTENER_SYNC_WAKE_UP 1

/* The watch must not hold up our own calls, so the child loads it and sends us its listener. */
static pid_t fork_watched(struct shim *shim)
{
	struct shim_report report = {};
	int ends[2], fds[REPORT_FDS];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	memset(fds, -1, sizeof(fds));
	if (!(pid = fork())) {
		/* So that we can read its first paths. No other process is there yet. */
		prctl(PR_SET_DUMPABLE, 1);
		fds[0] = filter_load_watch();
		report_send(ends[1], &report, fds);
		return 0;
	}
	close(ends[1]);
	report_receive(&report, fds, ends[0]);
	close(ends[0]);
	shim->listener = fds[0];
	shim->watch = (struct watch){ &shim->orders, .blind = fds[0] < 0 };
	ioctl(shim->listener, LISTENER_SET_FLAGS, LISTENER_SYNC_WAKE_UP);
	return pid;
}

static void serve_call(struct shim *shim)
{
	struct seccomp_notif call = {};
	AUTO_FREE char *name = NULL;

	if (ioctl(shim->listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
		return;
	name = seccomp_syscall_resolve_num_arch(call.data.arch, call.data.nr);
	if (name && is_watched(shim))
		watch_note(&shim->watch, &call, name);
	if (name && shim->orders.settings.overlay)
		rename_prepare(&call, name);
	ioctl(shim->listener, SECCOMP_IOCTL_NOTIF_SEND,
	      &(struct seccomp_notif_resp){ .id = call.id,
					    .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE });
}

/* Reaps the dead, waiting for one unless `flags` says WNOHANG. False once no child is left. */
static bool reap(struct shim *shim, int flags)
{
	int status;
	pid_t pid;

	for (; (pid = waitpid(-1, &status, flags | __WALL)) > 0; flags = WNOHANG) {
		if (pid != shim->command || WIFSTOPPED(status))
			continue;
		shim->report.exit =
			WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
		shim->command = 0;
	}
	return !pid || errno != ECHILD;
}

static double take_census(struct shim *shim)
{
	double start = clock_now();
	double wanted = census_check(&shim->report.excess, &shim->census, &shim->orders);
	double end = clock_now();

	return end + MAX(wanted, MIN((end - start) * CENSUS_SHARE, CENSUS_REST_MAX));
}

/* Outside a pid namespace, a signal to -1 would reach all of the user's processes. */
static void signal_all(const struct shim *shim, int signal)
{
	if (owns_processes(shim))
		kill(-1, signal);
	else
		census_signal_descendants(signal);
}

/* False once the channel has closed. */
static bool serve_pause(const struct shim *shim)
{
	bool paused;

	if (recv(shim->pauses, &paused, sizeof(paused), 0) <= 0)
		return false;
	signal_all(shim, paused ? SIGSTOP : SIGCONT);
	return !paused || send(shim->pauses, &paused, sizeof(paused), MSG_NOSIGNAL) > 0;
}

static void supervise(struct shim *shim)
{
	double rest = census_begin(&shim->census, &shim->orders);
	double due = rest > 0 ? clock_now() + rest : 0;
	struct pollfd sources[] = { { ORDERS_SOCKET, POLLIN, 0 },
				    { shim->signals, POLLIN, 0 },
				    { shim->listener, POLLIN, 0 },
				    { shim->sockets, POLLIN, 0 },
				    { shim->pauses, POLLIN, 0 } };
	struct signalfd_siginfo info;

	while (shim->command && !shim->report.excess.kind) {
		if (TEMP_FAILURE_RETRY(
			    poll(sources, ARRAY_SIZE(sources), clock_poll_timeout(due))) < 0 ||
		    sources[0].revents)
			return;
		if (sources[1].revents) {
			if (read(shim->signals, &info, sizeof(info)) < 0 ||
			    info.ssi_signo != SIGCHLD)
				return;
			reap(shim, WNOHANG);
		}
		if (sources[2].revents & POLLIN)
			serve_call(shim);
		if (sources[3].revents && !orders_lend_socket(shim->sockets))
			sources[3].fd = -1;
		if (sources[4].revents && !serve_pause(shim))
			sources[4].fd = -1;
		if (due && clock_now() >= due)
			due = take_census(shim);
	}
}

static void end_all(struct shim *shim)
{
	for (int flags = WNOHANG; reap(shim, flags); flags = 0)
		signal_all(shim, SIGKILL);
}

/*
 * Under firejail the shim is not process 1, so the command may suspend it. The
 * kernel then acts in its stead: the supervisor's end of file kills the shim,
 * upon which firejail empties the sandbox.
 */
static void die_with_channel(void)
{
	if (fcntl(ORDERS_SOCKET, F_SETOWN, getpid()) < 0 ||
	    fcntl(ORDERS_SOCKET, F_SETSIG, SIGKILL) < 0 ||
	    fcntl(ORDERS_SOCKET, F_SETFL, O_ASYNC) < 0 ||
	    poll(&(struct pollfd){ ORDERS_SOCKET, POLLIN, 0 }, 1, 0))
		_exit(1);
}

/* False if it is stopped first. */
static bool await_start(const struct shim *shim)
{
	struct pollfd sources[] = { { ORDERS_SOCKET, POLLIN, 0 }, { shim->pauses, POLLIN, 0 } };
	bool paused;

	return TEMP_FAILURE_RETRY(poll(sources, ARRAY_SIZE(sources), -1)) > 0 &&
	       !sources[0].revents && recv(shim->pauses, &paused, sizeof(paused), 0) > 0;
}

static int run(struct shim *shim, struct error *err)
{
	struct shim_report ready = { .kind = REPORT_READY };

	if (prepare(shim, err) < 0)
		return -1;
	report_send(ORDERS_SOCKET, &ready, shim->handed_out);
	if (shim->orders.settings.terminal)
		report_receive(&ready, NULL, ORDERS_SOCKET);
	for (int i = 0; i < REPORT_FDS; i++)
		close_fd(&shim->handed_out[i]);
	if (shim->pauses >= 0 && !await_start(shim)) {
		shim->report.exit = 128 + SIGKILL;
		return 0;
	}
	if (owns_processes(shim) && !shim->orders.settings.provided.init)
		die_with_channel();
	shim->command = is_watched(shim) ? fork_watched(shim) : fork();
	if (!shim->command)
		become_command(shim);
	if (shim->command < 0) {
		dprintf(shim->orders.stream[STDERR_FILENO], "git-agent: cannot fork: %m\n");
		shim->report.exit = 126;
		shim->command = 0;
	}
	/* Close our copies, or readers of the command's output would never see its end. */
	for (int i = 0; i < ORDERS_STREAMS; i++)
		close_fd(&shim->orders.stream[i]);
	supervise(shim);
	end_all(shim);
	if (shim->orders.footprint >= 0)
		unfurnish_home(&shim->orders);
	if (is_watched(shim))
		watch_hand_over(&shim->watch);
	for (enum resource resource = 0; resource < RESOURCE_DISK; resource++)
		tally_post(&shim->orders.settings.limits.tally, resource, 0);
	return 0;
}

int main(void)
{
	struct shim shim = { .report.kind = REPORT_ENDED,
			     .listener = -1,
			     .terminal = -1,
			     .ruleset = -1,
			     .sockets = -1,
			     .pauses = -1 };
	struct error err = {};

	if (fcntl(ORDERS_SOCKET, F_GETFD) < 0) {
		fputs("git-agent-shim is started by git agent, not by hand\n", stderr);
		return 2;
	}
	prctl(PR_SET_NAME, "git-agent-shim");
	closefrom(ORDERS_SOCKET + 1);
	memset(shim.handed_out, -1, sizeof(shim.handed_out));
	if (run(&shim, &err) < 0) {
		shim.report.kind = REPORT_REFUSED;
		snprintf(shim.report.refusal, sizeof(shim.report.refusal), "%s", err.message);
	}
	report_send(ORDERS_SOCKET, &shim.report, NULL);
	_exit(shim.report.kind == REPORT_ENDED ? shim.report.exit : 1);
}

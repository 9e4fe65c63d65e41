#include "lib/process.h"

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "lib/clock.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

#define POLL_MICROSECONDS 2000
#define OUTPUT_MAX (1024 * MIB)
#define QUOTED_MAX (2 * KIB)

static bool is_overridden(const char *entry, const struct strvec *changes, size_t from)
{
	size_t len = strcspn(entry, "=");

	for (size_t i = from; i < changes->nr; i++)
		if (strcspn(changes->v[i], "=") == len && !strncmp(changes->v[i], entry, len))
			return true;
	return false;
}

static void build_environment(struct strvec *env, const struct process *process)
{
	for (char **entry = environ; !process->clean_env && *entry; entry++)
		if (!is_overridden(*entry, &process->env, 0))
			strvec_push(env, *entry);
	for (size_t i = 0; i < process->env.nr; i++) {
		const char *entry = process->env.v[i];

		if (strchr(entry, '=') && !is_overridden(entry, &process->env, i + 1))
			strvec_push(env, entry);
	}
}

/* Sources go above every target first, so that no move overwrites one that is still needed. */
static void arrange_descriptors(posix_spawn_file_actions_t *actions, const int *fd)
{
	int spare = PROCESS_FDS;

	for (int i = 0; i < PROCESS_FDS; i++)
		spare = MAX(spare, fd[i] + 1);
	for (int i = 0; i < PROCESS_FDS; i++)
		if (fd[i] > 0 || fd[i] == PROCESS_STDIN)
			posix_spawn_file_actions_adddup2(actions, MAX(fd[i], 0), spare + i);
	for (int i = 0; i < PROCESS_FDS; i++) {
		if (fd[i] > 0 || fd[i] == PROCESS_STDIN)
			posix_spawn_file_actions_adddup2(actions, spare + i, i);
		else if (fd[i] == PROCESS_NULL || i == STDIN_FILENO)
			posix_spawn_file_actions_addopen(actions, i, "/dev/null", O_RDWR, 0);
		else if (i > STDERR_FILENO)
			posix_spawn_file_actions_addclose(actions, i);
	}
	posix_spawn_file_actions_addclosefrom_np(actions, PROCESS_FDS);
}

static void reset_signals(posix_spawnattr_t *attributes, bool new_session)
{
	sigset_t signals;

	sigemptyset(&signals);
	posix_spawnattr_setsigmask(attributes, &signals);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(attributes, &signals);
	posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
						     (new_session ? POSIX_SPAWN_SETSID : 0));
}

int process_start(struct process *process, struct error *err)
{
	const char *name = process->argv.v[0];
	AUTO_FREE char *program = strchr(name, '/') ? xstrdup(name) : path_find_program(name, NULL);
	AUTO(strvec) env = {};
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int failure = ENOENT;

	build_environment(&env, process);
	posix_spawnattr_init(&attributes);
	reset_signals(&attributes, process->new_session);
	posix_spawn_file_actions_init(&actions);
	arrange_descriptors(&actions, process->fd);
	if (process->dir)
		posix_spawn_file_actions_addchdir_np(&actions, process->dir);
	if (program)
		failure = posix_spawn(&process->pid, program, &actions, &attributes,
				      process->argv.v, env.v ? env.v : (char *[]){ NULL });
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	if (!failure)
		return 0;
	process->pid = 0;
	errno = failure;
	return error_errno(err, "cannot start '%s'", name);
}

int process_wait(struct process *process)
{
	int status = W_EXITCODE(255, 0);

	if (process->pid <= 0)
		return process->status;
	TEMP_FAILURE_RETRY(waitpid(process->pid, &status, 0));
	process->pid = 0;
	process->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	return process->status;
}

bool process_wait_for(struct process *process, double seconds)
{
	double deadline = clock_now() + seconds;
	siginfo_t ended = {};

	while (!waitid(P_PID, process->pid, &ended, WEXITED | WNOHANG | WNOWAIT) && !ended.si_pid) {
		if (clock_now() > deadline)
			return false;
		usleep(POLL_MICROSECONDS);
	}
	process_wait(process);
	return true;
}

int process_pipe(int *read_end, int *write_end, struct error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot make a pipe");
	*read_end = ends[0];
	*write_end = ends[1];
	return 0;
}

static int drain(int out_fd, struct strbuf *out, int errors_fd, struct strbuf *errors,
		 struct error *err)
{
	struct pollfd pipes[] = { { out_fd, POLLIN, 0 }, { errors_fd, POLLIN, 0 } };
	struct strbuf *into[] = { out, errors };

	while (pipes[0].fd >= 0 || pipes[1].fd >= 0) {
		if (TEMP_FAILURE_RETRY(poll(pipes, ARRAY_SIZE(pipes), -1)) < 0)
			return error_errno(err, "poll failed");
		for (size_t i = 0; i < ARRAY_SIZE(pipes); i++) {
			if (!pipes[i].revents || !into[i])
				continue;
			if (fd_read_some(into[i], pipes[i].fd) <= 0)
				pipes[i].fd = -1;
			if (into[i]->len > OUTPUT_MAX)
				return error_set(err, "a program printed more than 1 GiB");
		}
	}
	return 0;
}

static int start_piped(struct process *process, const struct strbuf *input, int *out_fd,
		       int *errors_fd, struct error *err)
{
	AUTO_CLOSE int in = -1, out = -1, errors = -1;

	if ((input && fd_from_memory(&in, input->buf, input->len, err) < 0) ||
	    (out_fd && process_pipe(out_fd, &out, err) < 0) ||
	    (errors_fd && process_pipe(errors_fd, &errors, err) < 0))
		return -1;
	if (input)
		process->fd[0] = in;
	if (out_fd)
		process->fd[1] = out;
	if (errors_fd)
		process->fd[2] = errors;
	return process_start(process, err);
}

int process_capture(struct process *process, const struct strbuf *input, struct strbuf *out,
		    struct strbuf *errors, struct error *err)
{
	AUTO_CLOSE int out_fd = -1, errors_fd = -1;

	if (start_piped(process, input, out ? &out_fd : NULL, errors ? &errors_fd : NULL, err) < 0)
		return -1;
	if (drain(out_fd, out, errors_fd, errors, err) < 0)
		return -1;
	process_wait(process);
	return 0;
}

static int check_status(const struct process *process, struct strbuf *errors, struct error *err)
{
	if (!process->status)
		return 0;
	strbuf_rtrim(errors);
	if (errors->len)
		return error_set(err, "%s", text_tail(errors->buf, QUOTED_MAX));
	return error_set(err, "'%s' exited with status %d", process->argv.v[0], process->status);
}

int process_run(struct process *process, const struct strbuf *input, struct strbuf *out,
		struct error *err)
{
	AUTO(strbuf) errors = {};

	if (process_capture(process, input, out, &errors, err) < 0)
		return -1;
	return check_status(process, &errors, err);
}

int process_begin(struct process *process, const struct strbuf *input, struct error *err)
{
	if (fd_from_memory(&process->errors, "", 0, err) < 0)
		return -1;
	process->fd[STDERR_FILENO] = process->errors;
	return start_piped(process, input, NULL, NULL, err);
}

int process_finish(struct process *process, struct error *err)
{
	AUTO(strbuf) errors = {};

	if (process_wait(process) && !lseek(process->errors, 0, SEEK_SET))
		fd_read_some(&errors, process->errors);
	return check_status(process, &errors, err);
}

static void close_others(const int *keep)
{
	for (unsigned from = STDERR_FILENO + 1;;) {
		unsigned next = ~0U;

		for (int i = 0; i < PROCESS_FDS; i++)
			if (keep[i] >= (int)from)
				next = MIN(next, (unsigned)keep[i]);
		if (next == ~0U) {
			closefrom((int)from);
			return;
		}
		while (from < next)
			close((int)from++);
		from++;
	}
}

static volatile sig_atomic_t lingering, orphaned;

static void on_orphaned(UNUSED int signal)
{
	orphaned = true;
	if (lingering)
		return;
	kill(0, SIGTERM);
	_exit(1);
}

void process_linger(bool allowed)
{
	lingering = allowed;
	if (orphaned)
		on_orphaned(0);
}

static void bind_to(pid_t parent)
{
	lingering = orphaned = false;
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = on_orphaned, .sa_flags = SA_RESTART },
		  NULL);
	prctl(PR_SET_PDEATHSIG, SIGUSR2);
	if (getppid() != parent)
		_exit(1);
}

int process_fork(struct process *process, int (*body)(void *), void *data, struct error *err)
{
	pid_t parent = getpid();
	pid_t pid = (fflush(NULL), fork());

	if (pid < 0)
		return error_errno(err, "cannot start a process");
	if (!pid) {
		if (process->new_session && setsid() > 0 && process->bound)
			bind_to(parent);
		close_others(process->fd);
		_exit(body(data));
	}
	process->pid = pid;
	return 0;
}

void process_release(struct process *process)
{
	if (process->pid > 0) {
		kill(process->pid, SIGKILL);
		if (process->bound)
			kill(-process->pid, SIGTERM);
		process_wait(process);
	}
	if (process->errors > 0)
		close_fd(&process->errors);
	strvec_release(&process->argv);
	strvec_release(&process->env);
}

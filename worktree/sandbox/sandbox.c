#include <sys/mman.h>

#include "lib/clock.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "worktree/sandbox/backend.h"
#include "worktree/sandbox/memo.h"
#include "worktree/sandbox/pty.h"

#define QUOTED_MAX (2 * KIB)
#define RUN_OUTPUT_MAX MIB
#define START_SECONDS 120
#define PAUSE_SECONDS 1
#define STOP_SECONDS 5

struct sandbox {
	const struct sandbox_backend *backend;
	struct process wrapper;
	struct orders orders;
	int channel;
	int messages; /* what the wrapper printed */
	int fds[REPORT_FDS];
	bool running, stopped;
};

static void expect_hidden(struct orders *orders, const struct layout *layout, const char *path)
{
	const struct sandbox_methods *methods = layout->spec->backend->methods;
	char *identity;

	if (place_shows_host(layout_find(layout, path)) ||
	    (methods->hides_by_entry && methods->hides_by_entry(layout, path)))
		return;
	if ((identity = orders_file_identity(path))) {
		strvec_push(&orders->list[ORDERS_HIDDEN], path);
		strvec_push_owned(&orders->list[ORDERS_HIDDEN], identity);
	}
}

/* All that is writable is known only where the whole file system is built from the layout. */
static void describe_openings(struct orders *orders, const struct layout *layout)
{
	const struct sandbox_spec *spec = layout->spec;

	orders->settings.widened = spec->extra_args.nr;
	strvec_extend(&orders->list[ORDERS_GRANTED], &spec->grants);
	if (orders->settings.widened || !spec->backend->provides.relocation)
		return;
	strvec_pushl(&orders->list[ORDERS_WRITABLE], "/dev", "/proc", NULL);
	for (size_t i = 0; i < layout->nr; i++)
		if (layout->places[i].origin != ORIGIN_SECRET &&
		    layout->places[i].mount.kind != MOUNT_READ &&
		    layout->places[i].mount.kind != MOUNT_LINK)
			strvec_push(&orders->list[ORDERS_WRITABLE], layout->places[i].mount.target);
}

static void describe_layout(struct orders *orders, const struct layout *layout)
{
	describe_openings(orders, layout);
	for (size_t i = 0; i < layout->nr; i++) {
		const struct sandbox_mount *mount = &layout->places[i].mount;

		if (mount->kind == MOUNT_READ)
			strvec_push(&orders->list[ORDERS_READ_ONLY], mount->target);
		if (mount->kind != MOUNT_PRIVATE && mount->kind != MOUNT_MASK)
			continue;
		strvec_push(&orders->list[ORDERS_IN_MEMORY], mount->target);
		expect_hidden(orders, layout, mount->target);
	}
	strvec_push(&orders->list[ORDERS_IN_MEMORY], "/dev/shm");
	orders->settings.root = !geteuid();
	if (strcmp(layout->user_home, "/") != 0)
		expect_hidden(orders, layout, layout->user_home);
	strvec_for_each(path, &layout->spec->concealed)
		expect_hidden(orders, layout, path);
	for (int i = 0; i < ORDERS_NAMESPACES; i++)
		orders->settings.namespaces[i] = orders_namespace(i);
	orders->settings.lends_sockets = layout->spec->lends_sockets;
	memcpy(orders->settings.port, layout->spec->port, sizeof(orders->settings.port));
}

static void describe_orders(struct orders *orders, const struct layout *layout)
{
	const struct sandbox_spec *spec = layout->spec;

	orders->settings.provided = spec->backend->provides;
	orders->settings.limits = spec->limits;
	orders->settings.terminal = spec->terminal;
	orders->settings.pausable = spec->pausable;
	strvec_push(&orders->list[ORDERS_CWD], spec->cwd ? spec->cwd : spec->home);
	strvec_push(&orders->list[ORDERS_HOME], spec->home);
	strvec_extend(&orders->list[ORDERS_ARGV], &spec->argv);
	strvec_extend(&orders->list[ORDERS_ENV], &layout->env);
	strvec_extend(&orders->list[ORDERS_LINKS], &layout->home_links);
	for (size_t i = 0; i < spec->files_nr; i++)
		strvec_pushl(&orders->list[ORDERS_FILES], spec->files[i].path,
			     spec->files[i].content, NULL);
	if (spec->backend->provides.confinement)
		describe_layout(orders, layout);
}

static int open_channels(struct sandbox *sandbox, struct error *err)
{
	AUTO_FREE char *shim = NULL;
	int *fd = sandbox->wrapper.fd, ends[2];

	if (path_find_helper(&shim, SHIM_NAME, err) < 0)
		return -1;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot make a socket");
	sandbox->channel = ends[0];
	fd[ORDERS_SOCKET] = ends[1];
	if ((fd[WRAPPER_SHIM] = open(shim, O_RDONLY | O_CLOEXEC)) < 0)
		return error_errno(err, "cannot open '%s'", shim);
	if ((sandbox->messages = memfd_create("wrapper", MFD_CLOEXEC)) < 0)
		return error_errno(err, "cannot make a file in memory");
	fd[STDOUT_FILENO] = fd[STDERR_FILENO] = sandbox->messages;
	return 0;
}

static int launch(struct sandbox *sandbox, struct startup *startup, const struct sandbox_spec *spec,
		  struct error *err)
{
	const struct sandbox_methods *methods = spec->backend->methods;
	struct process *wrapper = &sandbox->wrapper;
	AUTO(layout) layout = {};
	char *program = NULL;

	if (probe_wrapper(&program, spec->backend, err) < 0)
		return -1;
	strvec_push_owned(&wrapper->argv, program);
	wrapper->clean_env = wrapper->new_session = true;
	wrapper->dir = "/";
	if (open_channels(sandbox, err) < 0 ||
	    (methods->start_early && methods->start_early(startup, err) < 0) ||
	    layout_build(&layout, spec, err) < 0)
		return -1;
	describe_orders(&sandbox->orders, &layout);
	if (methods->plan && methods->plan(startup, &layout, err) < 0)
		return -1;
	return methods->start_early ? 0 : process_start(wrapper, err);
}

static bool becomes_readable(int fd, double deadline)
{
	struct pollfd source = { fd, POLLIN, 0 };

	return TEMP_FAILURE_RETRY(poll(&source, 1, clock_poll_timeout(deadline))) > 0;
}

/* For a shim that is gone or does not answer. */
static void end_wrapper(struct sandbox *sandbox)
{
	if (sandbox->wrapper.pid > 0)
		sandbox->backend->methods->end(sandbox->wrapper.pid, true);
	process_wait(&sandbox->wrapper);
}

static int explain_failure(struct sandbox *sandbox, const struct shim_report *report,
			   struct error *err)
{
	AUTO(strbuf) said = {};

	end_wrapper(sandbox);
	lseek(sandbox->messages, 0, SEEK_SET);
	error_ignore(fd_read_all(&said, sandbox->messages, MIB, err), err);
	strbuf_addstr(&said, report->refusal);
	strbuf_rtrim(&said);
	if (!said.len)
		strbuf_addf(&said, "it ended with status %d", sandbox->wrapper.status);
	return error_set(err, "cannot start the sandbox (%s): %s", sandbox->backend->name,
			 text_tail(said.buf, QUOTED_MAX));
}

static int await_proof(struct sandbox *sandbox, const struct sandbox_spec *spec, struct error *err)
{
	struct shim_report report = { .refusal = "it did not answer" };

	if (becomes_readable(sandbox->channel, clock_now() + START_SECONDS))
		report_receive(&report, sandbox->fds, sandbox->channel);
	if (report.kind != REPORT_READY) {
		if (spec->argv.nr)
			memo_forget_all();
		return explain_failure(sandbox, &report, err);
	}
	sandbox->running = true;
	for (int i = 0; i < SERVICE_COUNT; i++)
		if (spec->host_listener[i] > 0)
			sandbox->fds[i] = fcntl(spec->host_listener[i], F_DUPFD_CLOEXEC, 0);
	if (spec->terminal) {
		terminal_imitate(sandbox->fds[REPORT_TERMINAL]);
		report_send(sandbox->channel, &report, NULL);
	}
	return 0;
}

int sandbox_warm(struct sandbox **out, const struct sandbox_spec *spec, struct error *err)
{
	AUTO_PTR(sandbox) sandbox = xcalloc(1, sizeof(*sandbox));
	struct startup startup = { &sandbox->wrapper, &sandbox->orders, .pipe = -1 };
	int result;

	sandbox->backend = spec->backend;
	sandbox->channel = sandbox->messages = -1;
	memset(sandbox->fds, -1, sizeof(sandbox->fds));
	result = launch(sandbox, &startup, spec, err);
	/* Before the pipe closes: bubblewrap would take its end for the end of its options. */
	if (result < 0)
		end_wrapper(sandbox);
	close_fd(&startup.pipe);
	for (int i = ORDERS_SOCKET; i < PROCESS_FDS; i++)
		if (sandbox->wrapper.fd[i] > 0)
			close(sandbox->wrapper.fd[i]);
	if (result < 0)
		return -1;
	*out = steal(sandbox);
	return 0;
}

/* The shim waits for this. A wrapper that has died by now tells why in its own messages. */
static int send_orders(struct sandbox *sandbox, const struct sandbox_spec *spec, struct error *err)
{
	struct orders *orders = &sandbox->orders;

	for (int i = 0; i < ORDERS_STREAMS; i++)
		orders->stream[i] = spec->fd[i] > 0 ? spec->fd[i] : -1;
	orders->footprint = spec->footprint ?: -1;
	if (spec->fd[STDIN_FILENO] == PROCESS_STDIN)
		orders->stream[STDIN_FILENO] = STDIN_FILENO;
	if (orders_send(sandbox->channel, orders, err) < 0 && err->errnum != EPIPE &&
	    err->errnum != ECONNRESET)
		return -1;
	error_release(err);
	return 0;
}

int sandbox_start(struct sandbox **out, const struct sandbox_spec *spec, struct error *err)
{
	AUTO_PTR(sandbox) sandbox = steal(*out);

	if ((!sandbox && sandbox_warm(&sandbox, spec, err) < 0) ||
	    send_orders(sandbox, spec, err) < 0 || await_proof(sandbox, spec, err) < 0)
		return -1;
	*out = steal(sandbox);
	return 0;
}

int sandbox_listener(const struct sandbox *sandbox, enum sandbox_service service)
{
	return sandbox->fds[service];
}

int sandbox_sockets(const struct sandbox *sandbox)
{
	return sandbox->fds[REPORT_SOCKETS];
}

int sandbox_terminal(const struct sandbox *sandbox)
{
	return sandbox->fds[REPORT_TERMINAL];
}

int sandbox_fd(const struct sandbox *sandbox)
{
	return sandbox->channel;
}

/* Under firejail a command can suspend its shim, so the answer may never come. */
void sandbox_pause(struct sandbox *sandbox, bool paused)
{
	int channel = sandbox->fds[REPORT_PAUSES];

	if (send(channel, &paused, sizeof(paused), MSG_NOSIGNAL | MSG_DONTWAIT) > 0 && paused &&
	    becomes_readable(channel, clock_now() + PAUSE_SECONDS))
		recv(channel, &paused, sizeof(paused), 0);
}

void sandbox_stop(struct sandbox *sandbox)
{
	shutdown(sandbox->channel, SHUT_WR);
	sandbox->stopped = true;
}

static void await_end(struct shim_report *report, struct sandbox *sandbox)
{
	if (becomes_readable(sandbox->channel, sandbox->stopped ? clock_now() + STOP_SECONDS : 0))
		report_receive(report, NULL, sandbox->channel);
	sandbox->running = false;
	if (report->kind == REPORT_ENDED)
		return;
	end_wrapper(sandbox);
	*report = (struct shim_report){ .exit = 128 + SIGKILL };
}

/*
 * The shim's last report follows the death of every other process, so the
 * wrapper is not waited for: it lingers while the kernel takes the mounts
 * down, which for an overlay can mean syncing a whole file system.
 */
int sandbox_wait(struct sandbox_status *out, struct sandbox *sandbox, struct error *err)
{
	struct shim_report report = {};

	if (!sandbox->running)
		return error_set(err, "the sandbox has already ended");
	await_end(&report, sandbox);
	*out = (struct sandbox_status){ report.exit, report.excess };
	return 0;
}

void sandbox_free(struct sandbox *sandbox)
{
	if (!sandbox)
		return;
	if (sandbox->running) {
		sandbox_stop(sandbox);
		await_end(&(struct shim_report){}, sandbox);
	}
	if (sandbox->wrapper.pid > 0)
		sandbox->backend->methods->end(sandbox->wrapper.pid, false);
	process_release(&sandbox->wrapper);
	orders_release(&sandbox->orders);
	for (int i = 0; i < REPORT_FDS; i++)
		close_fd(&sandbox->fds[i]);
	close_fd(&sandbox->channel);
	close_fd(&sandbox->messages);
	free(sandbox);
}

int sandbox_run(struct sandbox_status *out, struct strbuf *output, struct sandbox_spec *spec,
		double timeout, struct error *err)
{
	AUTO_CLOSE int reader = -1, writer = -1;
	AUTO_PTR(sandbox) sandbox = NULL;
	size_t max = output->len + RUN_OUTPUT_MAX;
	double deadline;
	int result;

	if (process_pipe(&reader, &writer, err) < 0)
		return -1;
	spec->fd[STDOUT_FILENO] = spec->fd[STDERR_FILENO] = writer;
	result = sandbox_start(&sandbox, spec, err);
	spec->fd[STDOUT_FILENO] = spec->fd[STDERR_FILENO] = 0;
	close_fd(&writer);
	if (result < 0)
		return -1;
	deadline = timeout > 0 ? clock_now() + timeout : 0;
	while (clock_poll_timeout(deadline) && becomes_readable(reader, deadline) &&
	       fd_read_some(output, reader) > 0)
		if (output->len > max)
			strbuf_setlen(output, max);
	if (!becomes_readable(sandbox->channel, deadline))
		sandbox_stop(sandbox);
	return sandbox_wait(out, sandbox, err);
}

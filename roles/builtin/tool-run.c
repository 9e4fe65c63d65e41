/* The tool that runs a command. */
#include <sys/wait.h>

#include "lib/clock.h"
#include "lib/excerpt.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/text.h"
#include "roles/builtin/tool.h"

#define DEFAULT_TIMEOUT 600
#define RECORDED_MAX (2 * KIB)

/* How often to check for a command's end: if its children still hold its pipes, and if not. */
#define GLANCE_MS 50
#define GLIMPSE_MS 2

enum {
	OUT,
	ERRORS,
	STREAMS
};

struct command {
	struct process process;
	struct pollfd pipes[STREAMS];
	struct excerpt printed[STREAMS];
	bool timed_out;
};

static void command_release(struct command *command)
{
	process_release(&command->process);
	for (int i = 0; i < STREAMS; i++) {
		close_fd(&command->pipes[i].fd);
		excerpt_release(&command->printed[i]);
	}
}

/* The line is first judged without needless quotes, so that quoting cannot evade a rule. */
static int permit_listed(struct strvec *argv, struct tool_use *use, const char *line,
			 struct error *err)
{
	AUTO(error) problem = {};
	AUTO_FREE char *plain = NULL;

	if (words_split(argv, line, &problem) < 0)
		return tool_refuse(use, line, "commands", problem.message, err);
	plain = words_join(argv);
	if (!tool_permit(use, plain, err))
		return 0;
	if (!text_equal(json_get_string(use->action, "rule"), "commands"))
		return -1;
	error_release(err);
	return tool_permit(use, line, err);
}

static int permit(struct strvec *argv, struct tool_use *use, struct error *err)
{
	AUTO(strbuf) line = {};
	AUTO_FREE char *bash = NULL;

	strbuf_addstr(&line, json_get_text(use->arguments, "command"));
	strbuf_rtrim(&line);
	if (!use->workspace->spec.any_command)
		return permit_listed(argv, use, strbuf_str(&line), err);
	/* Models write for bash, whatever they are told. */
	bash = path_find_program("bash", NULL);
	strvec_pushl(argv, bash ? bash : "/bin/sh", "-c", strbuf_str(&line), NULL);
	return tool_permit(use, strbuf_str(&line), err);
}

static int start(struct command *command, struct error *err)
{
	AUTO_CLOSE int out = -1, errors = -1;

	if (process_pipe(&command->pipes[OUT].fd, &out, err) < 0 ||
	    process_pipe(&command->pipes[ERRORS].fd, &errors, err) < 0)
		return -1;
	command->process.fd[STDOUT_FILENO] = out;
	command->process.fd[STDERR_FILENO] = errors;
	command->process.new_session = true;
	return process_start(&command->process, err);
}

/* False if nothing came in that time. */
static bool take_output(struct command *command, int milliseconds)
{
	if (poll(command->pipes, STREAMS, milliseconds) <= 0)
		return false;
	for (int i = 0; i < STREAMS; i++) {
		AUTO(strbuf) chunk = {};

		if (command->pipes[i].revents && fd_read_some(&chunk, command->pipes[i].fd) <= 0)
			close_fd(&command->pipes[i].fd);
		excerpt_add(&command->printed[i], strbuf_str(&chunk), chunk.len);
	}
	return true;
}

/* The process is left unreaped, so that its id still names its group. */
static bool has_ended(const struct command *command)
{
	siginfo_t info = {};

	return waitid(P_PID, command->process.pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 ||
	       info.si_pid;
}

static void finish(struct command *command, double deadline)
{
	while (!has_ended(command) && !(command->timed_out = clock_now() > deadline)) {
		bool open = command->pipes[OUT].fd >= 0 || command->pipes[ERRORS].fd >= 0;

		take_output(command, open ? GLANCE_MS : GLIMPSE_MS);
	}
	kill(-command->process.pid, SIGKILL);
	process_wait(&command->process);
	/* A process that left the group could go on printing for ever. */
	for (deadline = clock_now() + 1; clock_now() < deadline && take_output(command, 0);)
		continue;
}

static void add_stream(struct tool_use *use, const struct excerpt *printed, const char *name)
{
	AUTO_FREE char *key = xasprintf("%s_excerpt", name);
	AUTO(strbuf) text = {};

	excerpt_finish(&text, printed);
	json_set_string(json_get(use->action, "metadata"), key,
			text_tail(strbuf_str(&text), RECORDED_MAX));
	if (!text.len)
		return;
	strbuf_addf(use->result, "\n[%s]\n", name);
	strbuf_add(use->result, text.buf, text.len);
}

static int run_command(struct tool_use *use, struct error *err)
{
	const struct excerpt ends = { .head_max = TOOL_RESULT_MAX / 8,
				      .tail_max = TOOL_RESULT_MAX * 3 / 8 };
	AUTO(command)
	command = { .pipes = { { -1, POLLIN, 0 }, { -1, POLLIN, 0 } }, .printed = { ends, ends } };
	double timeout = json_get_number(use->arguments, "timeout", 0);

	if (permit(&command.process.argv, use, err) < 0 || start(&command, err) < 0)
		return -1;
	finish(&command, clock_now() + (timeout > 0 ? timeout : DEFAULT_TIMEOUT));
	json_set_int(json_set(use->action, "metadata", json_object_new_object()), "exit_code",
		     command.process.status);
	if (command.timed_out)
		strbuf_addstr(use->result, "It ran out of time, and was ended.");
	else
		strbuf_addf(use->result, "Exit status %d.", command.process.status);
	text_print(stderr, "  %s\n", use->result->buf);
	add_stream(use, &command.printed[OUT], "stdout");
	add_stream(use, &command.printed[ERRORS], "stderr");
	return 0;
}

const struct tool tool_run = {
	.name = "run",
	.traced_as = "exec",
	.kind = "command.run",
	.description =
		"Run a command in the repository's root, with no input. Gives its exit status "
		"and the start and end of its output. What it leaves running is ended.",
	.parameters = { { "command", json_type_string, true, "The command line" },
			{ "timeout", json_type_int, false, "In seconds; by default 600" } },
	.run = run_command,
};

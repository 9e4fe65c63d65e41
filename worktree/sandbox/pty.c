#include "worktree/sandbox/pty.h"

#include <sys/signalfd.h>
#include <termios.h>

#include "lib/clock.h"
#include "lib/file.h"

/* How long after a key the command may stop; and how long a shell inside has to deal with that. */
#define SUSPEND_SECONDS 2
#define SHELL_SECONDS 0.2

static int find_screen(void)
{
	if (isatty(STDOUT_FILENO))
		return STDOUT_FILENO;
	return isatty(STDERR_FILENO) ? STDERR_FILENO : STDIN_FILENO;
}

/* A worker is in a session of its own and gets no SIGWINCH, so the size is compared instead. */
static void copy_size(int master, struct winsize *last)
{
	struct winsize size;

	if (!ioctl(find_screen(), TIOCGWINSZ, &size) && memcmp(&size, last, sizeof(size)) != 0)
		ioctl(master, TIOCSWINSZ, memcpy(last, &size, sizeof(size)));
}

void terminal_imitate(int master)
{
	struct termios modes;

	if (!tcgetattr(find_screen(), &modes))
		tcsetattr(master, TCSANOW, &modes);
	copy_size(master, &(struct winsize){});
}

static bool show_output(int master)
{
	AUTO(strbuf) text = {};
	struct error err = {};

	return fd_read_some(&text, master) > 0 &&
	       error_ignore(fd_write_all(find_screen(), text.buf, text.len, &err), &err);
}

/* Keys wait in `typed`, so that a command that does not read cannot stall its own output. */
static bool pass_keys(struct terminal_relay *relay, bool pressed)
{
	struct pollfd *keyboard = &relay->sources[TERMINAL_KEYBOARD];
	struct strbuf *typed = &relay->typed;
	ssize_t written;

	if (pressed && fd_read_some(typed, STDIN_FILENO) <= 0)
		return false;
	if (pressed)
		relay->pressed = clock_now();
	if (typed->len && (written = write(relay->master, typed->buf, typed->len)) > 0)
		strbuf_drop_front(typed, written);
	keyboard->events = typed->len ? 0 : POLLIN;
	relay->sources[TERMINAL_MASTER].events = typed->len ? POLLIN | POLLOUT : POLLIN;
	return true;
}

static bool foreground_is_stopped(int master)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/stat", tcgetpgrp(master));
	AUTO(strbuf) status = {};
	AUTO(error) gone = {};

	return !file_read(&status, AT_FDCWD, path, 4 * KIB, &gone) &&
	       starts_with(strrchr(strbuf_str(&status), ')') ?: "", ") T");
}

/*
 * A program that reads Ctrl-Z itself first tidies the screen, and then stops itself. That counts
 * only after a key, so that no role can choose when the user's typing goes to the outer shell.
 */
static bool is_suspended(struct terminal_relay *relay)
{
	double now = clock_now();

	if (now > relay->pressed + SUSPEND_SECONDS || !foreground_is_stopped(relay->master))
		relay->stopped = 0;
	else if (!relay->stopped)
		relay->stopped = now;
	return relay->stopped && now > relay->stopped + SHELL_SECONDS;
}

/* The other screen, reports of the mouse, focus and pastes, a hidden cursor, key codes, colours. */
void terminal_reset(void)
{
	dprintf(find_screen(),
		"\033[?1047l\033[?1000;1002;1003;1004;1006;2004l\033[?25h\033[<u\033[>4m\033[m\n");
}

void terminal_suspend_job(void)
{
	kill(0, SIGTSTP);
	/* After `bg`, this stops us again. */
	tcdrain(STDIN_FILENO);
}

int terminal_relay_serve(struct terminal_relay *relay, const struct pollfd *polled)
{
	struct signalfd_siginfo info;

	if (polled[TERMINAL_SIGNALS].revents &&
	    read(polled[TERMINAL_SIGNALS].fd, &info, sizeof(info)) > 0)
		return (int)info.ssi_signo;
	copy_size(relay->master, &relay->size);
	if ((polled[TERMINAL_MASTER].revents & ~POLLOUT) && !show_output(relay->master))
		relay->sources[TERMINAL_MASTER].fd = -1;
	if (!pass_keys(relay, polled[TERMINAL_KEYBOARD].revents))
		return SIGHUP;
	return is_suspended(relay) ? SIGTSTP : 0;
}

void terminal_relay_begin(struct terminal_relay *relay, int master)
{
	static const int caught[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	struct termios raw;
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaddset(&set, caught[i]);
	sigprocmask(SIG_BLOCK, &set, &relay->signals);
	relay->master = master;
	relay->raw = !tcgetattr(STDIN_FILENO, &relay->modes);
	relay->sources[TERMINAL_KEYBOARD] =
		(struct pollfd){ relay->raw ? STDIN_FILENO : -1, POLLIN };
	relay->sources[TERMINAL_MASTER] = (struct pollfd){ master, POLLIN };
	relay->sources[TERMINAL_SIGNALS] =
		(struct pollfd){ signalfd(-1, &set, SFD_CLOEXEC), POLLIN };
	fcntl(master, F_SETFL, O_NONBLOCK);
	if (!relay->raw)
		return;
	raw = relay->modes;
	cfmakeraw(&raw);
	tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
}

void terminal_relay_continue(struct terminal_relay *relay, int master)
{
	pid_t group = tcgetpgrp(master);

	*relay = (struct terminal_relay){};
	terminal_relay_begin(relay, master);
	if (group > 1)
		kill(-group, SIGCONT);
}

void terminal_relay_release(struct terminal_relay *relay)
{
	if (!relay->master)
		return;
	while (show_output(relay->master))
		continue;
	/* Flushed, so that our terminal's answers to the command's queries reach no outer shell. */
	if (relay->raw)
		tcsetattr(STDIN_FILENO, TCSAFLUSH, &relay->modes);
	close_fd(&relay->sources[TERMINAL_SIGNALS].fd);
	sigprocmask(SIG_SETMASK, &relay->signals, NULL);
	strbuf_release(&relay->typed);
	relay->master = 0;
}

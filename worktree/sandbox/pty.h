/* Joining the user's terminal to one inside a sandbox, which never holds the user's. */
#pragma once

#include <termios.h>

#include "lib/strbuf.h"

/* Gives the terminal behind `master` the modes and the size of ours. */
void terminal_imitate(int master);

enum {
	TERMINAL_KEYBOARD,
	TERMINAL_MASTER,
	TERMINAL_SIGNALS,
	TERMINAL_SOURCES,
};

/* Copies both ways. `{}` is a relay that has not begun. */
struct terminal_relay {
	struct pollfd sources[TERMINAL_SOURCES]; /* what to poll */
	int master;
	struct strbuf typed;
	bool raw;
	struct termios modes;
	sigset_t signals;
	struct winsize size; /* as last passed on */
	double pressed;	     /* when a key last was */
	double stopped;	     /* since when the command has been seen to be, or 0 */
};

void terminal_relay_begin(struct terminal_relay *relay, int master);

/* The same for a command that was suspended, which then goes on. */
void terminal_relay_continue(struct terminal_relay *relay, int master);

/* Does to our own job what Ctrl-Z would, and returns once that is in the foreground again. */
void terminal_suspend_job(void);

/*
 * Acts on what poll() said of `sources`; call it several times a second. Gives the signal that
 * tells us to end, SIGTSTP once a key has suspended the command, or 0.
 */
int terminal_relay_serve(struct terminal_relay *relay, const struct pollfd *polled);

/* For a command that was killed, and so could not switch off what it had switched on. */
void terminal_reset(void);

/* Shows the rest of the output, and leaves our terminal as it was found. */
void terminal_relay_release(struct terminal_relay *relay);

#include "git-agent/output/terminal.h"

#include "lib/path.h"
#include "lib/text.h"

static const char *setting(struct repo *repo, const char *key)
{
	return repo ? repo_config(repo, key) : NULL;
}

static bool is_off(const char *value)
{
	static const char *const words[] = { "never", "false", "no", "off", "0" };

	for (size_t i = 0; value && i < ARRAY_SIZE(words); i++)
		if (!strcasecmp(value, words[i]))
			return true;
	return false;
}

bool color_wanted(struct repo *repo, int fd)
{
	const char *choice = setting(repo, "color.agent");
	const char *no_color = getenv("NO_COLOR"), *term = getenv("TERM");

	if (!choice)
		choice = setting(repo, "color.ui");
	if (choice && !strcasecmp(choice, "always"))
		return true;
	if (is_off(choice) || (no_color && *no_color) || !term || !strcmp(term, "dumb"))
		return false;
	return isatty(fd) || (fd == STDOUT_FILENO && getenv("GIT_PAGER_IN_USE"));
}

const char *color_of_tone(enum tone tone)
{
	static const char *const colors[] = {
		[TONE_PLAIN] = COLOR_DIM,  [TONE_ACTIVE] = COLOR_CYAN,
		[TONE_GOOD] = COLOR_GREEN, [TONE_WARNING] = COLOR_YELLOW,
		[TONE_BAD] = COLOR_RED,
	};

	return colors[tone];
}

void color_print(FILE *out, const char *code, const char *format, ...)
{
	AUTO_FREE char *text = FORMATTED(format);

	fputs(code ? code : "", out);
	text_print(out, "%s", text);
	fputs(code ? COLOR_RESET : "", out);
}

static const char *pager_command(struct repo *repo)
{
	const char *choices[] = { getenv("GIT_PAGER"), setting(repo, "core.pager"),
				  getenv("PAGER") };
	AUTO_FREE char *less = NULL;

	if (!isatty(STDOUT_FILENO) || is_off(setting(repo, "pager.agent")))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(choices); i++)
		if (choices[i])
			return *choices[i] && strcmp(choices[i], "cat") != 0 ? choices[i] : NULL;
	less = path_find_program("less", NULL);
	return less ? "less" : NULL;
}

void pager_start(struct pager *pager, struct repo *repo)
{
	const char *command = pager_command(repo);
	AUTO_CLOSE int read_end = -1, write_end = -1;
	AUTO(error) err = {};

	if (!command || process_pipe(&read_end, &write_end, &err) < 0)
		return;
	strvec_pushl(&pager->process.argv, "/bin/sh", "-c", command, NULL);
	if (!getenv("LESS"))
		strvec_push(&pager->process.env, "LESS=FRX");
	if (!getenv("LV"))
		strvec_push(&pager->process.env, "LV=-c");
	pager->process.fd[0] = read_end;
	if (process_start(&pager->process, &err) < 0)
		return;
	/* Ctrl-C is the pager's: were we to die of it, the shell would fight it for the screen. */
	signal(SIGINT, SIG_IGN);
	fflush(stdout);
	pager->terminal = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	dup2(write_end, STDOUT_FILENO);
}

void pager_release(struct pager *pager)
{
	if (pager->process.pid) {
		fflush(stdout);
		clearerr(stdout);
		dup2(pager->terminal, STDOUT_FILENO);
		close_fd(&pager->terminal);
		process_wait(&pager->process);
		signal(SIGINT, SIG_DFL);
	}
	process_release(&pager->process);
}

#include "git-agent/commands/command.h"
#include "git-agent/config/settings.h"
#include "lib/process.h"
#include "lib/text.h"

/* In the order of the help. */
static const struct command *const commands[] = {
	&command_run,	 &command_init,	   &command_trust,  &command_list,   &command_show,
	&command_diff,	 &command_log,	   &command_apply,  &command_resume, &command_wait,
	&command_stop,	 &command_open,	   &command_shell,  &command_mcp,    &command_audit,
	&command_report, &command_publish, &command_fetch,  &command_drop,   &command_gc,
	&command_policy, &command_doctor,  &command_verify, &command_hint,   &command_worker,
};

static int print_overview(FILE *out, int status)
{
	fputs("usage: git agent <command> [<options>]\n\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i]->summary)
			fprintf(out, "    %-10s%s\n", commands[i]->name, commands[i]->summary);
	fputs("\n'git agent <command> -h' lists a command's options.\n", out);
	return status;
}

/*
 * `git help` honours the user's choice of viewer. It takes a name that starts with
 * "git" for a page's own. False if there is no page, as before `make install`.
 */
static bool show_manual(const struct command *command)
{
	AUTO(process) git = { .fd = { PROCESS_STDIN } };
	AUTO(error) err = {};

	strvec_pushl(&git.argv, "git", "help", NULL);
	strvec_pushf(&git.argv, "git-agent%s%s", command ? "-" : "", command ? command->name : "");
	return !process_start(&git, &err) && !process_wait(&git);
}

static int run_command(const struct command *command, char **argv, struct error *err)
{
	AUTO_FREE struct option_spec *table =
		options_combine(command->options, run_options, command->of_run);
	AUTO(options) options = {};

	if (text_equal(argv[1], "--git-completion-helper")) {
		options_print_completion(stdout, table);
		return EXIT_OK;
	}
	if (command->keep_unknown)
		options_pick(&options, table, argv);
	else if (options_parse(&options, table, argv, err) < 0)
		return -1;
	if (options.help == HELP_MANUAL && show_manual(command))
		return EXIT_OK;
	if (options.help) {
		printf("usage: git agent %s %s\n\n", command->name, command->synopsis);
		options_print_help(stdout, table);
		return EXIT_OK;
	}
	if (options.args.nr > command->max_args)
		return error_usage(err, "unexpected argument '%s'\nusage: git agent %s %s",
				   options.args.v[command->max_args], command->name,
				   command->synopsis);
	return command->run(&options, err);
}

static int dispatch(char **argv, struct error *err)
{
	AUTO(strvec) names = {};
	const char *nearest;

	if (!*argv)
		return print_overview(stderr, EXIT_USAGE);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(commands[i]->name, *argv))
			return run_command(commands[i], argv, err);
	if (!strcmp(*argv, "help") && argv[1] && strcmp(argv[1], "help") != 0)
		return dispatch((char *[]){ argv[1], "--help", NULL }, err);
	if (!strcmp(*argv, "-h") || !strcmp(*argv, "help") ||
	    (!strcmp(*argv, "--help") && !show_manual(NULL)))
		return print_overview(stdout, EXIT_OK);
	if (!strcmp(*argv, "--help"))
		return EXIT_OK;
	if (!strcmp(*argv, "--version")) {
		puts("git agent version " PACKAGE_VERSION);
		return EXIT_OK;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i]->summary)
			strvec_push(&names, commands[i]->name);
	if (!strcmp(*argv, "--git-completion-helper")) {
		strvec_for_each(name, &names)
			puts(name);
		return EXIT_OK;
	}
	nearest = text_nearest(*argv, (const char *const *)names.v);
	if (nearest)
		return error_usage(err, "'%s' is not a command; did you mean '%s'?", *argv,
				   nearest);
	return error_usage(err, "'%s' is not a command; 'git agent -h' lists them", *argv);
}

/*
 * A file of ours must never become descriptor 0, 1 or 2. A closed one is filled
 * with a descriptor that cannot be written, so that lost output is noticed.
 */
static void reserve_standard_descriptors(void)
{
	int fd;

	while ((fd = open("/dev/null", O_RDONLY)) >= 0 && fd <= STDERR_FILENO)
		continue;
	close_fd(&fd);
}

int main(UNUSED int argc, char **argv)
{
	AUTO(error) err = {};
	int status;

	reserve_standard_descriptors();
	signal(SIGPIPE, SIG_IGN);
	status = dispatch(argv + 1, &err);
	if (status >= 0 && (fflush(stdout) || ferror(stdout)) && errno != EPIPE)
		status = error_errno(&err, "cannot write to standard output");
	return status >= 0 ? status : report_error(&err);
}

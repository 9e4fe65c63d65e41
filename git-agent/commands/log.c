#include "git-agent/commands/command.h"
#include "git-agent/ledger/ledger.h"
#include "git-agent/output/terminal.h"
#include "lib/text.h"

static const struct option_spec log_options[] = {
	{ "follow", 'f', NULL, "go on printing until the run ends" },
	{ "raw", 0, NULL, "print an agent's own stream, not what it did" },
	{ "json", 0, NULL, "print an array of logs; with -f, a value for each piece" },
	{},
};

struct printer {
	bool color;
	struct strbuf last; /* the log under whose heading we are */
	json_object *array;
};

static void printer_release(struct printer *printer)
{
	strbuf_release(&printer->last);
	json_object_put(printer->array);
}

static bool print_text(void *data, const char *log, const char *text, size_t len)
{
	struct printer *printer = data;
	AUTO(strbuf) inert = {};

	if (strcmp(log, strbuf_str(&printer->last)) != 0) {
		fputs(printer->last.len ? "\n" : "", stdout);
		color_print(stdout, printer->color ? COLOR_CYAN : NULL, "==> %s <==", log);
		putchar('\n');
		strbuf_release(&printer->last);
		strbuf_addstr(&printer->last, log);
	}
	text_add_inert(&inert, text, len);
	if (!ends_with(strbuf_str(&inert), "\n"))
		strbuf_addch(&inert, '\n');
	return fputs(inert.buf, stdout) >= 0 && !fflush(stdout);
}

static bool print_json(void *data, const char *log, const char *text, size_t len)
{
	struct printer *printer = data;
	AUTO_PTR(json) piece = json_object_new_object();
	const char *slash = strchr(log, '/');

	json_set(piece, "candidate", json_new_bytes(log, slash - log));
	json_set_string(piece, "role", slash + 1);
	json_set(piece, "text", json_new_bytes(text, len));
	if (printer->array)
		json_append(printer->array, steal(piece));
	else
		json_print(stdout, piece);
	return !fflush(stdout);
}

static int show_log(const struct options *options, struct error *err)
{
	bool follow = options_get(options, "follow"), json = options_get(options, "json");
	AUTO(printer) printer = { .array = json && !follow ? json_object_new_array() : NULL };
	const struct log_sink sink = { json ? print_json : print_text, &printer,
				       json || options_get(options, "raw") };
	AUTO_PTR(repo) repo = NULL;
	AUTO(stored_run) stored = {};
	AUTO(pager) pager = {};

	if (open_run(&repo, &stored, command_arg(options, 0), err) < 0)
		return -1;
	printer.color = color_wanted(repo, STDOUT_FILENO);
	if (!follow)
		pager_start(&pager, repo);
	if (logs_read(&sink, repo, &stored, follow, err) < 0)
		return -1;
	if (printer.array)
		json_print(stdout, printer.array);
	else if (!json && !printer.last.len)
		fputs("The roles printed nothing.\n", stderr);
	return EXIT_OK;
}

const struct command command_log = {
	.name = "log",
	.synopsis = "[-f] [--raw | --json] [<run>[/<candidate>]]",
	.summary = "show what the roles printed",
	.options = log_options,
	.max_args = 1,
	.run = show_log,
};

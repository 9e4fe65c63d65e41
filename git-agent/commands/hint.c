#include "git-agent/commands/command.h"
#include "git-agent/hints/catalog.h"
#include "git-agent/hints/hints.h"
#include "lib/file.h"
#include "lib/text.h"

#define INPUT_MAX (64 * MIB)

static int explain_entry(const char *id, struct error *err)
{
	const struct catalog_entry *found = catalog_find(id);
	AUTO(strvec) ids = {};
	AUTO_FREE char *known = NULL;

	if (found) {
		manual_print_entry(stdout, found);
		return EXIT_OK;
	}
	catalog_for_each(entry)
		strvec_push(&ids, entry->id);
	known = strvec_join(&ids, ", ");
	return error_usage(err,
			   "there is no entry '%s'; text to explain goes on standard input\n"
			   "the entries are: %s",
			   id, known);
}

/* A failed call comes as PostToolUseFailure, with its output in "error". */
static int run_as_hook(struct error *err)
{
	static const char *const outputs[] = {
		"tool_response.stderr",
		"tool_response.stdout",
		"tool_response",
		"error",
	};
	AUTO(strbuf) input = {};
	AUTO_PTR(json) event = NULL;
	AUTO_PTR(json) hints = json_object_new_array();

	if (!error_ignore(fd_read_all(&input, STDIN_FILENO, INPUT_MAX, err), err) ||
	    !error_ignore(json_parse(&event, input.buf, input.len, err), err) ||
	    !text_equal(json_get_string(event, "tool_name"), "Bash"))
		return EXIT_OK;
	for (size_t i = 0; i < ARRAY_SIZE(outputs); i++)
		hints_find(hints, json_get_text(event, outputs[i]));
	if (!json_length(hints))
		return EXIT_OK;
	fprintf(stderr, HINT_PREFIX "%s\n",
		json_get_text(json_object_array_get_idx(hints, 0), "text"));
	return EXIT_NO;
}

static int explain_input(bool as_json, struct error *err)
{
	AUTO(strbuf) input = {};
	AUTO(strbuf) text = {};
	AUTO_PTR(json) hints = json_object_new_array();

	if (fd_read_all(&input, STDIN_FILENO, INPUT_MAX, err) < 0)
		return error_prefix(err, "cannot read standard input");
	text_add_utf8(&text, strbuf_str(&input), input.len);
	hints_find(hints, strbuf_str(&text));
	if (as_json)
		json_print(stdout, hints);
	else
		json_for_each(hint, hints)
			printf(HINT_PREFIX "%s\n", json_get_text(hint, "text"));
	return EXIT_OK;
}

static int hint(const struct options *options, struct error *err)
{
	if (options->nr + options->args.nr > 1)
		return error_usage(err, "give only one of an entry, --json, --hook and --catalog");
	if (options_get(options, "hook"))
		return run_as_hook(err);
	if (command_arg(options, 0))
		return explain_entry(command_arg(options, 0), err);
	if (!options_get(options, "catalog"))
		return explain_input(options_get(options, "json"), err);
	manual_print(stdout);
	return EXIT_OK;
}

const struct command command_hint = {
	.name = "hint",
	.synopsis = "[--json | --hook | --catalog | <entry>]",
	.summary = "explain the sandbox's part in an error text",
	.options =
		(const struct option_spec[]){
			{ "json", 0, NULL, "print the hints for standard input as JSON" },
			{ "hook", 0, NULL, "act as a Claude Code PostToolUse hook" },
			{ "catalog", 0, NULL, "print every entry, as Markdown" },
			{},
		},
	.max_args = 1,
	.run = hint,
};

#include "roles/agents/narration.h"

#include "lib/json.h"
#include "lib/text.h"

#define EVENT_MAX (8 * MIB)
#define SPEECH_MAX (8 * KIB)
#define SUBJECT_CHARACTERS 200

/* The agents' events differ enough in shape that one table serves them all. */
static const struct rule {
	const char *type;	  /* the event's */
	const char *each;	  /* an array in it, to whose items the rest applies */
	const char *where, *is;	  /* a further condition */
	const char *verb, *text;  /* what to say, and where its subject is */
	const char *tool, *input; /* or where a tool's name and arguments are */
	bool in_pieces;
} rules[] = {
	/* Claude Code */
	{ "assistant", "message.content", "type", "text", "says", "text" },
	{ "assistant", "message.content", "type", "tool_use", .tool = "name", .input = "input" },
	{ "user", "message.content", "is_error", "true", "fails", "content" },
	/* Codex */
	{ "item.completed", NULL, "item.type", "agent_message", "says", "item.text" },
	{ "item.started", NULL, "item.type", "command_execution", "runs", "item.command" },
	{ "item.completed", "item.changes", .verb = "edits", .text = "path" },
	{ "item.started", NULL, "item.type", "mcp_tool_call", "uses", "item.tool" },
	{ "item.completed", NULL, "item.status", "failed", "fails", "item.aggregated_output" },
	{ "turn.failed", .verb = "fails", .text = "error.message" },
	/* Gemini CLI */
	{ "message", NULL, "role", "assistant", "says", "content", .in_pieces = true },
	{ "tool_use", .tool = "tool_name", .input = "parameters" },
	{ "tool_result", NULL, "status", "error", "fails", "error.message" },
	{ "result", NULL, "status", "error", "fails", "error.message" },
	/* opencode */
	{ "text", .verb = "says", .text = "part.text" },
	{ "tool_use", .tool = "part.tool", .input = "part.state.input" },
	{ "tool_use", NULL, "part.state.status", "error", "fails", "part.state.error" },
	{ "error", .verb = "fails", .text = "error.data.message" },
	/* Codex and Gemini CLI */
	{ "error", .verb = "fails", .text = "message" },
	/* The built-in agent */
	{ NULL, .verb = "says", .text = "answer" },
	{ NULL, .verb = "fails", .text = "error" },
};

static const char *verb_of(const char *tool)
{
	static const char *const verbs[][2] = {
		{ "reads", "^(read|read_file|read_many_files|list|list_directory|web_?fetch)$" },
		{ "edits", "^(write|write_file|(multi|notebook)?edit|replace|apply_patch)$" },
		{ "runs", "^(bash|run_shell_command)$" },
		{ "seeks", "^(grep|grep_search|glob|search_file_content)$" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		if (text_count_matches(tool, verbs[i][1]))
			return verbs[i][0];
	return NULL;
}

void narration_add(struct strvec *lines, const char *verb, const char *subject)
{
	AUTO_FREE char *line = text_one_line(subject, SUBJECT_CHARACTERS);

	if (*line)
		strvec_pushf(lines, "%-6s %s", verb, line);
}

static void add_tool(struct strvec *lines, const char *tool, json_object *input)
{
	static const char *const keys[] = { "command",	"pattern",	 "file_path",
					    "filePath", "notebook_path", "dir_path",
					    "path",	"url",		 "description" };
	const char *verb = verb_of(tool), *subject = NULL;
	AUTO_FREE char *both = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(keys) && !subject; i++)
		subject = json_get_string(input, keys[i]);
	both = xasprintf("%s %s", tool, subject ?: "");
	narration_add(lines, verb ?: "uses", verb && subject ? subject : both);
}

static void end_speech(struct strvec *lines, struct narration *narration)
{
	AUTO(strbuf) inert = {};
	AUTO(strvec) said = {};

	text_add_inert(&inert, strbuf_str(&narration->speech),
		       MIN(narration->speech.len, SPEECH_MAX));
	strvec_split(&said, strbuf_str(&inert), "\n");
	for (size_t i = 0; i < said.nr; i++)
		strvec_pushf(lines, "%-6s %s", i ? "" : "says", said.v[i]);
	strbuf_release(&narration->speech);
}

static bool apply(struct strvec *lines, struct narration *narration, const struct rule *rule,
		  json_object *item)
{
	const char *text = json_get_string(item, rule->tool ?: rule->text);

	if (!text || (rule->where &&
		      !text_equal(json_object_get_string(json_get(item, rule->where)), rule->is)))
		return false;
	if (!rule->in_pieces)
		end_speech(lines, narration);
	if (rule->tool)
		add_tool(lines, text, json_get(item, rule->input));
	else if (strcmp(rule->verb, "says") != 0)
		narration_add(lines, rule->verb, text);
	else if (narration->speech.len < SPEECH_MAX)
		strbuf_addstr(&narration->speech, text);
	if (!rule->in_pieces)
		end_speech(lines, narration);
	return true;
}

/* An event's items are told in their own order, so each meets all rules before the next. */
static bool apply_all(struct strvec *lines, struct narration *narration, const char *type,
		      const char *each, json_object *item)
{
	bool told = false;

	for (const struct rule *rule = rules; rule < rules + ARRAY_SIZE(rules); rule++)
		if (text_equal(rule->type, type) && text_equal(rule->each, each))
			told |= apply(lines, narration, rule, item);
	return told;
}

static void take_line(struct strvec *lines, struct narration *narration)
{
	static const char *const arrays[] = { "message.content", "item.changes" };
	const struct strbuf *line = &narration->line;
	AUTO_PTR(json) event = NULL;
	AUTO(error) plain = {};
	const char *type;

	if (*strbuf_str(line) == '{')
		error_ignore(json_parse(&event, line->buf, line->len, &plain), &plain);
	type = json_get_string(event, "type");
	for (size_t i = 0; i < ARRAY_SIZE(arrays); i++)
		json_for_each(item, json_get(event, arrays[i]))
			apply_all(lines, narration, type, arrays[i], item);
	if (!apply_all(lines, narration, type, NULL, event) && !type) {
		AUTO(strbuf) inert = {};

		text_add_inert(&inert, strbuf_str(line), MIN(line->len, SPEECH_MAX));
		strbuf_rtrim(&inert);
		/* A carriage return has become a line break. */
		strvec_split(lines, strbuf_str(&inert), "\n");
	}
}

void narration_read(struct strvec *lines, struct narration *narration, const char *data, size_t len,
		    bool at_end)
{
	do {
		const char *newline = memchr(data, '\n', len);
		size_t part = newline ? (size_t)(newline - data) : len;

		narration->too_long |= narration->line.len + part > EVENT_MAX;
		if (!narration->too_long)
			strbuf_add(&narration->line, data, part);
		if (!newline && !at_end)
			return;
		if (!narration->too_long)
			take_line(lines, narration);
		strbuf_setlen(&narration->line, 0);
		narration->too_long = false;
		data += part + !!newline;
		len -= part + !!newline;
	} while (len);
	if (at_end)
		end_speech(lines, narration);
}

void narration_release(struct narration *narration)
{
	strbuf_release(&narration->line);
	strbuf_release(&narration->speech);
}

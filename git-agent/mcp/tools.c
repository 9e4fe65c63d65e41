#include "git-agent/mcp/mcp.h"

#include "git-agent/ledger/journal.h"
#include "git-agent/ledger/ledger.h"
#include "lib/excerpt.h"

/* Clients commonly give up on a call after a minute. */
#define WAIT_SECONDS 50
#define REPLY_HALF (48 * KIB)

/* A table ends with a row that has no name. */
struct parameter {
	const char *name;
	json_type type;
	const char *help;
	bool required;
};

#define PARAMETERS(...) ((const struct parameter[]){ __VA_ARGS__, {} })
#define RUN_PARAMETER { "run", json_type_string, "The run's id, as `run` gave it.", true }

struct call {
	struct toolbox *toolbox;
	json_object *arguments;
	struct process command;
	char run[RUN_ID_MAX + 1];
	struct strbuf *out;
};

/* `words` go to its stdin, where they cannot be taken for an option. */
static int run_command(struct call *call, const char *words, struct error *err)
{
	AUTO(strbuf) input = {}, out = {}, errors = {};
	AUTO(excerpt) kept = { .head_max = REPLY_HALF, .tail_max = REPLY_HALF };

	if (words) {
		strbuf_addstr(&input, words);
		strvec_push(&call->command.argv, "--file=-");
	}
	if (*call->run)
		strvec_push(&call->command.argv, call->run);
	if (process_capture(&call->command, &input, &out, &errors, err) < 0)
		return -1;
	if (call->command.status)
		return error_set(err, "%s", strbuf_str(&errors));
	excerpt_add(&kept, strbuf_str(&out), out.len);
	excerpt_add(&kept, strbuf_str(&errors), errors.len);
	excerpt_finish(call->out, &kept);
	return 0;
}

static void add_switch(struct call *call, const char *name)
{
	if (json_get_bool(call->arguments, name, false))
		strvec_pushf(&call->command.argv, "--%s", name);
}

static int start(struct call *call, struct error *err)
{
	strvec_push(&call->command.argv, "--detach");
	strvec_extend(&call->command.argv, call->toolbox->flags);
	add_switch(call, "dirty");
	if (run_command(call, json_get_text(call->arguments, "task"), err) < 0)
		return -1;
	strvec_push_owned(&call->toolbox->started,
			  xstrndup(call->out->buf, strcspn(call->out->buf, "\n")));
	return 0;
}

/* Another run may have grants that the user gave for a task of their own. */
static int resume(struct call *call, struct error *err)
{
	if (!strvec_has(&call->toolbox->started, call->run))
		return error_set(err, "only a run that was started here can be resumed here");
	strvec_push(&call->command.argv, "--detach");
	add_switch(call, "fresh");
	add_switch(call, "evaluate");
	return run_command(call, json_get_string(call->arguments, "feedback"), err);
}

static int read_run(struct call *call, struct error *err)
{
	return run_command(call, NULL, err);
}

static int await(struct call *call, struct error *err)
{
	journal_await(call->toolbox->repo, call->run, WAIT_SECONDS);
	return read_run(call, err);
}

static const struct tool {
	const char *name, *command;
	int (*call)(struct call *call, struct error *err);
	bool only_reads;
	const char *help;
	const struct parameter *parameters;
} tools[] = {
	{ "run", "run", start, false,
	  "Hands a task to a coding agent that works on a copy of this repository, in a sandbox. "
	  "The result is tested and put on a review branch. Gives the run's id at once.",
	  PARAMETERS(
		  { "task", json_type_string, "What to do, with all that it needs to know.", true },
		  { "dirty", json_type_boolean, "Start from uncommitted work too." }) },
	{ "wait", "show", await, true,
	  "Waits up to 50 seconds for a run to end, and tells how it stands. If it is still "
	  "running, call this again.",
	  PARAMETERS(RUN_PARAMETER) },
	{ "show", "show", read_run, true,
	  "Tells a run's verdict, the reason for it, and its branch.", PARAMETERS(RUN_PARAMETER) },
	{ "diff", "diff", read_run, true, "Gives a run's change as a patch.",
	  PARAMETERS(RUN_PARAMETER) },
	{ "resume", "resume", resume, false,
	  "Has a run that has ended go on from its work and its conversation. Returns at once.",
	  PARAMETERS(RUN_PARAMETER, { "feedback", json_type_string, "What to do differently." },
		     { "fresh", json_type_boolean, "Leave the last attempt behind." },
		     { "evaluate", json_type_boolean, "Only judge the review branch again." }) },
};

static const struct tool *find_tool(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(tools); i++)
		if (!strcmp(tools[i].name, name))
			return &tools[i];
	return NULL;
}

bool toolbox_has(const char *name)
{
	return find_tool(name);
}

static json_object *describe_parameters(const struct parameter *parameter)
{
	json_object *schema = json_object_new_object();
	json_object *properties = json_set(schema, "properties", json_object_new_object());
	json_object *required = json_set(schema, "required", json_object_new_array());

	json_set_string(schema, "type", "object");
	json_set_bool(schema, "additionalProperties", false);
	for (; parameter->name; parameter++) {
		json_object *property =
			json_set(properties, parameter->name, json_object_new_object());

		json_set_string(property, "type", json_type_to_name(parameter->type));
		json_set_string(property, "description", parameter->help);
		if (parameter->required)
			json_append(required, json_new_string(parameter->name));
	}
	return schema;
}

json_object *toolbox_describe(void)
{
	json_object *all = json_object_new_array();

	for (const struct tool *tool = tools; tool < tools + ARRAY_SIZE(tools); tool++) {
		json_object *entry = json_append(all, json_object_new_object());

		json_set_string(entry, "name", tool->name);
		json_set_string(entry, "description", tool->help);
		json_set(entry, "inputSchema", describe_parameters(tool->parameters));
		json_set_bool(json_set(entry, "annotations", json_object_new_object()),
			      "readOnlyHint", tool->only_reads);
	}
	return all;
}

static int check_arguments(const struct tool *tool, json_object *arguments, struct error *err)
{
	const struct parameter *parameter;

	json_for_each_member(name, value, arguments) {
		for (parameter = tool->parameters;
		     parameter->name && strcmp(parameter->name, name) != 0;)
			parameter++;
		if (!parameter->name)
			return error_set(err,
					 "there is no argument '%s'; the user chooses all "
					 "that is not listed",
					 name);
		if (value && !json_object_is_type(value, parameter->type))
			return error_set(err, "'%s' must be a %s", name,
					 json_type_to_name(parameter->type));
	}
	for (parameter = tool->parameters; parameter->name; parameter++)
		if (parameter->required && !*json_get_text(arguments, parameter->name))
			return error_set(err, "'%s' is missing", parameter->name);
	return 0;
}

int toolbox_call(struct strbuf *out, struct toolbox *toolbox, const char *name,
		 json_object *arguments, struct error *err)
{
	const struct tool *tool = find_tool(name);
	const char *run = json_get_string(arguments, "run");
	struct call call = { toolbox, arguments, .out = out };
	struct run_ref ref = {};
	int result;

	if (check_arguments(tool, arguments, err) < 0 ||
	    (run && ledger_locate(&ref, toolbox->repo, run, err) < 0))
		return -1;
	memcpy(call.run, ref.id, sizeof(call.run));
	strvec_pushl(&call.command.argv, "git", "agent", tool->command, NULL);
	result = tool->call(&call, err);
	process_release(&call.command);
	return result;
}

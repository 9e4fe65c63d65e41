#include "roles/builtin/tool.h"

#include "lib/channel.h"
#include "lib/text.h"

#define SHOWN_MAX 160
#define RECORDED_MAX 4096

static const struct tool *const tools[] = {
	&tool_list,  &tool_search, &tool_read, &tool_edit,
	&tool_write, &tool_delete, &tool_run,  &tool_fetch,
};

static bool writes_files(const struct tool *tool)
{
	return !strcmp(tool->kind, "file.write");
}

static bool is_offered(const struct tool *tool, const struct workspace *workspace)
{
	if (tool == &tool_run)
		return workspace->spec.any_command || workspace->spec.commands.nr;
	if (tool == &tool_fetch)
		return workspace->spec.network.nr;
	return workspace->writes || !writes_files(tool);
}

static json_object *parameters_schema(const struct tool *tool)
{
	json_object *schema = json_object_new_object(), *properties, *required;

	json_set_string(schema, "type", "object");
	properties = json_set(schema, "properties", json_object_new_object());
	required = json_set(schema, "required", json_object_new_array());
	for (const struct tool_parameter *param = tool->parameters; param->name; param++) {
		json_object *entry = json_set(properties, param->name, json_object_new_object());

		json_set_string(entry, "type",
				param->type == json_type_int ? "integer"
							     : json_type_to_name(param->type));
		json_set_string(entry, "description", param->description);
		if (param->required)
			json_append(required, json_new_string(param->name));
	}
	return schema;
}

static json_object *describe(const struct tool *tool, const struct policy_spec *spec)
{
	json_object *entry = json_object_new_object();
	AUTO(strbuf) text = {};

	strbuf_addstr(&text, tool->description);
	if (tool == &tool_run && !spec->any_command) {
		strbuf_addstr(&text, " There is no shell: quotes work, but pipes, redirections, "
				     "variables and wildcards do not. The whole line must match "
				     "one of these regular expressions:");
		strvec_for_each(pattern, &spec->commands)
			strbuf_addf(&text, "\n%s", pattern);
	}
	json_set_string(entry, "name", tool->name);
	json_set_string(entry, "description", text.buf);
	json_set(entry, "parameters", parameters_schema(tool));
	return entry;
}

json_object *tools_describe(const struct workspace *workspace)
{
	json_object *list = json_object_new_array();

	for (size_t i = 0; i < ARRAY_SIZE(tools); i++)
		if (is_offered(tools[i], workspace))
			json_append(list, describe(tools[i], &workspace->spec));
	return list;
}

struct action tool_action(const struct tool_use *use, const char *subject)
{
	return (struct action){
		.tool = use->tool->traced_as,
		.kind = use->tool->kind,
		.path = starts_with(use->tool->kind, "file.") ? subject : NULL,
		.command = use->tool == &tool_run ? subject : NULL,
		.url = use->tool == &tool_fetch ? subject : NULL,
	};
}

int tool_record(struct tool_use *use, const char *subject, const struct decision *decision,
		struct error *err)
{
	AUTO_FREE char *kept = xstrndup(subject, strnlen(subject, RECORDED_MAX));
	struct action action = tool_action(use, kept);

	json_object_put(use->action);
	use->action = policy_action_to_json(&action, decision);
	if (decision->effect == EFFECT_DENY)
		return error_set(err, "refused: %s", decision->reason);
	return 0;
}

int tool_refuse(struct tool_use *use, const char *subject, const char *rule, const char *reason,
		struct error *err)
{
	AUTO(decision) decision = { EFFECT_DENY, xstrdup(rule), xstrdup(reason), false };

	return tool_record(use, subject, &decision, err);
}

int tool_permit(struct tool_use *use, const char *subject, struct error *err)
{
	struct action action = tool_action(use, subject);
	AUTO(decision) decision = {};

	if (writes_files(use->tool) && !use->workspace->writes)
		return tool_refuse(use, subject, "role", "only the executor changes files", err);
	policy_judge(&decision, use->workspace->policy, &action);
	return tool_record(use, subject, &decision, err);
}

/* The first parameter is handed to the system as a C string, which a NUL would cut short. */
static int check_arguments(const struct tool *tool, json_object *arguments, struct error *err)
{
	json_object *first = json_get(arguments, tool->parameters[0].name);

	for (const struct tool_parameter *param = tool->parameters; param->name; param++) {
		json_object *value = json_get(arguments, param->name);

		if (value ? !json_object_is_type(value, param->type) : param->required)
			return error_set(err, "bad arguments: '%s' must be given as %s",
					 param->name, json_type_to_name(param->type));
	}
	if (first && strlen(json_get_text(first, "")) != (size_t)json_object_get_string_len(first))
		return error_set(err, "bad arguments: '%s' has a NUL in it",
				 tool->parameters[0].name);
	return 0;
}

static const struct tool *find_tool(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(tools); i++)
		if (!strcmp(tools[i]->name, name))
			return tools[i];
	return NULL;
}

static int attempt(struct tool_use *use, const struct tool_call *call, struct error *err)
{
	if (!use->tool)
		return error_set(err, "there is no tool '%.80s'", call->name);
	if (call->problem)
		return error_set(err, "%s", call->problem);
	if (check_arguments(use->tool, call->arguments, err) < 0)
		return -1;
	return use->tool->run(use, err);
}

static const char *subject_of(const struct tool_use *use)
{
	return use->tool ? json_get_text(use->arguments, use->tool->parameters[0].name) : "";
}

/* A call that the policy never judged did nothing, and is recorded as invalid. */
static void note_invalid(struct tool_use *use, const char *name, const char *problem)
{
	AUTO(decision)
	decision = { EFFECT_DENY, xstrdup("invalid call"), text_one_line(problem, SHOWN_MAX),
		     false };
	AUTO_FREE char *subject = text_one_line(subject_of(use), RECORDED_MAX);
	struct action action = { .tool = name };

	if (use->tool && *subject)
		action = tool_action(use, subject);
	use->action = policy_action_to_json(&action, &decision);
}

static void report(const struct tool_use *use)
{
	AUTO_PTR(json) message = json_object_new_object();
	struct error err = {};

	if (use->tool)
		json_set_string(use->action, "description", use->tool->name);
	json_share(message, "action", use->action);
	error_ignore(channel_send(use->workspace->actions_fd, message, &err), &err);
}

void tools_run(const struct workspace *workspace, struct tool_call *call)
{
	struct tool_use use = { workspace, find_tool(call->name), call->arguments, &call->result,
				NULL };
	AUTO_FREE char *name = text_one_line(call->name, SHOWN_MAX);
	AUTO_FREE char *subject = text_one_line(subject_of(&use), SHOWN_MAX);
	AUTO(error) err = {};

	text_print(stderr, "> %s %s\n", name, subject);
	call->failed = attempt(&use, call, &err) < 0;
	if (call->failed) {
		text_print(stderr, "  %.*s\n", RECORDED_MAX, err.message);
		strbuf_addf(&call->result, "Error: %.*s", RECORDED_MAX, err.message);
	}
	if (!use.action)
		note_invalid(&use, name, call->failed ? err.message : "");
	if (!call->result.len)
		strbuf_addstr(&call->result, "(nothing)");
	report(&use);
	json_object_put(use.action);
}

#include "git-agent/mcp/mcp.h"

#include "lib/channel.h"

/* JSON-RPC's codes. */
enum {
	PARSE_ERROR = -32700,
	NO_SUCH_METHOD = -32601,
	BAD_PARAMETERS = -32602,
};

/* Protocol versions, newest first. They differ in nothing that is used here. */
static const char *const versions[] = { "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05" };

static void refuse(json_object *reply, int code, const char *message)
{
	json_object *error = json_set(reply, "error", json_object_new_object());

	json_set_int(error, "code", code);
	json_set_string(error, "message", message);
}

static void greet(json_object *result, const char *wanted)
{
	json_object *server = json_set(result, "serverInfo", json_object_new_object());
	const char *version = versions[0];

	for (size_t i = 0; i < ARRAY_SIZE(versions); i++)
		if (text_equal(versions[i], wanted))
			version = wanted;
	json_set_string(result, "protocolVersion", version);
	json_set(json_set(result, "capabilities", json_object_new_object()), "tools",
		 json_object_new_object());
	json_set_string(server, "name", "git-agent");
	json_set_string(server, "version", PACKAGE_VERSION);
}

static void call(json_object *result, struct toolbox *toolbox, json_object *params)
{
	json_object *content = json_set(result, "content", json_object_new_array());
	json_object *text = json_append(content, json_object_new_object());
	AUTO(strbuf) out = {};
	AUTO(error) err = {};

	json_set_bool(result, "isError",
		      toolbox_call(&out, toolbox, json_get_text(params, "name"),
				   json_get(params, "arguments"), &err) < 0);
	json_set_string(text, "type", "text");
	json_set(text, "text",
		 err.message ? json_new_string(err.message)
			     : json_new_bytes(strbuf_str(&out), out.len));
}

static void answer(json_object *reply, struct toolbox *toolbox, const char *method,
		   json_object *params)
{
	AUTO_PTR(json) result = json_object_new_object();

	if (!strcmp(method, "initialize"))
		greet(result, json_get_string(params, "protocolVersion"));
	else if (!strcmp(method, "tools/list"))
		json_set(result, "tools", toolbox_describe());
	else if (!strcmp(method, "tools/call") && !toolbox_has(json_get_text(params, "name")))
		refuse(reply, BAD_PARAMETERS, "there is no such tool");
	else if (!strcmp(method, "tools/call"))
		call(result, toolbox, params);
	else if (strcmp(method, "ping") != 0)
		refuse(reply, NO_SUCH_METHOD, "there is no such method");
	if (!json_get(reply, "error"))
		json_share(reply, "result", result);
}

static void toolbox_release(struct toolbox *toolbox)
{
	strvec_release(&toolbox->started);
}

int mcp_serve(struct repo *repo, const struct strvec *flags, struct error *err)
{
	AUTO(toolbox) toolbox = { repo, flags };
	AUTO(channel) in = { .fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) };

	for (;;) {
		AUTO_PTR(json) request = NULL;
		AUTO_PTR(json) reply = json_object_new_object();
		AUTO(error) garbled = {};

		json_set_string(reply, "jsonrpc", "2.0");
		if (channel_receive(&request, &in, &garbled) < 0 &&
		    in.pending.len > CHANNEL_MESSAGE_MAX)
			return error_set(err, "%s", garbled.message);
		json_share(reply, "id", json_get(request, "id"));
		if (garbled.message)
			refuse(reply, PARSE_ERROR, garbled.message);
		else if (!request)
			return 0;
		else if (json_get(request, "id") && json_get_string(request, "method"))
			answer(reply, &toolbox, json_get_text(request, "method"),
			       json_get(request, "params"));
		else
			continue;
		if (channel_send(STDOUT_FILENO, reply, err) < 0)
			return -1;
	}
}

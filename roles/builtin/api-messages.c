/* Anthropic's Messages API. */
#include "roles/builtin/model.h"

/* Room for a long file, and below the size at which the API demands streaming. */
#define OUTPUT_TOKENS 16000

static void add_headers(struct strvec *headers, const char *key)
{
	strvec_push(headers, "anthropic-version: 2023-06-01");
	strvec_pushf(headers, "x-api-key: %s", key);
}

static json_object *add_block(json_object *blocks, const char *type)
{
	json_object *block = json_append(blocks, json_object_new_object());

	json_set_string(block, "type", type);
	return block;
}

/* A copy of a user's message, marked so that all up to its end is cached. */
static json_object *cache_point(json_object *message)
{
	json_object *copy = json_copy(message), *blocks = json_get_array(copy, "content"), *last;

	if (!blocks) {
		blocks = json_set(copy, "content", json_object_new_array());
		json_share(add_block(blocks, "text"), "text", json_get(message, "content"));
	}
	last = json_object_array_get_idx(blocks, json_length(blocks) - 1);
	json_set_string(json_set(last, "cache_control", json_object_new_object()), "type",
			"ephemeral");
	return copy;
}

static void write_request(json_object *body, const struct conversation *talk)
{
	json_object *tools = json_set(body, "tools", json_object_new_array());
	json_object *messages = json_set(body, "messages", json_object_new_array());
	size_t nr = json_length(talk->history);

	json_set_int(body, "max_tokens", OUTPUT_TOKENS);
	json_set_string(body, "system", talk->system);
	json_for_each(tool, talk->tools) {
		json_object *entry = json_append(tools, json_object_new_object());

		json_share(entry, "name", json_get(tool, "name"));
		json_share(entry, "description", json_get(tool, "description"));
		json_share(entry, "input_schema", json_get(tool, "parameters"));
	}
	/* The newest message writes the provider's cache; the user's one before reads it. */
	for (size_t i = 0; i < nr; i++) {
		json_object *message = json_object_array_get_idx(talk->history, i);
		bool marked = i + 3 >= nr && text_equal(json_get_string(message, "role"), "user");

		json_append(messages, marked ? cache_point(message) : json_object_get(message));
	}
}

static void read_block(struct reply *out, json_object *block)
{
	const char *type = json_get_text(block, "type");

	if (!strcmp(type, "text"))
		strbuf_addstr(&out->text, json_get_text(block, "text"));
	if (!strcmp(type, "tool_use"))
		reply_add_call(out, json_get_text(block, "id"), json_get_text(block, "name"),
			       json_get(block, "input"));
}

static int read_reply(struct reply *out, json_object *history, json_object *body, struct error *err)
{
	json_object *content = json_get_array(body, "content");
	const char *stop = json_get_text(body, "stop_reason");

	if (!content)
		return error_set(err, "the model's reply has no 'content'");
	if (!strcmp(stop, "refusal"))
		return error_set(err, "the model refused the task");
	if (!strcmp(stop, "model_context_window_exceeded"))
		return error_set(err, "the conversation has outgrown the model's context window");
	out->unfinished = !strcmp(stop, "max_tokens") || !strcmp(stop, "pause_turn") ||
			  !strcmp(stop, "schema_enforcement_failed");
	json_for_each(block, content)
		read_block(out, block);
	if (json_length(content))
		api_add_message(history, "assistant", json_object_get(content));
	return 0;
}

static void add_results(json_object *history, const struct reply *reply)
{
	json_object *blocks = json_object_new_array();

	for (size_t i = 0; i < reply->calls_nr; i++) {
		const struct tool_call *call = &reply->calls[i];
		json_object *block = add_block(blocks, "tool_result");

		json_set_string(block, "tool_use_id", call->id);
		json_set(block, "content", json_new_bytes(call->result.buf, call->result.len));
		json_set_bool(block, "is_error", call->failed);
	}
	api_add_message(history, "user", blocks);
}

const struct api api_messages = {
	.name = "messages",
	.add_headers = add_headers,
	.write = write_request,
	.read = read_reply,
	.add_results = add_results,
};

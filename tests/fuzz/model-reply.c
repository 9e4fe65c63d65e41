/* Any reply, through each API's reader and back out in the next request. */
#include "roles/builtin/model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void converse(const struct api *api, json_object *body)
{
	AUTO(conversation) talk = { .api = api, .history = json_object_new_array() };
	AUTO_PTR(json) request = json_object_new_object();
	AUTO(reply) reply = {};
	AUTO(error) err = {};

	conversation_say(&talk, "task");
	if (api->read(&reply, talk.history, body, &err) < 0)
		return;
	for (size_t i = 0; i < reply.calls_nr; i++)
		if (!reply.calls[i].arguments == !reply.calls[i].problem)
			abort();
	if (reply.calls_nr)
		conversation_answer(&talk, &reply);
	api->write(request, &talk);
	json_compact(request);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(http_response) response = { .status = 200 };
	AUTO_PTR(json) body = NULL;
	struct error err = {};

	strbuf_add(&response.body, data, size);
	strvec_pushf(&response.headers, "retry-after: %s", response.body.buf);
	if (error_ignore(json_parse(&body, response.body.buf, size, &err), &err)) {
		converse(&api_messages, body);
		converse(&api_chat, body);
		converse(&api_responses, body);
	}
	free(retry_describe(&response, body));
	response.status += size % 2 ? 229 : 0;
	if (retry_delay(&response, body, 1) > RETRY_WAIT_MAX)
		abort();
	return 0;
}

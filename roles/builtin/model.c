#include "roles/builtin/model.h"

#include "lib/text.h"

#define RETRIES 3
#define REQUEST_TIMEOUT 900

void reply_release(struct reply *reply)
{
	for (size_t i = 0; i < reply->calls_nr; i++) {
		struct tool_call *call = &reply->calls[i];

		free(call->id);
		free(call->name);
		free(call->problem);
		json_object_put(call->arguments);
		strbuf_release(&call->result);
	}
	free(reply->calls);
	strbuf_release(&reply->text);
}

static int parse_arguments(json_object **out, json_object *given, struct error *err)
{
	const char *text = json_get_string(given, "");
	AUTO_PTR(json) arguments = NULL;

	if (!text)
		arguments = json_object_get(given);
	else if (!*text)
		arguments = json_object_new_object();
	else if (json_parse(&arguments, text, strlen(text), err) < 0)
		return -1;
	if (!json_get_object(arguments, ""))
		return error_set(err, "they are not a JSON object");
	*out = steal(arguments);
	return 0;
}

struct tool_call *reply_add_call(struct reply *reply, const char *id, const char *name,
				 json_object *arguments)
{
	struct tool_call *call = ARRAY_APPEND(reply->calls, reply->calls_nr);
	AUTO(error) err = {};

	call->id = xstrdup(id);
	call->name = xstrdup(name);
	if (parse_arguments(&call->arguments, arguments, &err) < 0)
		call->problem = xasprintf("bad arguments: %s", err.message);
	return call;
}

const struct api *api_find(const char *name)
{
	static const struct api *const apis[] = { &api_messages, &api_chat, &api_responses };

	for (size_t i = 0; i < ARRAY_SIZE(apis); i++)
		if (!strcmp(apis[i]->name, name))
			return apis[i];
	return NULL;
}

void api_add_bearer(struct strvec *headers, const char *key)
{
	strvec_pushf(headers, "Authorization: Bearer %s", key);
}

json_object *api_add_message(json_object *history, const char *role, json_object *content)
{
	json_object *message = json_append(history, json_object_new_object());

	json_set_string(message, "role", role);
	json_set(message, "content", content);
	return message;
}

void conversation_say(struct conversation *talk, const char *text)
{
	api_add_message(talk->history, "user", json_new_string(text));
}

void conversation_answer(struct conversation *talk, const struct reply *reply)
{
	talk->api->add_results(talk->history, reply);
}

void conversation_release(struct conversation *talk)
{
	json_object_put(talk->tools);
	json_object_put(talk->history);
}

/* On failure, `delay` goes from the usual wait to the one that is due, or to RETRY_NEVER. */
static int exchange(json_object **out, double *delay, const struct http_request *request,
		    struct error *err)
{
	AUTO(http_response) response = {};
	AUTO(error) syntax = {};
	AUTO_PTR(json) body = NULL;
	AUTO_FREE char *words = NULL;

	if (http_fetch(&response, request, err) < 0) {
		if (err->errnum != ETIMEDOUT && err->errnum != ECONNREFUSED &&
		    err->errnum != ECONNRESET)
			*delay = RETRY_NEVER;
		return error_prefix(err, "no whole reply from the model");
	}
	if (response.truncated) {
		*delay = RETRY_NEVER;
		return error_set(err, "the model's reply is over %zu MiB", MODEL_REPLY_MAX / MIB);
	}
	if (json_parse(&body, response.body.buf, response.body.len, &syntax) < 0 &&
	    response.status == 200)
		return error_set(err, "the model's reply is %s", syntax.message);
	if (!retry_is_failure(&response, body)) {
		*out = steal(body);
		return 0;
	}
	*delay = retry_delay(&response, body, *delay);
	words = retry_describe(&response, body);
	return error_set(err, "%s", words);
}

static int exchange_patiently(json_object **out, const struct http_request *request,
			      struct error *err)
{
	for (int tries = 0;; tries++) {
		double delay = 1 << tries;

		if (!exchange(out, &delay, request, err))
			return 0;
		if (delay < 0 || tries == RETRIES)
			return -1;
		text_print(stderr, "%s; trying again in %g s\n", err->message, delay);
		error_release(err);
		poll(NULL, 0, (int)(delay * 1000));
	}
}

/*
 * Vendors refuse a turn that ends in reasoning, and servers close the JSON of a
 * call that was cut short. So of an unfinished turn only the text is kept.
 */
static int read_turn(struct reply *out, struct conversation *talk, json_object *body,
		     struct error *err)
{
	size_t before = json_length(talk->history);
	AUTO_FREE char *text = NULL;

	if (talk->api->read(out, talk->history, body, err) < 0)
		return -1;
	strbuf_rtrim(&out->text);
	out->empty = !out->unfinished && !out->calls_nr && !out->text.len;
	out->unfinished |= out->empty;
	if (!out->unfinished)
		return 0;
	if (json_length(talk->history) > before)
		json_object_array_del_idx(talk->history, before,
					  json_length(talk->history) - before);
	text = xasprintf("%s[%s]", strbuf_str(&out->text), out->empty ? "empty" : "cut off");
	api_add_message(talk->history, "assistant", json_new_string(text));
	return 0;
}

int model_ask(struct reply *out, struct conversation *talk, const struct endpoint *endpoint,
	      struct error *err)
{
	AUTO_PTR(json) question = json_object_new_object();
	AUTO_PTR(json) body = NULL;
	AUTO(strvec) headers = {};
	struct http_request request = {
		.url = endpoint->url,
		.headers = &headers,
		.timeout = REQUEST_TIMEOUT,
		.max_body = MODEL_REPLY_MAX,
		.proxy = "",
	};

	strvec_push(&headers, "Content-Type: application/json");
	talk->api->add_headers(&headers, endpoint->key);
	json_set_string(question, "model", talk->model);
	talk->api->write(question, talk);
	request.body = json_compact(question);
	if (exchange_patiently(&body, &request, err) < 0)
		return -1;
	return read_turn(out, talk, body, err);
}

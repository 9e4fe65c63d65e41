#include "roles/network/response.h"

/* A short placeholder key such as "ollama" is not struck out, as that would corrupt replies. */
#define REAL_KEY_MIN 12

static const char *const passed_headers[] = {
	"anthropic-ratelimit-", "content-type", "request-id",	"retry-after",
	"retry-after-ms",	"x-codex-",	"x-ratelimit-", "x-request-id",
	"x-should-retry",	NULL,
};

void response_begin(struct response *response, int status, const struct strvec *headers)
{
	AUTO(strbuf) passed = {};

	strvec_for_each(line, headers)
		if (wire_header_is(line, passed_headers) && !strchr(line, '\r'))
			strbuf_addf(&passed, "%s\r\n", line);
	response_begin_with(response, status, &passed);
}

void response_begin_with(struct response *response, int status, struct strbuf *lines)
{
	static const struct secrets none;

	secrets_strike(response->key, lines);
	strbuf_addf(&response->head, "HTTP/1.1 %d %s\r\n%s%s\r\n\r\n", status, http_phrase(status),
		    strbuf_str(lines),
		    response->chunked ? "Transfer-Encoding: chunked" : "Connection: close");
	if (status == HTTP_OK && response->key->longest < REAL_KEY_MIN)
		response->key = &none;
}

static void send_held(struct response *response, size_t len, bool last)
{
	struct strbuf *out = &response->head;

	if (!response->chunked)
		strbuf_add(out, response->held.buf, len);
	else if (len)
		wire_add_chunk(out, response->held.buf, len);
	if (response->chunked && last)
		wire_add_chunk(out, "", 0);
	strbuf_drop_front(&response->held, len);
	response->gone = !wire_send(response->fd, response->tls, out);
}

void response_send(struct response *response, const char *data, size_t len)
{
	if (response->gone)
		return;
	strbuf_add(&response->held, data, len);
	secrets_strike(response->key, &response->held);
	send_held(response, response->held.len - secrets_undecided(response->key, &response->held),
		  false);
}

void response_end(struct response *response)
{
	if (!response->gone)
		send_held(response, response->held.len, true);
}

void response_release(struct response *response)
{
	strbuf_release(&response->head);
	strbuf_release(&response->held);
}

void response_error(int fd, int status, const char *message)
{
	AUTO_PTR(json) body = json_object_new_object();
	json_object *error;

	json_set_string(body, "type", "error");
	error = json_set(body, "error", json_object_new_object());
	json_set_string(error, "type", "gateway_error");
	json_set_int(error, "code", status);
	json_set_stringf(error, "message", "git agent: %s", message);
	wire_respond(fd, NULL, status, NULL, "application/json", json_compact(body));
}

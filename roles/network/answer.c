#include "roles/network/answer.h"

/* Striking a stand-in such as "ollama" out of a good reply would corrupt what the model wrote. */
#define REAL_KEY_MIN 12

static const char *const passed_headers[] = {
	"anthropic-ratelimit-", "content-type", "request-id",	"retry-after",
	"retry-after-ms",	"x-codex-",	"x-ratelimit-", "x-request-id",
	"x-should-retry",	NULL,
};

void answer_begin(struct answer *answer, int status, const struct strvec *headers)
{
	static const struct secrets none;
	AUTO(strbuf) passed = { 0 };

	strvec_for_each(line, headers)
		if (wire_header_is(line, passed_headers) && !strchr(line, '\r'))
			strbuf_addf(&passed, "%s\r\n", line);
	secrets_strike(answer->key, &passed);
	strbuf_addf(&answer->head, "HTTP/1.1 %d %s\r\n%s%s\r\n\r\n", status, http_phrase(status),
		    strbuf_str(&passed),
		    answer->chunked ? "Transfer-Encoding: chunked" : "Connection: close");
	if (status == HTTP_OK && answer->key->longest < REAL_KEY_MIN)
		answer->key = &none;
}

static void send_held(struct answer *answer, size_t len, bool last)
{
	struct strbuf *out = &answer->head;

	if (!answer->chunked)
		strbuf_add(out, answer->held.buf, len);
	else if (len)
		wire_add_chunk(out, answer->held.buf, len);
	if (answer->chunked && last)
		wire_add_chunk(out, "", 0);
	strbuf_drop_front(&answer->held, len);
	answer->gone = !wire_send(answer->fd, out);
}

void answer_send(struct answer *answer, const char *data, size_t len)
{
	if (answer->gone)
		return;
	strbuf_add(&answer->held, data, len);
	secrets_strike(answer->key, &answer->held);
	send_held(answer, answer->held.len - secrets_undecided(answer->key, &answer->held), false);
}

void answer_end(struct answer *answer)
{
	if (!answer->gone)
		send_held(answer, answer->held.len, true);
}

void answer_release(struct answer *answer)
{
	strbuf_release(&answer->head);
	strbuf_release(&answer->held);
}

void answer_error(int fd, int status, const char *message)
{
	AUTO_PTR(json) body = json_object_new_object();
	json_object *error;

	json_set_string(body, "type", "error");
	error = json_set(body, "error", json_object_new_object());
	json_set_string(error, "type", "gateway_error");
	json_set_int(error, "code", status);
	json_set_stringf(error, "message", "git agent: %s", message);
	wire_respond(fd, status, NULL, "application/json", json_compact(body));
}

#include "roles/network/wire.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "lib/file.h"
#include "lib/http.h"

#define SKIP_BODY 1

static int on_start(http_parser *parser, const char *data, size_t len)
{
	struct wire *wire = parser->data;

	strbuf_add(&wire->start, data, len);
	return memchr(data, '\0', len) ? -1 : 0;
}

/* The parser lets through a few headers that the next one along might read differently. */
static int end_header(struct wire *wire)
{
	const char *line = strbuf_str(&wire->header);

	if (!wire->in_value)
		return 0;
	if (strcspn(line, "\r\n") != wire->header.len || strcspn(line, " \t") < strcspn(line, ":"))
		return -1;
	strbuf_rtrim(&wire->header);
	strvec_push_owned(&wire->headers, strbuf_detach(&wire->header));
	wire->in_value = false;
	return 0;
}

static int on_name(http_parser *parser, const char *data, size_t len)
{
	struct wire *wire = parser->data;

	if (wire->has_head)
		return 0;
	if (end_header(wire) < 0)
		return -1;
	strbuf_add(&wire->header, data, len);
	return 0;
}

static int on_value(http_parser *parser, const char *data, size_t len)
{
	struct wire *wire = parser->data;

	if (wire->has_head)
		return 0;
	if (!wire->in_value)
		strbuf_addstr(&wire->header, ": ");
	wire->in_value = true;
	strbuf_add(&wire->header, data, len);
	return 0;
}

static int on_head(http_parser *parser)
{
	struct wire *wire = parser->data;

	if (end_header(wire) < 0)
		return -1;
	wire->has_head = true;
	wire->status = parser->status_code;
	wire->method = http_method_str(parser->method);
	wire->chunked = parser->flags & F_CHUNKED;
	wire->length = parser->content_length > INT64_MAX ? -1 : (int64_t)parser->content_length;
	wire->keep_alive = http_should_keep_alive(parser);
	if (parser->type == HTTP_RESPONSE)
		return SKIP_BODY;
	http_parser_pause(parser, true);
	return 0;
}

static int on_body(http_parser *parser, const char *data, size_t len)
{
	struct wire *wire = parser->data;

	strbuf_add(wire->body, data, len);
	return 0;
}

static int on_end(http_parser *parser)
{
	struct wire *wire = parser->data;

	wire->complete = true;
	http_parser_pause(parser, true);
	return 0;
}

static int advance(struct wire *wire, struct error *err)
{
	static const http_parser_settings callbacks = {
		.on_url = on_start,
		.on_status = on_start,
		.on_header_field = on_name,
		.on_header_value = on_value,
		.on_headers_complete = on_head,
		.on_body = on_body,
		.on_message_complete = on_end,
	};
	struct strbuf *pending = &wire->pending;
	enum http_errno fault;

	if (!pending->len && fd_read_some(pending, wire->fd) <= 0) {
		error_store(err, 0, false, "the connection ended early");
		err->errnum = wire->start.len ? 0 : ENODATA;
		return -1;
	}
	http_parser_pause(&wire->parser, false);
	strbuf_drop_front(pending, http_parser_execute(&wire->parser, &callbacks, pending->buf,
						       pending->len));
	fault = HTTP_PARSER_ERRNO(&wire->parser);
	if (fault == HPE_OK || fault == HPE_PAUSED)
		return 0;
	return error_set(err, "malformed HTTP: %s", http_errno_description(fault));
}

int wire_read_head(struct wire *wire, enum http_parser_type type, struct error *err)
{
	struct wire next = { .fd = wire->fd, .pending = wire->pending };

	wire->pending = (struct strbuf){ 0 };
	wire_release(wire);
	*wire = next;
	http_parser_init(&wire->parser, type);
	wire->parser.data = wire;
	while (!wire->has_head)
		if (advance(wire, err) < 0)
			return -1;
	return 0;
}

static void answer_expectation(struct wire *wire)
{
	const char *expect = http_header(&wire->headers, "expect");
	AUTO(strbuf) interim = { 0 };

	if (!expect || strcasecmp(expect, "100-continue") != 0)
		return;
	strbuf_addstr(&interim, "HTTP/1.1 100 Continue\r\n\r\n");
	wire_send(wire->fd, &interim);
}

int wire_read_body(struct wire *wire, struct strbuf *out, struct error *err)
{
	if (!wire->body)
		answer_expectation(wire);
	wire->body = out;
	return wire->complete ? 0 : advance(wire, err);
}

void wire_release(struct wire *wire)
{
	strbuf_release(&wire->pending);
	strbuf_release(&wire->start);
	strbuf_release(&wire->header);
	strvec_release(&wire->headers);
}

bool wire_header_is(const char *line, const char *const *names)
{
	for (; *names; names++) {
		size_t len = strlen(*names);

		if (!strncasecmp(line, *names, len) && (line[len] == ':' || line[len - 1] == '-'))
			return true;
	}
	return false;
}

void wire_add_chunk(struct strbuf *out, const char *data, size_t len)
{
	strbuf_addf(out, "%zx\r\n", len);
	strbuf_add(out, data, len);
	strbuf_addstr(out, "\r\n");
}

bool wire_send(int fd, struct strbuf *data)
{
	size_t sent = 0, len = data->len;

	while (sent < len) {
		ssize_t more =
			TEMP_FAILURE_RETRY(send(fd, data->buf + sent, len - sent, MSG_NOSIGNAL));

		if (more < 0)
			break;
		sent += more;
	}
	strbuf_drop_front(data, len);
	return sent == len;
}

void wire_respond(int fd, int status, const char *phrase, const char *type, const char *body)
{
	AUTO(strbuf) response = { 0 };

	strbuf_addf(&response, "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n",
		    status, phrase ? phrase : http_status_str(status), type, strlen(body));
	if (status < HTTP_STATUS_INTERNAL_SERVER_ERROR)
		strbuf_addstr(&response, "X-Should-Retry: false\r\n");
	strbuf_addf(&response, "Connection: close\r\n\r\n%s", body);
	wire_send(fd, &response);
}

void wire_tune(int fd, int seconds)
{
	struct timeval patience = { .tv_sec = seconds };

	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
}

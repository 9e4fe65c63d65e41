/* Reading HTTP/1, with llhttp where the system has it and else with its forerunner, http-parser. */
#include "lib/file.h"
#include "roles/network/wire.h"

#ifdef HAVE_LLHTTP
#include <llhttp.h>
typedef llhttp_t parser_t;
typedef llhttp_settings_t callbacks_t;
#else
#include <http_parser.h>
typedef http_parser parser_t;
typedef http_parser_settings callbacks_t;
#endif

#define HEAD_MAX (80 * KIB)
/* What the callback for a head returns to say that no body follows. */
#define SKIP_BODY 1

/*
 * Each library's way to do four things. parser_run() gives how many bytes it took, and sets
 * `fault` if they are malformed. A callback returns parser_pause() to end that call.
 */
#ifdef HAVE_LLHTTP

static void parser_init(parser_t *parser, int type, const callbacks_t *callbacks)
{
	llhttp_init(parser, type, callbacks);
}

static void parser_describe(struct wire *wire, const parser_t *parser)
{
	bool has_length = parser->flags & F_CONTENT_LENGTH && parser->content_length <= INT64_MAX;

	wire->method = llhttp_method_name(parser->method);
	wire->length = has_length ? (int64_t)parser->content_length : -1;
	wire->keep_alive = llhttp_should_keep_alive(parser);
}

static int parser_pause(UNUSED parser_t *parser)
{
	return HPE_PAUSED;
}

static size_t parser_run(const char **fault, parser_t *parser, UNUSED const callbacks_t *callbacks,
			 const char *data, size_t len)
{
	llhttp_errno_t result;

	llhttp_resume(parser);
	result = llhttp_execute(parser, data, len);
	if (result == HPE_PAUSED)
		return llhttp_get_error_pos(parser) - data;
	if (result != HPE_OK)
		*fault = llhttp_get_error_reason(parser) ?: llhttp_errno_name(result);
	return len;
}

#else

static void parser_init(parser_t *parser, int type, UNUSED const callbacks_t *callbacks)
{
	http_parser_init(parser, type);
}

static void parser_describe(struct wire *wire, const parser_t *parser)
{
	wire->method = http_method_str(parser->method);
	wire->length = parser->content_length > INT64_MAX ? -1 : (int64_t)parser->content_length;
	wire->keep_alive = http_should_keep_alive(parser);
}

static int parser_pause(parser_t *parser)
{
	http_parser_pause(parser, true);
	return 0;
}

static size_t parser_run(const char **fault, parser_t *parser, const callbacks_t *callbacks,
			 const char *data, size_t len)
{
	if (HTTP_PARSER_ERRNO(parser) == HPE_PAUSED)
		http_parser_pause(parser, false);
	len = http_parser_execute(parser, callbacks, data, len);
	if (HTTP_PARSER_ERRNO(parser) != HPE_OK && HTTP_PARSER_ERRNO(parser) != HPE_PAUSED)
		*fault = http_errno_description(HTTP_PARSER_ERRNO(parser));
	return len;
}

#endif

static int on_start(parser_t *parser, const char *data, size_t len)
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

static int on_name(parser_t *parser, const char *data, size_t len)
{
	struct wire *wire = parser->data;

	if (wire->has_head)
		return 0;
	if (end_header(wire) < 0)
		return -1;
	strbuf_add(&wire->header, data, len);
	return 0;
}

static int on_value(parser_t *parser, const char *data, size_t len)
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

static int on_head(parser_t *parser)
{
	struct wire *wire = parser->data;

	if (end_header(wire) < 0)
		return -1;
	wire->has_head = true;
	wire->status = parser->status_code;
	wire->minor_version = parser->http_minor;
	wire->chunked = parser->flags & F_CHUNKED;
	parser_describe(wire, parser);
	if (parser->type == HTTP_RESPONSE)
		return SKIP_BODY;
	wire->paused = true;
	return parser_pause(parser);
}

static int on_body(parser_t *parser, const char *data, size_t len)
{
	struct wire *wire = parser->data;

	strbuf_add(wire->body, data, len);
	return 0;
}

static int on_end(parser_t *parser)
{
	struct wire *wire = parser->data;

	wire->complete = true;
	return parser_pause(parser);
}

static const callbacks_t wire_callbacks = {
	.on_url = on_start,
	.on_status = on_start,
	.on_header_field = on_name,
	.on_header_value = on_value,
	.on_headers_complete = on_head,
	.on_body = on_body,
	.on_message_complete = on_end,
};

static int advance(struct wire *wire, struct error *err)
{
	struct strbuf *pending = &wire->pending;
	bool in_head = !wire->has_head;
	const char *fault = NULL;
	size_t taken;

	/* After a pause the parser may have more to say without more input. */
	if (!wire->paused && !pending->len &&
	    (wire->tls ? tls_read_some(pending, wire->tls) : fd_read_some(pending, wire->fd)) <=
		    0) {
		error_store(err, 0, false, "the connection ended early");
		err->errnum = wire->start.len ? 0 : ENODATA;
		return -1;
	}
	wire->paused = false;
	taken = parser_run(&fault, wire->parser, &wire_callbacks, strbuf_str(pending),
			   pending->len);
	strbuf_drop_front(pending, taken);
	if (in_head && (wire->head_len += taken) > HEAD_MAX)
		fault = "too many header bytes";
	return fault ? error_set(err, "malformed HTTP: %s", fault) : 0;
}

int wire_read_head(struct wire *wire, enum wire_message kind, struct error *err)
{
	parser_t *parser = xcalloc(1, sizeof(*parser));
	struct wire next = {
		.fd = wire->fd, .tls = wire->tls, .pending = wire->pending, .parser = parser
	};

	wire->pending = (struct strbuf){};
	wire_release(wire);
	*wire = next;
	parser_init(parser, kind == WIRE_REQUEST ? HTTP_REQUEST : HTTP_RESPONSE, &wire_callbacks);
	parser->data = wire;
	while (!wire->has_head)
		if (advance(wire, err) < 0)
			return -1;
	return 0;
}

static void answer_expectation(struct wire *wire)
{
	const char *expect = http_header(&wire->headers, "expect");
	AUTO(strbuf) interim = {};

	if (!expect || strcasecmp(expect, "100-continue") != 0)
		return;
	strbuf_addstr(&interim, "HTTP/1.1 100 Continue\r\n\r\n");
	wire_send(wire->fd, wire->tls, &interim);
}

int wire_read_body(struct wire *wire, struct strbuf *out, struct error *err)
{
	if (!wire->body)
		answer_expectation(wire);
	wire->body = out;
	return wire->complete ? 0 : advance(wire, err);
}

int wire_read_whole(struct wire *wire, struct strbuf *out, size_t max, struct error *err)
{
	while (wire->length <= (int64_t)max && out->len <= max) {
		if (wire->complete)
			return 0;
		if (wire_read_body(wire, out, err) < 0)
			return -1;
	}
	return error_set(err, "the request is larger than %zu MiB", max / MIB);
}

void wire_release(struct wire *wire)
{
	free(steal(wire->parser));
	strbuf_release(&wire->pending);
	strbuf_release(&wire->start);
	strbuf_release(&wire->header);
	strvec_release(&wire->headers);
}

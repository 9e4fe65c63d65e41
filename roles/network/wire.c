#include "roles/network/wire.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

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

bool wire_send(int fd, struct tls *tls, struct strbuf *data)
{
	size_t sent = 0, len = data->len;

	while (sent < len) {
		ssize_t more = tls ? tls_send(tls, data->buf + sent, len - sent)
				   : TEMP_FAILURE_RETRY(
					     send(fd, data->buf + sent, len - sent, MSG_NOSIGNAL));

		if (more < 0)
			break;
		sent += more;
	}
	strbuf_drop_front(data, len);
	return sent == len;
}

void wire_respond(int fd, struct tls *tls, int status, const char *phrase, const char *type,
		  const char *body)
{
	AUTO(strbuf) response = {};

	strbuf_addf(&response, "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n",
		    status, phrase ? phrase : http_phrase(status), type, strlen(body));
	if (status < HTTP_INTERNAL_SERVER_ERROR)
		strbuf_addstr(&response, "X-Should-Retry: false\r\n");
	strbuf_addf(&response, "Connection: close\r\n\r\n%s", body);
	wire_send(fd, tls, &response);
}

void wire_tune(int fd, int seconds)
{
	struct timeval patience = { .tv_sec = seconds };

	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
}

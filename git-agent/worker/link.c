#include "git-agent/worker/link.h"

#include "lib/file.h"

static void add_message(struct link *link, const char *key, json_object *value)
{
	AUTO_PTR(json) message = json_object_new_object();

	json_set(message, key, value);
	if (link)
		strbuf_addf(&link->backlog, "%s\n", json_compact(message));
}

static void write_some(struct link *link, size_t most)
{
	size_t len = MIN(link->backlog.len - link->sent, most);
	AUTO(error) err = {};

	error_ignore(fd_write_all(link->out, link->backlog.buf + link->sent, len, &err), &err);
	link->sent += len;
	if (link->sent < link->backlog.len)
		return;
	strbuf_release(&link->backlog);
	link->sent = 0;
}

void link_send(struct link *link, const char *key, json_object *value)
{
	add_message(link, key, value);
	if (link)
		write_some(link, SIZE_MAX);
}

void link_post(struct link *link, const char *key, json_object *value)
{
	add_message(link, key, value);
	link_flush(link);
}

/* A pipe or a socket that poll() calls writable takes PIPE_BUF bytes without waiting. */
void link_flush(struct link *link)
{
	while (link && link->backlog.len &&
	       poll(&(struct pollfd){ link->out, POLLOUT, 0 }, 1, 0) > 0)
		write_some(link, PIPE_BUF);
}

void link_release(struct link *link)
{
	channel_release(&link->in);
	strbuf_release(&link->backlog);
}

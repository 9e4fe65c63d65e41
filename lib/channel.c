#include "lib/channel.h"

#include "lib/file.h"

void channel_fill(struct channel *channel)
{
	ssize_t got;

	strbuf_drop_front(&channel->pending, channel->start);
	channel->scanned -= channel->start;
	channel->start = 0;
	got = fd_read_some(&channel->pending, channel->fd);
	if (!got || (got < 0 && errno != EAGAIN))
		close_fd(&channel->fd);
}

int channel_next(json_object **message, struct channel *channel, struct error *err)
{
	const char *text = strbuf_str(&channel->pending), *line = text + channel->start;
	const char *end =
		memchr(text + channel->scanned, '\n', channel->pending.len - channel->scanned);
	AUTO_PTR(json) parsed = NULL;

	*message = NULL;
	channel->scanned = end ? (size_t)(end + 1 - text) : channel->pending.len;
	if (channel->scanned - channel->start > CHANNEL_MESSAGE_MAX)
		return error_set(err, "a message is longer than %zu bytes", CHANNEL_MESSAGE_MAX);
	if (!end)
		return 0;
	channel->start = channel->scanned;
	if (json_parse(&parsed, line, end - line, err) < 0)
		return -1;
	if (!json_get_object(parsed, ""))
		return error_set(err, "a message is not a JSON object");
	*message = steal(parsed);
	return 0;
}

int channel_receive(json_object **message, struct channel *channel, struct error *err)
{
	for (;;) {
		if (channel_next(message, channel, err) < 0)
			return -1;
		if (*message || channel->fd < 0)
			return 0;
		channel_fill(channel);
	}
}

bool channel_take(struct strbuf *out, struct channel *channel, size_t len)
{
	while (channel->pending.len - channel->start < len) {
		if (channel->fd < 0)
			return false;
		channel_fill(channel);
	}
	strbuf_add(out, strbuf_str(&channel->pending) + channel->start, len);
	channel->start += len;
	channel->scanned = channel->start;
	return true;
}

int channel_send(int fd, json_object *message, struct error *err)
{
	AUTO(strbuf) line = {};

	strbuf_addstr(&line, json_compact(message));
	strbuf_addch(&line, '\n');
	return fd_write_all(fd, line.buf, line.len, err);
}

void channel_release(struct channel *channel)
{
	close_fd(&channel->fd);
	strbuf_release(&channel->pending);
	channel->start = channel->scanned = 0;
}

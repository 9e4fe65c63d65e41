#include "git-agent/ledger/files.h"

#include "lib/file.h"

int spool_append(int fd, const char *name, const char *data, size_t len, struct error *err)
{
	AUTO(strbuf) piece = {};
	off_t end = lseek(fd, 0, SEEK_END);

	strbuf_addf(&piece, "%zu %s\n", len, name);
	strbuf_add(&piece, len ? data : "", len);
	strbuf_addch(&piece, '\n');
	if (!fd_write_all(fd, piece.buf, piece.len, err))
		return 0;
	return ftruncate(fd, end) < 0 ? error_errno(err, "write failed") : -1;
}

struct spool_reader spool_open(const char *stem, const char *suffix)
{
	AUTO_FREE char *path = xasprintf("%s%s", stem, suffix);

	return (struct spool_reader){ .fd = open(path, O_RDONLY | O_CLOEXEC) };
}

static bool take_piece(struct spool_reader *reader)
{
	const char *start = strbuf_str(&reader->buffer) + reader->at;
	const char *end = strbuf_str(&reader->buffer) + reader->buffer.len;
	const char *newline = memchr(start, '\n', end - start);
	char *space;
	size_t len = strtoull(start, &space, 10);

	if (!newline || *space != ' ' || space >= newline || newline - space > SPOOL_NAME_MAX)
		return false;
	if (len >= (size_t)(end - newline - 1) || newline[len + 1] != '\n')
		return false;
	snprintf(reader->name, sizeof(reader->name), "%.*s", (int)(newline - space - 1), space + 1);
	reader->data = newline + 1;
	reader->len = len;
	reader->at += reader->data + len + 1 - start;
	return true;
}

bool spool_next(struct spool_reader *reader)
{
	while (!take_piece(reader)) {
		if (reader->at)
			strbuf_drop_front(&reader->buffer, reader->at);
		reader->at = 0;
		if (reader->fd < 0 || fd_read_some(&reader->buffer, reader->fd) <= 0)
			return false;
	}
	return true;
}

off_t spool_offset(const struct spool_reader *reader)
{
	return lseek(reader->fd, 0, SEEK_CUR) - (off_t)(reader->buffer.len - reader->at);
}

void spool_reader_release(struct spool_reader *reader)
{
	close_fd(&reader->fd);
	strbuf_release(&reader->buffer);
}

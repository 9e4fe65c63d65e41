#include "lib/strbuf.h"

char *strbuf_grow(struct strbuf *sb, size_t extra)
{
	size_t need = sb->len + extra + 1;

	if (!sb->buf || need > sb->alloc) {
		sb->alloc = need > 2 * sb->alloc ? need + 32 : 2 * sb->alloc;
		sb->buf = xreallocarray(sb->buf, sb->alloc, 1);
		sb->buf[sb->len] = '\0';
	}
	return sb->buf + sb->len;
}

void strbuf_setlen(struct strbuf *sb, size_t len)
{
	sb->len = len;
	if (sb->buf)
		sb->buf[len] = '\0';
}

void strbuf_add(struct strbuf *sb, const void *data, size_t len)
{
	char *end = strbuf_grow(sb, len);

	if (len)
		memcpy(end, data, len);
	strbuf_setlen(sb, sb->len + len);
}

void strbuf_addstr(struct strbuf *sb, const char *text)
{
	strbuf_add(sb, text, strlen(text));
}

void strbuf_addch(struct strbuf *sb, char c)
{
	strbuf_add(sb, &c, 1);
}

void strbuf_addf(struct strbuf *sb, const char *format, ...)
{
	AUTO_FREE char *text = FORMATTED(format);

	strbuf_addstr(sb, text);
}

void strbuf_drop_front(struct strbuf *sb, size_t len)
{
	if (!len)
		return;
	memmove(sb->buf, sb->buf + len, sb->len - len);
	strbuf_setlen(sb, sb->len - len);
}

void strbuf_rtrim(struct strbuf *sb)
{
	while (sb->len && isspace((unsigned char)sb->buf[sb->len - 1]))
		strbuf_setlen(sb, sb->len - 1);
}

char *strbuf_detach(struct strbuf *sb)
{
	char *text = sb->buf ? sb->buf : xstrdup("");

	*sb = (struct strbuf){};
	return text;
}

void strbuf_release(struct strbuf *sb)
{
	free(sb->buf);
	*sb = (struct strbuf){};
}

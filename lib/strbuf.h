/*
 * A growing run of bytes. `{}` is empty; `buf` is NULL until something is
 * added and NUL-terminated from then on. strbuf_str() is never NULL.
 */
#pragma once

#include "lib/common.h"

struct strbuf {
	char *buf;
	size_t len, alloc;
};

static inline const char *strbuf_str(const struct strbuf *sb)
{
	return sb->buf ? sb->buf : "";
}

/* Makes room for `extra` more bytes and gives where they go; follow with strbuf_setlen(). */
char *strbuf_grow(struct strbuf *sb, size_t extra);
void strbuf_setlen(struct strbuf *sb, size_t len);
void strbuf_add(struct strbuf *sb, const void *data, size_t len);
void strbuf_addstr(struct strbuf *sb, const char *text);
void strbuf_addch(struct strbuf *sb, char c);
void strbuf_addf(struct strbuf *sb, const char *format, ...) PRINTF(2, 3);
void strbuf_drop_front(struct strbuf *sb, size_t len);
void strbuf_rtrim(struct strbuf *sb);

/* The caller owns the text; the buffer is left empty. */
ALLOCATES char *strbuf_detach(struct strbuf *sb);
void strbuf_release(struct strbuf *sb);

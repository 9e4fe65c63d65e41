/* The head and the tail of a stream of any length, in bounded memory. */
#pragma once

#include "lib/strbuf.h"

struct excerpt {
	size_t head_max, tail_max;
	struct strbuf head, tail;
	uint64_t total;
};

void excerpt_add(struct excerpt *excerpt, const char *data, size_t len);

/* Appends the text, with a line that says how much is missing between head and tail. */
void excerpt_finish(struct strbuf *out, const struct excerpt *excerpt);

void excerpt_release(struct excerpt *excerpt);

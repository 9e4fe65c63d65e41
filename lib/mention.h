/* Text that a forge will read: a pull request's title or body, or a commit message. */
#pragma once

#include "lib/strbuf.h"

/* Invisible, and enough to break any pattern that it stands in. */
#define WORD_JOINER "\u2060"

/*
 * Adds inert text (lib/text.h) that mentions nobody, refers to no issue and so
 * closes none, is no quick action and does not skip CI. It looks the same:
 * each of these is broken by a WORD_JOINER.
 */
void mention_add_defused(struct strbuf *out, const char *data, size_t len);

/* Cutting text to size, and writing untrusted bytes so that they stay text. */
#pragma once

#include "lib/strbuf.h"

/* The last `max` bytes at most, starting at a whole line where there is one. */
const char *text_tail(const char *text, size_t max);

/* The last line that is not blank, without the space around it. The caller frees it. */
ALLOCATES char *text_last_line(const char *text);

#define TEXT_SPACE " \t\n\v\f\r"

/* The first `len` bytes, less any of the bytes in `cut` at either end. The caller frees it. */
ALLOCATES char *text_trim(const char *text, size_t len, const char *cut);

/* How often one of our POSIX extended regular expressions matches, in any case, line by line. */
size_t text_count_matches(const char *text, const char *pattern);

/*
 * Replaces each match of one of our PCRE2 patterns, in which ^ and $ match at every line.
 * `text` is valid UTF-8, and `replacement` is in PCRE2's extended syntax.
 */
void text_rewrite(struct strbuf *text, const char *pattern, const char *replacement);

bool text_is_utf8(const char *data, size_t len);

/* Adds valid UTF-8: NUL and each invalid byte become U+FFFD. */
void text_add_utf8(struct strbuf *out, const char *data, size_t len);

/*
 * Adds text that can neither drive a terminal nor act in a CI log. Escape
 * sequences are dropped, other controls but newline and tab are made visible,
 * and the markers of workflow commands are broken.
 */
void text_add_inert(struct strbuf *out, const char *data, size_t len);

/* Inert text on one line of at most `max` characters, "..." included. The caller frees it. */
ALLOCATES char *text_one_line(const char *text, size_t max);

/* Prints inert text. */
void text_print(FILE *out, const char *format, ...) PRINTF(2, 3);

/* Adds a path as it is, or in git's C-style quotes if it has controls, quotes or bad UTF-8. */
void text_add_path(struct strbuf *out, const char *path);

/* The same as a new string, which the caller frees. */
ALLOCATES char *text_quote_path(const char *path);

/* Adds one word for a POSIX shell, quoted only where needed. */
void text_add_shell_word(struct strbuf *out, const char *word);

/* The name, in a list ending in NULL, that `word` is most likely a misspelling of, or NULL. */
const char *text_nearest(const char *word, const char *const *names);

/* Invisible, and enough to break any pattern that it stands in. */
#define WORD_JOINER "\u2060"

/*
 * Adds inert text (lib/text.h) that mentions nobody, refers to no issue and so
 * closes none, is no quick action and does not skip CI. It looks the same:
 * each of these is broken by a WORD_JOINER.
 */
void mention_add_defused(struct strbuf *out, const char *data, size_t len);

/*
 * The same for inert text that is to be a commit message, by visible rewording: "closes #2"
 * becomes "closes issue 2". Nor can it pass for a trailer that certifies or releases something.
 */
void mention_reword(struct strbuf *text);

/* Base64 in its standard alphabet, as HTTP's Basic authentication uses it. */
void base64_encode(struct strbuf *out, const char *data, size_t len);

/* False if `text` holds anything but the alphabet and then padding. */
MUST_USE bool base64_decode(struct strbuf *out, const char *text);

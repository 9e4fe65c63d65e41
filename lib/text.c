#include "lib/text.h"

#define REPLACEMENT "\xef\xbf\xbd"

const char *text_tail(const char *text, size_t max)
{
	size_t len = strlen(text);
	const char *newline;

	if (len <= max)
		return text;
	text += len - max;
	newline = strchr(text - 1, '\n');
	return newline && newline[1] ? newline + 1 : text;
}

char *text_last_line(const char *text)
{
	const char *end = text + strlen(text), *start;

	while (end > text && isspace((unsigned char)end[-1]))
		end--;
	for (start = end; start > text && start[-1] != '\n' && start[-1] != '\r';)
		start--;
	while (start < end && isspace((unsigned char)*start))
		start++;
	return xstrndup(start, end - start);
}

/* The length of the character at `data`, or 0 if it is NUL or not UTF-8. */
static size_t decode(uint32_t *code, const char *data, size_t len)
{
	static const uint32_t least[] = { 0, 1, 0x80, 0x800, 0x10000 };
	const unsigned char *s = (const unsigned char *)data;
	size_t size = *s < 0x80 ? 1 : *s < 0xc0 ? 0 : *s < 0xe0 ? 2 : *s < 0xf0 ? 3 : 4;

	if (!size || size > len || *s > 0xf4)
		return 0;
	*code = size == 1 ? *s : *s & (0x7fu >> size);
	for (size_t i = 1; i < size; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (s[i] & 0x3f);
	}
	if (*code < least[size] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return size;
}

/* Whether eight bytes are all from 1 to 127: taking 1 from a NUL sets its high bit. */
static bool is_plain_word(const char *data)
{
	uint64_t word;

	memcpy(&word, data, sizeof(word));
	return !((word | (word - 0x0101010101010101U)) & 0x8080808080808080U);
}

static size_t valid_length(const char *data, size_t len)
{
	size_t at = 0, size;
	uint32_t code;

	for (; at < len; at += size) {
		size = len - at >= sizeof(uint64_t) && is_plain_word(data + at)
			       ? sizeof(uint64_t)
			       : decode(&code, data + at, len - at);
		if (!size)
			break;
	}
	return at;
}

bool text_is_utf8(const char *data, size_t len)
{
	return valid_length(data, len) == len;
}

void text_add_utf8(struct strbuf *out, const char *data, size_t len)
{
	for (size_t at = 0;; at++) {
		size_t valid = valid_length(data + at, len - at);

		strbuf_add(out, data + at, valid);
		at += valid;
		if (at == len)
			return;
		strbuf_addstr(out, REPLACEMENT);
	}
}

/* The length of the colour or cursor sequence at `data`, or 0. */
static size_t sequence_length(const char *data, size_t len)
{
	size_t at = 2;

	if (len < 3 || data[0] != '\033' || data[1] != '[')
		return 0;
	while (at < len && data[at] >= 0x20 && data[at] < 0x40)
		at++;
	return at < len && data[at] >= 0x40 && data[at] < 0x7f ? at + 1 : 0;
}

static bool is_control(uint32_t code)
{
	bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);

	return code < 0x20 || (code >= 0x7f && code < 0xa0) || reorders;
}

/* Whether `out` ends in a colon with only what might be white space before it on its line. */
static bool ends_in_leading_colon(const struct strbuf *out)
{
	if (!out->len || out->buf[out->len - 1] != ':')
		return false;
	for (size_t at = out->len - 1; at && out->buf[at - 1] != '\n'; at--)
		if (isascii(out->buf[at - 1]) && isgraph(out->buf[at - 1]))
			return false;
	return true;
}

/* CI runners obey "::" at the start of a line, and "##[" or "##vso[" anywhere. */
static bool completes_marker(const struct strbuf *out, uint32_t code)
{
	const char *end = strbuf_str(out) + out->len - MIN(out->len, 5);

	if (code == '[')
		return ends_with(end, "##") || ends_with(end, "##vso");
	return code == ':' && ends_in_leading_colon(out);
}

static void add_inert_character(struct strbuf *out, uint32_t code, const char *data, size_t size)
{
	if (code == '\r') {
		strbuf_addch(out, '\n');
	} else if (is_control(code) && code != '\n' && code != '\t') {
		strbuf_addf(out, code < 0x100 ? "\\x%02x" : "\\u%04x", (unsigned)code);
	} else {
		if (completes_marker(out, code))
			strbuf_addch(out, ' ');
		strbuf_add(out, data, size);
	}
}

void text_add_inert(struct strbuf *out, const char *data, size_t len)
{
	for (size_t at = 0, size; at < len; at += size) {
		uint32_t code;

		if ((size = sequence_length(data + at, len - at)))
			continue;
		size = decode(&code, data + at, len - at);
		if (!size) {
			strbuf_addstr(out, REPLACEMENT);
			size = 1;
		} else if (code != '\r' || at + 1 == len || data[at + 1] != '\n') {
			add_inert_character(out, code, data + at, size);
		}
	}
}

char *text_one_line(const char *text, size_t max)
{
	struct strbuf line = {};
	size_t characters = 0, cut = 0;

	text += strspn(text, " \t\r\n");
	text_add_inert(&line, text, strlen(text));
	strbuf_rtrim(&line);
	for (size_t at = 0; at < line.len; at++) {
		if (line.buf[at] == '\n' || line.buf[at] == '\t')
			line.buf[at] = ' ';
		if ((line.buf[at] & 0xc0) == 0x80)
			continue;
		if (characters + 3 == max)
			cut = at;
		if (++characters > max) {
			strbuf_setlen(&line, cut);
			strbuf_add(&line, "...", MIN(max, 3));
			break;
		}
	}
	return strbuf_detach(&line);
}

void text_print(FILE *out, const char *format, ...)
{
	AUTO(strbuf) inert = {};
	AUTO_FREE char *text = FORMATTED(format);

	text_add_inert(&inert, text, strlen(text));
	fputs(strbuf_str(&inert), out);
}

static bool needs_quotes(const char *path)
{
	for (const char *at = path; *at; at++)
		if (*at == '"' || *at == '\\' || (isascii(*at) && iscntrl(*at)))
			return true;
	return !text_is_utf8(path, strlen(path));
}

void text_add_path(struct strbuf *out, const char *path)
{
	static const char raw[] = "\a\b\t\n\v\f\r\"\\", escaped[] = "abtnvfr\"\\";

	if (!needs_quotes(path)) {
		strbuf_addstr(out, path);
		return;
	}
	strbuf_addch(out, '"');
	for (; *path; path++) {
		const char *special = strchr(raw, *path);

		if (special)
			strbuf_addf(out, "\\%c", escaped[special - raw]);
		else if (isascii(*path) && isprint(*path))
			strbuf_addch(out, *path);
		else
			strbuf_addf(out, "\\%03o", (unsigned char)*path);
	}
	strbuf_addch(out, '"');
}

char *text_quote_path(const char *path)
{
	struct strbuf quoted = {};

	text_add_path(&quoted, path);
	return strbuf_detach(&quoted);
}

void text_add_shell_word(struct strbuf *out, const char *word)
{
	const char *at = word;

	while (*at && (isalnum((unsigned char)*at) || strchr("+,-./:@_", *at)))
		at++;
	if (*word && !*at) {
		strbuf_addstr(out, word);
		return;
	}
	strbuf_addch(out, '\'');
	for (at = word; *at; at++)
		strbuf_add(out, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
	strbuf_addch(out, '\'');
}

/* Two neighbours that have changed places are one edit. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t width = strlen(b) + 1;
	AUTO_FREE size_t *rows = xcalloc(3 * width, sizeof(*rows));
	size_t *row = rows;

	for (size_t j = 0; j < width; j++)
		row[j] = j;
	for (size_t i = 1; a[i - 1]; i++) {
		const size_t *last = row, *before = rows + (i + 1) % 3 * width;

		row = rows + i % 3 * width;
		row[0] = i;
		for (size_t j = 1; j < width; j++) {
			row[j] = MIN(last[j - 1] + !!strncasecmp(a + i - 1, b + j - 1, 1),
				     MIN(last[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], before[j - 2] + 1);
		}
	}
	return row[width - 1];
}

const char *text_nearest(const char *word, const char *const *names)
{
	/* One slip in a short word, and one more for every four letters. Dashes do not count. */
	size_t len = strlen(word + strspn(word, "-")), most = MAX(len / 4, 1), best = SIZE_MAX;
	const char *nearest = NULL;

	for (; *names; names++) {
		size_t distance = edit_distance(word, *names);
		bool shortened = len >= 3 && starts_with(*names, word);

		if (distance < best && (shortened || distance <= MIN(most, len - 1))) {
			best = distance;
			nearest = *names;
		}
	}
	return nearest;
}

char *text_trim(const char *text, size_t len, const char *cut)
{
	for (; len && strchr(cut, *text); len--)
		text++;
	while (len && strchr(cut, text[len - 1]))
		len--;
	return xstrndup(text, len);
}

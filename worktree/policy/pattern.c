#include "worktree/policy/pattern.h"

#define ON_STACK 256

/* reached[i] says whether the pieces so far can match the first i bytes of the text. */
struct scan {
	const char *text;
	size_t len;
	unsigned flags;
	bool *reached;
};

void pattern_add(struct pattern *pattern, enum piece_kind kind, const char *text, size_t len)
{
	if (kind != PIECE_TEXT || !pattern->nr || pattern->v[pattern->nr - 1].kind != PIECE_TEXT)
		ARRAY_APPEND(pattern->v, pattern->nr)->kind = kind;
	if (len)
		strbuf_add(&pattern->v[pattern->nr - 1].text, text, len);
}

const char *pattern_add_stars(struct pattern *pattern, const char *source, const char *at)
{
	size_t stars = strspn(at, "*");
	bool folders = stars == 2 && at[stars] == '/' && (at == source || at[-1] == '/');

	pattern_add(pattern, folders ? PIECE_FOLDERS : stars == 1 ? PIECE_STAR : PIECE_ANY, "", 0);
	/* An odd star stays apart: it can match a line break, and a pair cannot. */
	return at + (stars == 1 ? 1 : stars - stars % 2) + folders;
}

void pattern_release(struct pattern *pattern)
{
	for (size_t i = 0; i < pattern->nr; i++)
		strbuf_release(&pattern->v[i].text);
	free(pattern->v);
	*pattern = (struct pattern){};
}

static bool has_at(const char *text, size_t len, size_t at, const struct strbuf *bytes)
{
	return bytes->len <= len - at && text[at] == bytes->buf[0] &&
	       !memcmp(text + at, bytes->buf, bytes->len);
}

/* What JavaScript's "." does not match. */
static bool is_line_break(const struct scan *scan, size_t at)
{
	const char *c = scan->text + at;

	return *c == '\n' || *c == '\r' ||
	       (*c == '\xe2' && scan->len - at >= 3 && c[1] == '\x80' &&
		(c[2] == '\xa8' || c[2] == '\xa9'));
}

static bool stops_run(const struct scan *scan, enum piece_kind kind, size_t at)
{
	if (kind == PIECE_STAR)
		return scan->text[at] == '/' && !(scan->flags & MATCH_DEEP_STAR);
	return !(scan->flags & MATCH_LINE_BREAKS) && is_line_break(scan, at);
}

static void pass_run(const struct scan *scan, enum piece_kind kind)
{
	bool running = false;

	for (size_t at = 0; at <= scan->len; at++) {
		bool starts = scan->reached[at];

		if (kind == PIECE_FOLDERS)
			scan->reached[at] = (running && scan->text[at - 1] == '/') ||
					    (starts && scan->flags & MATCH_NO_FOLDERS);
		else
			scan->reached[at] = running || starts;
		running = (running || starts) && at < scan->len && !stops_run(scan, kind, at);
	}
}

/* The length of the character at `at` if the piece admits it, else 0. */
static size_t admits_character(const struct scan *scan, const struct piece *piece, size_t at)
{
	const char first[] = { scan->text[at], '\0' };
	size_t len = 1;

	if (*first == '/' || (piece->kind == PIECE_SET && fnmatch(piece->text.buf, first, 0)))
		return 0;
	while ((*first & 0xc0) == 0xc0 && at + len < scan->len &&
	       (scan->text[at + len] & 0xc0) == 0x80)
		len++;
	return len;
}

/* Goes backwards, so that each mark is read before it is overwritten. */
static bool pass_fixed(const struct scan *scan, const struct piece *piece)
{
	bool alive = false;

	scan->reached[scan->len] = false;
	for (size_t at = scan->len; at-- > 0;) {
		size_t step;

		if (!scan->reached[at])
			continue;
		scan->reached[at] = false;
		if (piece->text.len && has_at(scan->text, scan->len, at, &piece->text))
			alive = scan->reached[at + piece->text.len] = true;
		if (piece->kind != PIECE_TEXT && (step = admits_character(scan, piece, at)))
			alive = scan->reached[at + step] = true;
	}
	return alive;
}

static bool scan_pieces(const struct scan *scan, const struct pattern *pattern)
{
	scan->reached[0] = true;
	for (const struct piece *piece = pattern->v; piece < pattern->v + pattern->nr; piece++) {
		if (piece->kind == PIECE_STAR || piece->kind == PIECE_ANY ||
		    piece->kind == PIECE_FOLDERS)
			pass_run(scan, piece->kind);
		else if (!pass_fixed(scan, piece))
			return false;
	}
	for (size_t at = 0; scan->flags & MATCH_BELOW && at < scan->len; at++)
		if (scan->reached[at] && scan->text[at] == '/')
			return true;
	return scan->reached[scan->len];
}

/* Most texts fail here, at the cost of a comparison or two. */
static bool has_every_literal(const struct pattern *pattern, const char *text, size_t len)
{
	for (size_t i = 0; i < pattern->nr; i++) {
		const struct strbuf *bytes = &pattern->v[i].text;

		if (pattern->v[i].kind == PIECE_TEXT &&
		    !(i ? !!memmem(text, len, bytes->buf, bytes->len)
			: has_at(text, len, 0, bytes)))
			return false;
	}
	return true;
}

static bool scan_text(const struct pattern *pattern, const char *text, size_t len, unsigned flags)
{
	bool small[ON_STACK] = { false };
	AUTO_FREE bool *large = len < ON_STACK ? NULL : xcalloc(len + 1, sizeof(*large));

	return scan_pieces(&(struct scan){ text, len, flags, large ? large : small }, pattern);
}

bool pattern_match(const struct pattern *pattern, const char *text, size_t len, unsigned flags)
{
	if (!pattern->nr)
		return !len;
	return has_every_literal(pattern, text, len) && scan_text(pattern, text, len, flags);
}

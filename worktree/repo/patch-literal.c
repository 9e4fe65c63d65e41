/*
 * A large file's part of a patch, in the "literal" form of `git diff --binary`: the
 * content, deflated and in base 85. git would hold it in memory three times over.
 */
#include <zlib.h>

#include "lib/file.h"
#include "lib/text.h"
#include "worktree/repo/change.h"
#include "worktree/repo/patch.h"

#define LINE_BYTES 52

struct literal {
	int fd;
	z_stream zlib;
	unsigned char deflated[LINE_BYTES * KIB];
	struct strbuf text;
};

static void literal_release(struct literal *literal)
{
	deflateEnd(&literal->zlib);
	strbuf_release(&literal->text);
}

/* A letter that gives the length, then five digits for every four bytes. */
static void add_line(struct strbuf *out, const unsigned char *bytes, size_t len)
{
	static const char digits[] =
		"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		"!#$%&()*+-;<=>?@^_`{|}~";
	char line[1 + LINE_BYTES / 4 * 5 + 1], *end = line;

	*end++ = (char)(len <= 26 ? 'A' + len - 1 : 'a' + len - 27);
	for (size_t at = 0; at < len; at += 4, end += 5) {
		uint32_t word = 0;

		for (size_t i = at; i < at + 4; i++)
			word = word << 8 | (i < len ? bytes[i] : 0);
		for (int i = 4; i >= 0; i--, word /= 85)
			end[i] = digits[word % 85];
	}
	*end++ = '\n';
	strbuf_add(out, line, end - line);
}

static int write_deflated(struct literal *literal, struct error *err)
{
	size_t len = sizeof(literal->deflated) - literal->zlib.avail_out;
	int result;

	for (size_t at = 0; at < len; at += LINE_BYTES)
		add_line(&literal->text, literal->deflated + at, MIN(LINE_BYTES, len - at));
	result = fd_write_all(literal->fd, literal->text.buf, literal->text.len, err);
	strbuf_setlen(&literal->text, 0);
	literal->zlib.next_out = literal->deflated;
	literal->zlib.avail_out = sizeof(literal->deflated);
	return result;
}

static int add_piece(const struct blob_piece *piece, void *data, struct error *err)
{
	struct literal *literal = data;

	literal->zlib.next_in = (unsigned char *)piece->data;
	literal->zlib.avail_in = piece->len;
	while (literal->zlib.avail_in) {
		deflate(&literal->zlib, Z_NO_FLUSH);
		if (!literal->zlib.avail_out && write_deflated(literal, err) < 0)
			return -1;
	}
	return 0;
}

/* A `mode` of 0 stands for no content. */
static int write_literal(int fd, struct repo *repo, unsigned mode, const struct oid *id,
			 struct error *err)
{
	AUTO(literal) literal = { fd };
	size_t size = 0;
	bool ended = false;

	if (deflateInit(&literal.zlib, Z_BEST_SPEED) != Z_OK)
		abort();
	literal.zlib.next_out = literal.deflated;
	literal.zlib.avail_out = sizeof(literal.deflated);
	if (mode && repo_object_size(&size, repo, id, err) < 0)
		return -1;
	strbuf_addf(&literal.text, "literal %zu\n", size);
	if (mode && blob_read(repo, id, 0, add_piece, &literal, err) < 0)
		return -1;
	while (!ended) {
		ended = deflate(&literal.zlib, Z_FINISH) == Z_STREAM_END;
		if (write_deflated(&literal, err) < 0)
			return -1;
	}
	return fd_write_all(fd, "\n", 1, err);
}

static void add_header(struct strbuf *out, const struct change *change)
{
	strbuf_addstr(out, "diff --git");
	for (const char *side = "ab"; *side; side++) {
		AUTO_FREE char *name = xasprintf("%c/%s", *side, change->path);

		strbuf_addch(out, ' ');
		text_add_path(out, name);
	}
	if (!change->old_mode)
		strbuf_addf(out, "\nnew file mode %06o", change->new_mode);
	else if (!change->new_mode)
		strbuf_addf(out, "\ndeleted file mode %06o", change->old_mode);
	else if (change->old_mode != change->new_mode)
		strbuf_addf(out, "\nold mode %06o\nnew mode %06o", change->old_mode,
			    change->new_mode);
	strbuf_addf(out, "\nindex %s..%s", OID_HEX(&change->old_id), OID_HEX(&change->new_id));
	if (change->old_mode == change->new_mode)
		strbuf_addf(out, " %06o", change->new_mode);
	strbuf_addstr(out, "\nGIT binary patch\n");
}

int patch_write_literal(int fd, struct repo *repo, const struct change *change, struct error *err)
{
	AUTO(strbuf) header = {};

	add_header(&header, change);
	if (fd_write_all(fd, header.buf, header.len, err) < 0 ||
	    write_literal(fd, repo, change->new_mode, &change->new_id, err) < 0)
		return -1;
	return write_literal(fd, repo, change->old_mode, &change->old_id, err);
}

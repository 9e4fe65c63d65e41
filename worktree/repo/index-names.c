/* The names in an index that a role wrote: of any version, and perhaps no index at all. */
#include <endian.h>

#include "lib/file.h"
#include "worktree/repo/index.h"
#include "worktree/repo/paths.h"

#define INDEX_MAX (256 * MIB)
#define HEADER_SIZE 12
#define ENTRY_FIXED_SIZE 62 /* its last two bytes are flags */
#define FLAG_EXTENDED 0x40  /* in the first of those: two more follow */

struct reader {
	struct strbuf text, name;
	size_t at;
	uint32_t version;
};

static void reader_release(struct reader *reader)
{
	strbuf_release(&reader->text);
	strbuf_release(&reader->name);
}

static uint32_t header_word(const struct reader *reader, size_t offset)
{
	uint32_t word;

	memcpy(&word, reader->text.buf + offset, sizeof(word));
	return be32toh(word);
}

/* In version 4 a name starts with how much of the one before it to drop, seven bits a byte. */
static size_t read_dropped(struct reader *reader)
{
	unsigned char byte = reader->text.buf[reader->at++];
	size_t dropped = byte & 0x7f;

	while (byte & 0x80 && dropped < PATH_MAX && reader->at < reader->text.len) {
		byte = reader->text.buf[reader->at++];
		dropped = (dropped + 1) << 7 | (byte & 0x7f);
	}
	return dropped;
}

static bool read_entry(struct reader *reader)
{
	size_t start = reader->at, dropped = reader->name.len, len;

	if (start + ENTRY_FIXED_SIZE + 2 >= reader->text.len)
		return false;
	reader->at += ENTRY_FIXED_SIZE;
	if (reader->text.buf[reader->at - 2] & FLAG_EXTENDED)
		reader->at += 2;
	if (reader->version == 4)
		dropped = read_dropped(reader);
	if (dropped > reader->name.len)
		return false;
	len = strlen(reader->text.buf + reader->at);
	strbuf_setlen(&reader->name, reader->name.len - dropped);
	strbuf_add(&reader->name, reader->text.buf + reader->at, len);
	reader->at += len + 1;
	if (reader->version != 4)
		reader->at = start + roundup(reader->at - start, 8);
	return reader->name.len < PATH_MAX;
}

void index_list_names(struct strvec *names, int root)
{
	AUTO_CLOSE int git_dir = folder_open(root, ".git");
	AUTO(reader) reader = { .at = HEADER_SIZE };
	AUTO(error) err = {};
	size_t bytes = 0;

	if (file_read_untrusted(&reader.text, git_dir, "index", INDEX_MAX, &err) < 0 ||
	    reader.text.len < HEADER_SIZE || memcmp(reader.text.buf, "DIRC", 4) != 0)
		return;
	reader.version = header_word(&reader, 4);
	for (uint32_t left = header_word(&reader, 8);
	     left && read_entry(&reader) && (bytes += reader.name.len) < INDEX_MAX; left--)
		strvec_push(names, strbuf_str(&reader.name));
	strvec_sort(names);
}

#include "worktree/repo/index.h"

#include <endian.h>
#include <sha1.h>
#include <sys/mman.h>

#include "lib/path.h"
#include "worktree/repo/paths.h"

#define SIGNATURE "DIRC\0\0\0\2"
#define HEADER_SIZE 12
#define NAME_LENGTH_MAX 0xfff

/* Tools built on libgit2 cannot read a split index, so one is used only where it pays. */
#define WHOLE_MAX MIB

enum field {
	CHANGE_TIME,
	MODIFY_TIME = 2,
	DEVICE = 4,
	INODE,
	MODE,
	UID,
	GID,
	SIZE,
	FIELDS
};
#define ID_OFFSET (FIELDS * sizeof(uint32_t))
#define NAME_OFFSET (ID_OFFSET + OID_BYTES + sizeof(uint16_t))

static uint32_t get32(const unsigned char *words, size_t at)
{
	uint32_t word;

	memcpy(&word, words + at * sizeof(word), sizeof(word));
	return be32toh(word);
}

static void add32(struct strbuf *out, uint32_t word)
{
	strbuf_add(out, &(uint32_t){ htobe32(word) }, sizeof(word));
}

static void add64(struct strbuf *out, uint64_t word)
{
	strbuf_add(out, &(uint64_t){ htobe64(word) }, sizeof(word));
}

static size_t entry_size(size_t name_len)
{
	return roundup(NAME_OFFSET + name_len + 1, 8);
}

int index_open(struct index *index, const char *path, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat st;
	void *map;

	if (fd < 0 || fstat(fd, &st) < 0 ||
	    (map = mmap(NULL, st.st_size, PROT_READ, MAP_PRIVATE, fd, 0)) == MAP_FAILED)
		return error_errno(err, "cannot read '%s'", path);
	*index = (struct index){ .map = map, .size = st.st_size };
	if (index->size < HEADER_SIZE + OID_BYTES || memcmp(map, SIGNATURE, 8) != 0)
		return error_set(err, "'%s' is not an index of version 2", path);
	index->nr = get32(index->map, 2);
	return 0;
}

bool index_next(struct index_cursor *cursor, const struct index *index)
{
	size_t at = cursor->seen ? cursor->end : HEADER_SIZE;
	const unsigned char *entry;

	cursor->start = at;
	if (cursor->seen == index->nr || at + NAME_OFFSET + OID_BYTES >= index->size)
		return false;
	entry = index->map + at;
	cursor->path = (const char *)entry + NAME_OFFSET;
	cursor->end = at + entry_size(strnlen(cursor->path, index->size - at - NAME_OFFSET));
	cursor->mode = get32(entry, MODE);
	cursor->mtime = get32(entry, MODIFY_TIME);
	cursor->size = get32(entry, SIZE);
	memcpy(&cursor->id, entry + ID_OFFSET, OID_BYTES);
	cursor->seen++;
	return cursor->end < index->size;
}

void index_release(struct index *index)
{
	if (index->map)
		munmap((void *)index->map, index->size);
	*index = (struct index){};
}

struct writer {
	struct strbuf text;
	uint32_t nr;
	int root;
	const char *last; /* the path added last */
};

static void writer_release(struct writer *writer)
{
	strbuf_release(&writer->text);
}

static void add_change(struct writer *writer, const struct change *change)
{
	size_t len = strlen(change->path);
	struct stat st = {};

	if (!change->new_mode || text_equal(change->path, writer->last))
		return;
	writer->last = change->path;
	if (writer->root >= 0)
		fstatat(writer->root, change->path, &st, AT_SYMLINK_NOFOLLOW);
	const uint64_t fields[FIELDS] = { st.st_ctim.tv_sec,  st.st_ctim.tv_nsec, st.st_mtim.tv_sec,
					  st.st_mtim.tv_nsec, st.st_dev,	  st.st_ino,
					  change->new_mode,   st.st_uid,	  st.st_gid,
					  st.st_size };
	for (size_t i = 0; i < FIELDS; i++)
		add32(&writer->text, fields[i]);
	strbuf_add(&writer->text, change->new_id.bytes, OID_BYTES);
	strbuf_add(&writer->text, &(uint16_t){ htobe16(MIN(len, NAME_LENGTH_MAX)) }, 2);
	strbuf_add(&writer->text, change->path, len);
	strbuf_add(&writer->text, (char[8]){}, entry_size(len) - NAME_OFFSET - len);
	writer->nr++;
}

static void add_extension(struct writer *writer, const char *name, const struct strbuf *content)
{
	strbuf_addstr(&writer->text, name);
	add32(&writer->text, content->len);
	strbuf_add(&writer->text, content->buf, content->len);
}

static int finish(struct writer *writer, const char *path, struct error *err)
{
	unsigned char digest[SHA1_DIGEST_LENGTH];
	SHA1_CTX sum;

	memcpy(writer->text.buf + 8, &(uint32_t){ htobe32(writer->nr) }, 4);
	SHA1Init(&sum);
	SHA1Update(&sum, (const uint8_t *)writer->text.buf, writer->text.len);
	SHA1Final(digest, &sum);
	strbuf_add(&writer->text, digest, sizeof(digest));
	/* Others may hold the old file by a hard link. */
	unlink(path);
	return file_write(AT_FDCWD, path, writer->text.buf, writer->text.len, 0666, err);
}

/* Whether the changes alter the tree at `prefix`, which is empty or ends in a slash. */
static bool alters(const struct changes *changes, const char *prefix)
{
	size_t low = 0;

	for (size_t high = changes->nr; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(changes->v[middle].path, prefix) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < changes->nr && starts_with(changes->v[low].path, prefix); low++) {
		const struct change *change = &changes->v[low];

		if (!change->new_mode || change->old_mode != change->new_mode ||
		    !oid_equal(&change->old_id, &change->new_id))
			return true;
	}
	return false;
}

/* Copies a node of the cached tree, and those below it, and gives where they end. */
static const char *copy_node(struct strbuf *out, const char *node, struct strbuf *prefix,
			     const struct changes *changes)
{
	size_t len = prefix->len;
	const char *counts = node + strlen(node) + 1;
	char *end;
	long entries = strtol(counts, &end, 10), children = strtol(end, &end, 10);
	const char *next = end + 1 + (entries < 0 ? 0 : OID_BYTES);

	strbuf_addf(prefix, "%s%s", node, *node ? "/" : "");
	strbuf_add(out, node, counts - node);
	if (alters(changes, prefix->buf))
		strbuf_addf(out, "-1 %ld\n", children);
	else
		strbuf_add(out, counts, next - counts);
	while (children-- > 0)
		next = copy_node(out, next, prefix, changes);
	strbuf_setlen(prefix, len);
	return next;
}

/* Without it, `git status` would read every tree of HEAD. git puts it first. */
static void keep_cached_tree(struct writer *writer, const struct index *base, size_t at,
			     const struct changes *changes)
{
	AUTO(strbuf) nodes = {};
	AUTO(strbuf) prefix = {};

	if (at + 8 + OID_BYTES >= base->size || memcmp(base->map + at, "TREE", 4) != 0)
		return;
	copy_node(&nodes, (const char *)base->map + at + 8, &prefix, changes);
	add_extension(writer, "TREE", &nodes);
}

int index_write(const char *path, const struct index *base, const struct changes *changes, int root,
		struct error *err)
{
	AUTO(writer) writer = { .root = root };
	struct index_cursor old = {};
	size_t next = 0;

	strbuf_add(&writer.text, SIGNATURE "\0\0\0\0", HEADER_SIZE);
	while (index_next(&old, base)) {
		int order = 1;

		while (next < changes->nr && (order = strcmp(changes->v[next].path, old.path)) < 0)
			add_change(&writer, &changes->v[next++]);
		if (!order)
			continue;
		strbuf_add(&writer.text, base->map + old.start, old.end - old.start);
		writer.nr++;
	}
	while (next < changes->nr)
		add_change(&writer, &changes->v[next++]);
	if (!base->without_trees)
		keep_cached_tree(&writer, base, old.start, changes);
	return finish(&writer, path, err);
}

/* An EWAH bitmap in its plainest form: one marker word, then every word as it is. */
static void add_bitmap(struct strbuf *out, const uint64_t *words, size_t nr)
{
	add32(out, nr * 64);
	add32(out, nr + 1);
	add64(out, (uint64_t)nr << 33);
	for (size_t i = 0; i < nr; i++)
		add64(out, words[i]);
	add32(out, 0);
}

static void add_deletions(struct strbuf *out, const struct index *base,
			  const struct changes *changes)
{
	AUTO_FREE uint64_t *words = xcalloc(base->nr / 64 + 1, sizeof(*words));
	struct index_cursor old = {};
	size_t used = 0;

	for (size_t i = 0; i < changes->nr; i++) {
		while (!changes->v[i].new_mode && index_next(&old, base)) {
			if (strcmp(old.path, changes->v[i].path) != 0)
				continue;
			used = (old.seen - 1) / 64 + 1;
			words[used - 1] |= (uint64_t)1 << (old.seen - 1) % 64;
			break;
		}
	}
	add_bitmap(out, words, used);
}

/* An added entry takes the place of a shared one of its name, so none is marked as replaced. */
static int write_split(const char *path, const struct index *base, const struct oid *base_id,
		       const struct changes *changes, int root, struct error *err)
{
	AUTO(writer) writer = { .root = root };
	AUTO(strbuf) link = {};

	strbuf_add(&writer.text, SIGNATURE "\0\0\0\0", HEADER_SIZE);
	for (size_t i = 0; i < changes->nr; i++)
		add_change(&writer, &changes->v[i]);
	strbuf_add(&link, base_id->bytes, OID_BYTES);
	add_deletions(&link, base, changes);
	add_bitmap(&link, NULL, 0);
	add_extension(&writer, "link", &link);
	return finish(&writer, path, err);
}

int index_derive(const char *git_dir, const char *base_path, const struct changes *changes,
		 int root, struct error *err)
{
	AUTO_FREE char *path = path_join(git_dir, "index"), *shared = NULL;
	AUTO(index) base = {};
	struct oid id;

	if (index_open(&base, base_path, err) < 0)
		return -1;
	if (base.size <= WHOLE_MAX)
		return index_write(path, &base, changes, root, err);
	memcpy(&id, base.map + base.size - OID_BYTES, OID_BYTES);
	shared = xasprintf("%s/sharedindex.%s", git_dir, OID_HEX(&id));
	if (link(base_path, shared) < 0)
		return index_write(path, &base, changes, root, err);
	return write_split(path, &base, &id, changes, root, err);
}

#include "git-agent/ledger/refs.h"

#include <dirent.h>

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

#define SUFFIX_MIN 4

DEFINE_AUTO_PTR(stream, FILE, fclose)
DEFINE_AUTO_PTR(folder, DIR, closedir)

/* Looks at the refs whose names start with `prefix`. */
struct scan {
	const char *prefix;
	void (*visit)(void *data, const char *rest_of_name, const char *hex);
	void *data;
};

bool refs_are_files(struct repo *repo)
{
	const char *storage = repo_config(repo, "extensions.refstorage");

	return !storage || !strcmp(storage, "files");
}

/* The name in a line "OID NAME", or NULL if it is another kind of line. */
static char *name_in(char *line, size_t len)
{
	return len > OID_DIGITS && line[OID_DIGITS] == ' ' && *line != '#' ? line + OID_DIGITS + 1
									   : NULL;
}

/* Visits the line if it is wanted, and compares its name with the prefix as strcmp() does. */
static int scan_line(const struct scan *scan, char *line, size_t len)
{
	char *name = name_in(line, len);
	size_t prefix_len = strlen(scan->prefix);
	int order = name ? strncmp(name, scan->prefix, prefix_len) : -1;

	if (!order) {
		name[-1] = '\0';
		scan->visit(scan->data, name + prefix_len, line);
	}
	return order;
}

static bool next_line(struct strbuf *line, FILE *file)
{
	ssize_t got = getline(&line->buf, &line->alloc, file);

	if (got > 0)
		line->buf[line->len = got - 1] = '\0';
	return got > 0;
}

static void seek_line_after(struct strbuf *line, FILE *file, off_t offset)
{
	if (!fseeko(file, offset, SEEK_SET))
		next_line(line, file);
}

/* Bisects a sorted file, and leaves it a little before the first name with this prefix. */
static void seek_near(FILE *file, const char *prefix)
{
	AUTO(strbuf) line = { 0 };
	off_t low = 0, high = fseeko(file, 0, SEEK_END) ? 0 : ftello(file);

	while (high - low > BUFSIZ) {
		off_t middle = low + (high - low) / 2;
		const char *name = NULL;

		seek_line_after(&line, file, middle);
		while (!name && next_line(&line, file))
			name = name_in(line.buf, line.len);
		*(name && strcmp(name, prefix) < 0 ? &low : &high) = middle;
	}
	seek_line_after(&line, file, low);
}

static int scan_packed(const struct scan *scan, struct repo *repo, struct error *err)
{
	AUTO_FREE char *path = path_join(repo->common_dir, "packed-refs");
	AUTO_PTR(stream) file = fopen(path, "re");
	AUTO(strbuf) line = { 0 };
	bool sorted;

	if (!file)
		return errno == ENOENT ? 0 : error_errno(err, "cannot read '%s'", path);
	sorted = next_line(&line, file) && *line.buf == '#' && strstr(line.buf, " sorted ");
	if (sorted)
		seek_near(file, scan->prefix);
	else
		rewind(file);
	while (next_line(&line, file))
		if (scan_line(scan, line.buf, line.len) > 0 && sorted)
			break;
	return ferror(file) ? error_errno(err, "cannot read '%s'", path) : 0;
}

static int scan_with_git(const struct scan *scan, struct repo *repo, struct error *err)
{
	AUTO(strbuf) out = { 0 };
	char *rest, *line;

	if (repo_git(&out, repo, err, "for-each-ref", "--format=%(objectname) %(refname)",
		     scan->prefix, NULL) < 0)
		return -1;
	for (rest = out.buf; (line = strsep(&rest, "\n"));)
		scan_line(scan, line, strlen(line));
	return 0;
}

static void take_exact(void *out, const char *rest_of_name, const char *hex)
{
	struct oid value;

	if (!*rest_of_name && oid_parse(&value, hex))
		*(struct oid *)out = value;
}

/* Loose before packed, as git reads them: packing writes the one before it removes the other. */
int refs_read(struct oid *out, struct repo *repo, const char *prefix, const char *name,
	      struct error *err)
{
	AUTO_FREE char *ref = xasprintf("%s%s", prefix, name);
	AUTO_FREE char *path = path_join(repo->common_dir, ref);
	struct scan scan = { ref, take_exact, out };
	AUTO(strbuf) text = { 0 };

	*out = (struct oid){ 0 };
	if (!refs_are_files(repo))
		return scan_with_git(&scan, repo, err);
	if (!file_read(&text, AT_FDCWD, path, 4 * KIB, err)) {
		strbuf_rtrim(&text);
		take_exact(out, "", strbuf_str(&text));
		return 0;
	}
	if (err->errnum != ENOENT && err->errnum != ENOTDIR && err->errnum != EISDIR &&
	    err->errnum != ENAMETOOLONG)
		return -1;
	error_release(err);
	return scan_packed(&scan, repo, err);
}

/* Of two with one id the unread comes first, for a loose ref overrides a packed one. */
static int newest_first(const void *left, const void *right)
{
	const struct run_ref *a = left, *b = right;
	int order = strcmp(b->id, a->id);

	return order ? order : oid_cmp(&a->commit, &b->commit);
}

static void keep_newest(struct run_refs *runs)
{
	size_t kept = 0;

	if (runs->nr)
		qsort(runs->v, runs->nr, sizeof(*runs->v), newest_first);
	for (size_t i = 0; i < runs->nr && kept < runs->limit; i++)
		if (!kept || strcmp(runs->v[i].id, runs->v[kept - 1].id) != 0)
			runs->v[kept++] = runs->v[i];
	runs->nr = kept;
	runs->full = kept && kept == runs->limit;
}

static bool is_named_by(const char *id, const char *part)
{
	return starts_with(id, part) || (ends_with(id, part) && strlen(part) >= SUFFIX_MIN);
}

/* Packed refs come oldest first, so each is a keeper when it is offered: this must stay cheap. */
void run_refs_offer(struct run_refs *runs, const char *id, const char *hex)
{
	struct run_ref *run;

	if (runs->full && strcmp(id, runs->v[runs->limit - 1].id) < 0)
		return;
	if ((runs->part && !is_named_by(id, runs->part)) || !run_id_is_valid(id))
		return;
	run = ARRAY_APPEND(runs->v, runs->nr);
	*run = (struct run_ref){ 0 };
	memcpy(run->id, id, strlen(id));
	if (hex && !oid_parse(&run->commit, hex))
		runs->nr--;
	if (runs->nr / 2 > runs->limit)
		keep_newest(runs);
}

static void offer(void *runs, const char *id, const char *hex)
{
	run_refs_offer(runs, id, hex);
}

static int offer_loose(struct run_refs *runs, struct repo *repo, struct error *err)
{
	AUTO_FREE char *path = path_join(repo->common_dir, LEDGER_REFS);
	AUTO_PTR(folder) folder = opendir(path);
	const struct dirent *entry;

	if (!folder)
		return errno == ENOENT ? 0 : error_errno(err, "cannot list '%s'", path);
	while ((entry = readdir(folder)))
		run_refs_offer(runs, entry->d_name, NULL);
	return 0;
}

int run_refs_collect(struct run_refs *runs, struct repo *repo, struct error *err)
{
	struct scan scan = { LEDGER_REFS, offer, runs };

	if (!refs_are_files(repo)) {
		if (scan_with_git(&scan, repo, err) < 0)
			return -1;
	} else if (offer_loose(runs, repo, err) < 0 || scan_packed(&scan, repo, err) < 0) {
		return -1;
	}
	keep_newest(runs);
	return 0;
}

void run_refs_release(struct run_refs *runs)
{
	free(runs->v);
}

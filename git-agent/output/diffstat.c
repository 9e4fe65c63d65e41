#include "git-agent/output/display.h"
#include "lib/text.h"
#include "worktree/repo/merge.h"
#include "worktree/repo/patch.h"

#define NAME_WIDTH 48
#define BAR_WIDTH 24
#define ROWS_MAX 20

struct row {
	char *name;
	size_t added, removed;
	bool binary;
};

struct table {
	struct row *v;
	size_t nr, files, added, removed, longest, largest;
};

static void table_release(struct table *table)
{
	for (size_t i = 0; i < table->nr; i++)
		free(table->v[i].name);
	free(table->v);
}

/* A long path loses its start, as in git's own. */
static char *short_name(const char *path)
{
	AUTO(strbuf) quoted = {};
	const char *end;

	text_add_path(&quoted, path);
	if (quoted.len <= NAME_WIDTH)
		return strbuf_detach(&quoted);
	end = quoted.buf + quoted.len - (NAME_WIDTH - 3);
	while ((*end & 0xc0) == 0x80)
		end++;
	return xasprintf("...%s", end);
}

static size_t width_of(const char *text)
{
	size_t width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

/* Reads only the files that get a row, unless the totals need the rest. */
static int fill_table(struct table *table, const struct display *display,
		      const struct changes *changes, bool count_all, struct error *err)
{
	table->files = changes->nr;
	for (size_t i = 0; i < changes->nr; i++) {
		bool shown = display->all || i < ROWS_MAX;
		struct row row = {};
		int by_size;

		if (!shown && !count_all)
			break;
		by_size = change_count_lines(&row.added, &row.removed, display->repo,
					     &changes->v[i], err);
		if (by_size < 0)
			return -1;
		if (by_size)
			row = (struct row){ .binary = true };
		table->added += row.added;
		table->removed += row.removed;
		if (!shown)
			continue;
		row.name = short_name(changes->v[i].path);
		table->longest = MAX(table->longest, width_of(row.name));
		table->largest = MAX(table->largest, row.added + row.removed);
		*ARRAY_APPEND(table->v, table->nr) = row;
	}
	return 0;
}

static void print_bar(const struct display *display, const char *code, char mark, size_t count,
		      size_t largest)
{
	char bar[BAR_WIDTH + 1] = {};

	if (!count)
		return;
	memset(bar, mark, largest <= BAR_WIDTH ? count : MAX(1, count * BAR_WIDTH / largest));
	display_print(display, code, "%s", bar);
}

static void print_table(const struct display *display, const struct table *table)
{
	int digits = snprintf(NULL, 0, "%zu", table->largest);

	putc('\n', display->out);
	for (const struct row *row = table->v; row < table->v + table->nr; row++) {
		size_t lines = row->added + row->removed;

		display_print(display, NULL, " %s%*s | ", row->name,
			      (int)(table->longest - width_of(row->name)), "");
		if (row->binary)
			fputs("Bin", display->out);
		else
			fprintf(display->out, "%*zu%s", digits, lines, lines ? " " : "");
		print_bar(display, COLOR_GREEN, '+', row->added, table->largest);
		print_bar(display, COLOR_RED, '-', row->removed, table->largest);
		putc('\n', display->out);
	}
	if (table->nr < table->files)
		fputs(" ...\n", display->out);
	fprintf(display->out, " %zu file%s changed", table->files, plural(table->files));
	if (table->added)
		fprintf(display->out, ", %zu insertion%s(+)", table->added, plural(table->added));
	if (table->removed)
		fprintf(display->out, ", %zu deletion%s(-)", table->removed,
			plural(table->removed));
	putc('\n', display->out);
}

void display_diffstat(const struct display *display, const struct oid *from,
		      const struct candidate *candidate)
{
	AUTO(changes) changes = {};
	AUTO(table) table = {};
	AUTO(error) err = {};
	AUTO(strvec) merged = {};
	struct oid ground;
	bool counted;

	if (!candidate_has_commit(candidate))
		return;
	counted = oid_equal(&candidate->parent, from) && candidate->insertions.known;
	if (merge_find_ground(&ground, &merged, display->repo, from, &candidate->commit, &err) <
		    0 ||
	    changes_list(&changes, display->repo, &ground, &candidate->commit, &err) < 0 ||
	    fill_table(&table, display, &changes, !counted, &err) < 0) {
		display_print(display, NULL, "\n The change cannot be read: %s\n", err.message);
		return;
	}
	strvec_for_each(id, &merged)
		display_print(display, NULL,
			      "\n It merges %.12s. What git merged by itself is not listed.\n", id);
	if (counted && table.nr < table.files) {
		table.added = candidate->insertions.value;
		table.removed = candidate->deletions.value;
	}
	if (table.nr)
		print_table(display, &table);
}

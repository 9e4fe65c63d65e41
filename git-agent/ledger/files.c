#include "git-agent/ledger/files.h"

#include "worktree/repo/change.h"

#define PARTIAL_MAX (256 * KIB)

bool run_file_name_is_valid(const char *name)
{
	AUTO_FREE char *candidate = xstrndup(name, strcspn(name, "/"));
	const char *rest = name + strlen(candidate);

	return candidate_id_is_valid(candidate) && *rest++ == '/' && *rest && *rest != '.' &&
	       !rest[strspn(rest, "abcdefghijklmnopqrstuvwxyz0123456789._-")] &&
	       strlen(name) < SPOOL_NAME_MAX;
}

struct run_file *run_files_find(const struct run_files *files, const char *name)
{
	for (size_t i = files->nr; i--;)
		if (!strcmp(files->v[i].name, name))
			return &files->v[i];
	return NULL;
}

struct run_file *run_files_get(struct run_files *files, const char *name)
{
	struct run_file *file = run_files_find(files, name);

	if (!file) {
		file = ARRAY_APPEND(files->v, files->nr);
		*file = (struct run_file){ .name = xstrdup(name), .partial = true };
	}
	return file;
}

static void read_output(struct run_files *files, struct spool_reader *reader)
{
	while (spool_next(reader)) {
		struct strbuf *data = &run_files_get(files, reader->name)->data;

		strbuf_add(data, reader->data, reader->len);
		if (data->len > 2 * PARTIAL_MAX)
			strbuf_drop_front(data, data->len - PARTIAL_MAX);
	}
}

void run_files_read_output(struct run_files *files, struct spool_reader *rest, const char *stem)
{
	AUTO(spool_reader) old = spool_open(stem, JOURNAL_OLD_OUTPUT);

	*rest = spool_open(stem, JOURNAL_OUTPUT);
	read_output(files, &old);
	read_output(files, rest);
}

void run_files_read_waiting(struct run_files *files, const char *stem)
{
	AUTO(spool_reader) reader = spool_open(stem, JOURNAL_FILES);

	while (spool_next(&reader)) {
		struct run_file *file = run_files_get(files, reader.name);

		strbuf_release(&file->data);
		strbuf_add(&file->data, reader.data, reader.len);
		file->partial = false;
	}
}

int run_files_list(struct strvec *names, struct repo *repo, const struct oid *commit,
		   struct error *err)
{
	AUTO(changes) all = {};

	if (changes_list(&all, repo, NULL, commit, err) < 0)
		return error_prefix(err, "cannot read the ledger");
	for (size_t i = 0; i < all.nr; i++)
		if (S_ISREG(all.v[i].new_mode) && run_file_name_is_valid(all.v[i].path))
			strvec_push(names, all.v[i].path);
	return 0;
}

int run_files_write(struct oid *tree, struct repo *repo, const struct run_files *files,
		    struct error *err)
{
	const struct oid old = *tree, *before = oid_is_zero(&old) ? NULL : &old;
	AUTO(changes) changes = {};

	for (const struct run_file *file = files->v; file && file < files->v + files->nr; file++) {
		unsigned present = 0;
		struct oid id;

		if (file->partial && before &&
		    repo_find_path(&present, &id, repo, before, file->name, err) < 0)
			return -1;
		if (present)
			continue;
		id = file->blob;
		if (oid_is_zero(&id) &&
		    repo_write_blob(&id, repo, file->data.buf, file->data.len, err) < 0)
			return -1;
		changes_add(&changes, file->name, MODE_FILE, &id);
	}
	return tree_apply(tree, repo, before, &changes, err);
}

void run_files_release(struct run_files *files)
{
	for (size_t i = 0; i < files->nr; i++) {
		free(files->v[i].name);
		strbuf_release(&files->v[i].data);
	}
	free(files->v);
}

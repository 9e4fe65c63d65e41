/* Findings about a snapshot that take too long to repeat in every run. */
#include "lib/file.h"
#include "lib/path.h"
#include "worktree/repo/index.h"
#include "worktree/repo/paths.h"
#include "worktree/snapshot/snapshot.h"

int snapshot_note_path(char **out, const struct snapshot *snapshot, const char *text,
		       struct error *err)
{
	AUTO_FREE char *folder = path_join(snapshot->entry.data, "views");
	struct cache_key key;

	cache_key_init(&key);
	cache_key_add(&key, OID_HEX(&snapshot->spec.base));
	cache_key_add(&key, snapshot->gitdir.all_refs.hex);
	cache_key_add(&key, text);
	*out = xasprintf("%s/note-%s", folder, cache_key_end(&key));
	return dir_make(AT_FDCWD, folder, 0777, err);
}

static int search_index(struct strbuf *list, const struct snapshot *snapshot, struct error *err)
{
	AUTO(index) index = {};
	struct index_cursor entry = {};

	if (index_open(&index, snapshot->index, err) < 0)
		return -1;
	while (index_next(&entry, &index))
		if (S_ISREG(entry.mode) && policy_protects(snapshot->spec.policy, entry.path))
			strbuf_add(list, entry.path, strlen(entry.path) + 1);
	return 0;
}

int snapshot_list_protected(struct strvec *files, const struct snapshot *snapshot,
			    struct error *err)
{
	const char *key = policy_protection_key(snapshot->spec.policy);
	AUTO_FREE char *note = NULL;
	AUTO(strbuf) list = {};

	if (!*key)
		return 0;
	if (snapshot_note_path(&note, snapshot, key, err) < 0)
		return -1;
	if (!error_ignore(file_read(&list, AT_FDCWD, note, SIZE_MAX, err), err) &&
	    (search_index(&list, snapshot, err) < 0 ||
	     file_replace(AT_FDCWD, note, list.buf, list.len, 0600, err) < 0))
		return -1;
	paths_split(files, &list);
	return 0;
}

/* The diff that reports and prompts show. */
#include "lib/text.h"
#include "worktree/repo/patch.h"
#include "worktree/repo/private.h"

DEFINE_AUTO_PTR(hunks, git_patch, git_patch_free)

/* Gives why one side of a change cannot be shown, or NULL. An absent side is no blob. */
static const char *load(git_blob **blob, struct repo *repo, const struct oid *id, unsigned mode,
			size_t file_max)
{
	AUTO(error) err = {};
	size_t size;

	if (!mode)
		return NULL;
	if (mode == MODE_SUBMODULE)
		return "a submodule";
	if (repo_object_size(&size, repo, id, &err) < 0 ||
	    (size <= file_max && repo_lookup_blob(blob, repo, id, &err) < 0))
		return "not in this clone";
	if (!*blob)
		return "too large to show";
	return git_blob_is_binary(*blob) ? "binary" : NULL;
}

static int add_change(struct strbuf *out, struct repo *repo, const struct change *change,
		      size_t file_max, struct error *err)
{
	AUTO_PTR(blob) before = NULL;
	AUTO_PTR(blob) after = NULL;
	AUTO_PTR(hunks) patch = NULL;
	const char *hidden = load(&before, repo, &change->old_id, change->old_mode, file_max),
		   *hunks;
	git_buf text = {};

	if (!hidden)
		hidden = load(&after, repo, &change->new_id, change->new_mode, file_max);
	strbuf_addstr(out, "diff ");
	text_add_path(out, change->path);
	if (!change->old_mode || !change->new_mode)
		strbuf_addstr(out, change->new_mode ? " (new)" : " (deleted)");
	if (change->new_mode && change->new_mode != (change->old_mode ?: MODE_FILE))
		strbuf_addf(out, " (mode %06o)", change->new_mode);
	if (hidden)
		strbuf_addf(out, " (%s)", hidden);
	strbuf_addch(out, '\n');
	if (hidden)
		return 0;
	if (git_patch_from_blobs(&patch, before, NULL, after, NULL, NULL) < 0 ||
	    git_patch_to_buf(&text, patch) < 0)
		return error_libgit2(err, "cannot compare the versions of '%s'", change->path);
	hunks = memmem(text.ptr, text.size, "\n@@", strlen("\n@@"));
	if (hunks)
		strbuf_add(out, hunks + 1, text.ptr + text.size - (hunks + 1));
	git_buf_dispose(&text);
	return 0;
}

int patch_add_readable(struct strbuf *out, struct repo *repo, const struct changes *changes,
		       size_t max, size_t file_max, struct error *err)
{
	for (size_t i = 0; i < changes->nr && out->len <= max; i++)
		if (add_change(out, repo, &changes->v[i], file_max, err) < 0)
			return -1;
	return 0;
}

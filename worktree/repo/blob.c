#include "worktree/repo/change.h"

#include "lib/file.h"
#include "worktree/repo/host.h"
#include "worktree/repo/private.h"

static int read_through_git(struct repo *repo, const struct oid *id, size_t overlap,
			    blob_reader *take, void *data, struct error *err)
{
	AUTO(process) git = {};
	AUTO_CLOSE int from = -1, to = -1;
	AUTO(strbuf) window = {};
	size_t carried = 0;
	ssize_t got;

	if (process_pipe(&from, &to, err) < 0)
		return -1;
	repo_git_command(&git, repo);
	host_git_stream(&git);
	strvec_pushl(&git.argv, "--no-replace-objects", "cat-file", "blob", OID_HEX(id), NULL);
	git.fd[STDOUT_FILENO] = to;
	if (process_begin(&git, NULL, err) < 0)
		return -1;
	close_fd(&to);
	while ((got = fd_read_some(&window, from)) > 0) {
		if (take(&(struct blob_piece){ window.buf, window.len, carried }, data, err) < 0)
			return -1;
		carried = MIN(overlap, window.len);
		strbuf_drop_front(&window, window.len - carried);
	}
	return got < 0 ? error_errno(err, "cannot read %s", OID_HEX(id))
		       : process_finish(&git, err);
}

int blob_read(struct repo *repo, const struct oid *id, size_t overlap, blob_reader *take,
	      void *data, struct error *err)
{
	AUTO_PTR(blob) blob = NULL;
	size_t size = 0;

	if (repo_object_size(&size, repo, id, err) < 0)
		return -1;
	if (size > LARGE_FILE)
		return read_through_git(repo, id, overlap, take, data, err);
	if (repo_lookup_blob(&blob, repo, id, err) < 0)
		return -1;
	return take(&(struct blob_piece){ git_blob_rawcontent(blob), size, 0 }, data, err);
}

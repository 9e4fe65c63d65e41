/* The .git/index that a role left. */
#include <sys/stat.h>

#include "lib/file.h"
#include "worktree/repo/index.h"
#include "worktree/repo/paths.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char folder[] = "/tmp/role-index.XXXXXX";

static void remove_folder(void)
{
	AUTO(error) err = {};

	error_ignore(tree_remove(AT_FDCWD, folder, &err), &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static int root;
	AUTO(strbuf) index = {};
	AUTO(strvec) names = {};
	AUTO(error) err = {};

	if (!root && (!mkdtemp(folder) || atexit(remove_folder) ||
		      folder_open_root(&root, folder, &err) < 0))
		abort();
	strbuf_addstr(&index, "DIRC");
	strbuf_add(&index, data, size);
	if (path_write(root, ".git/index", &index, &err) < 0)
		abort();
	index_list_names(&names, root);
	return 0;
}

/*
 * Where a sandbox cannot put a worktree at the checkout's path, "../lib" would lead into the
 * cache. So while a role runs, each granted folder beside the checkout has a link there.
 */
#include "lib/path.h"
#include "worktree/snapshot/driver.h"

void worktree_link_neighbours(struct strvec *links, const struct worktree *worktree,
			      struct sandbox_spec *spec)
{
	AUTO_FREE char *theirs = NULL, *ours = NULL;

	if (spec->backend->provides.relocation || !worktree->repo->top)
		return;
	theirs = path_parent(worktree->repo->top);
	ours = path_parent(worktree->root);
	strvec_for_each(grant, &spec->grants) {
		AUTO_FREE char *real = realpath(grant, NULL), *link = NULL;
		char *name = real && path_is_within(real, theirs)
				     ? strchr(real + strlen(theirs), '/')
				     : NULL;

		if (!name)
			continue;
		name[1 + strcspn(name + 1, "/")] = '\0';
		if (symlink(real, link = xasprintf("%s%s", ours, name)) < 0)
			continue;
		sandbox_spec_mount(spec, MOUNT_LINK, real, link);
		strvec_push(links, link);
	}
}

char *worktree_find_neighbour(const struct repo *repo, const char *path)
{
	AUTO_FREE char *cache = NULL, *above = path_parent(repo->top ?: "/");
	AUTO(error) err = {};
	const char *rest =
		repo->top && !cache_folder(&cache, &err) ? after_prefix(path, cache) : NULL;

	/* Past the entry and its folder of content. */
	for (int i = 0; rest && i < 2; i++)
		rest = *rest == '/' ? strchr(rest + 1, '/') : NULL;
	return rest ? path_join(above, rest + 1) : NULL;
}

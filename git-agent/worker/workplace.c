#include "git-agent/worker/workplace.h"

#include "worktree/snapshot/cache.h"

int workplace_equip(struct workplace *place, struct error *err)
{
	const struct settings *settings = place->settings;
	AUTO_FREE char *cache = NULL;

	if (sandbox_choose(&place->backend, settings->sandbox, err) < 0 ||
	    sandbox_check_limits(err) < 0 || cache_folder(&cache, err) < 0)
		return -1;
	sandbox_limits_init(&place->limits, settings->config.limits, cache);
	return worktree_choose(&place->driver, settings->worktree, place->backend, err);
}

void workplace_release(struct workplace *place)
{
	strvec_release(&place->modules.commits);
	strvec_release(&place->modules.clones);
}

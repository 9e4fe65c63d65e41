#include "git-agent/engine/job.h"

#include "worktree/snapshot/cache.h"

void modules_release(struct modules *modules)
{
	strvec_release(&modules->commits);
	strvec_release(&modules->clones);
}

int workplace_init(struct workplace *place, struct repo *repo, const struct settings *settings,
		   struct error *err)
{
	AUTO_FREE char *cache = NULL;

	*place = (struct workplace){ .repo = repo, .settings = settings };
	if (sandbox_choose(&place->backend, settings->sandbox, err) < 0 ||
	    sandbox_check_limits(err) < 0 || cache_folder(&cache, err) < 0)
		return -1;
	sandbox_limits_init(&place->limits, settings->config.limits, cache);
	return worktree_choose(&place->driver, settings->worktree, place->backend, err);
}

json_object *job_new(const char *kind, json_object *record, int round, int candidate,
		     const char *commit)
{
	json_object *job = json_object_new_object();

	json_set_string(job, "kind", kind);
	json_set_string(job, "run", json_get_text(record, "id"));
	json_set_int(job, "round", round);
	json_set_int(job, "candidate", candidate);
	json_set_string(job, "base", json_get_text(record, "base"));
	json_set_string(job, "commit", commit);
	return job;
}

bool job_is(json_object *job, const char *kind)
{
	return !strcmp(json_get_text(job, "kind"), kind);
}

char *job_label(json_object *job)
{
	return xasprintf("%d.%d", (int)json_get_int(job, "round", 0),
			 (int)json_get_int(job, "candidate", 0));
}

void give_verdict(json_object *result, const char *verdict, const char *format, ...)
{
	AUTO_FREE char *reason = NULL;
	va_list args;

	va_start(args, format);
	reason = xvasprintf(format, args);
	va_end(args);
	json_set_string(result, "verdict", verdict);
	json_set_string(result, "reason", reason);
}

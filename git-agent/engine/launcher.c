#include "git-agent/engine/launcher.h"

#include "git-agent/engine/cluster/cluster.h"

static int prepare_here(struct workplace *place, UNUSED const struct oid *base, struct error *err)
{
	return workplace_equip(place, err);
}

static const struct launcher launchers[] = {
	{ "local", .local = true, .prepare = prepare_here, .serve = worker_serve },
	{ "slurm", .prepare = cluster_prepare, .serve = cluster_submit },
};

const struct launcher *launcher_of(const struct settings *settings)
{
	for (size_t i = 0; i < ARRAY_SIZE(launchers); i++)
		if (text_equal(launchers[i].name, json_get_string(settings->launcher, "kind")))
			return &launchers[i];
	return launchers;
}

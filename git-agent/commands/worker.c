#include "git-agent/commands/command.h"
#include "git-agent/engine/cluster/cluster.h"

static int run(const struct options *options, struct error *err)
{
	char **args = options->args.v;

	return options->args.nr == 3 ? filter_ask(args[0], args[1], args[2], err) : cluster_node();
}

/* What a cluster's node runs, and with arguments, what git there runs as a filter. */
const struct command command_worker = {
	.name = "worker", .synopsis = "", .max_args = 3, .run = run
};

/* What a file asks to spend on the user's key. Every argument has the manifest's shape. */
#ifndef CONFIG_SPENDING_H
#define CONFIG_SPENDING_H

#include "git-agent/config/settings.h"

/* As grants_find(). It is needed only where some role of `effective` has a model. */
void spending_find(struct grant_set *out, json_object *file, json_object *given,
		   json_object *effective);

/* A sentence on how much a run with these settings can spend. The caller frees it. */
ALLOCATES char *spending_describe_bound(const struct settings *settings);

#endif

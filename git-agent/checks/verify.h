/* Static checks of the install and the settings. They write nothing and start no role. */
#ifndef CHECKS_VERIFY_H
#define CHECKS_VERIFY_H

#include "git-agent/checks/checklist.h"
#include "git-agent/config/settings.h"

/* Adds to the checklist an item for each finding, and one for each check that has none. */
MUST_USE int verify_settings(json_object *list, const struct settings *settings, struct repo *repo,
			     struct error *err);

#endif

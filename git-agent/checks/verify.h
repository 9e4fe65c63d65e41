/* Static checks of the install and the settings. They write nothing and start no role. */
#pragma once

#include "git-agent/checks/checklist.h"
#include "git-agent/config/settings.h"

/* Adds to the checklist an item for each finding, and one for each check that has none. */
MUST_USE int verify_settings(json_object *list, const struct settings *settings, struct repo *repo,
			     struct error *err);

/* What the checks of `verify` share. */
struct verifier {
	json_object *list;
	const struct static_check *check; /* the one that is running */
	const struct settings *settings;
	struct repo *repo;
	const struct policy *policy;
	const struct strvec *files; /* as from project_list_files() */
};

/* A table ends with a row that has no id. */
struct static_check {
	const char *id;
	const char *entry; /* of the catalog, or NULL */
	void (*run)(const struct verifier *verifier);
	const char *all_clear; /* said if it reports nothing */
};

extern const struct static_check install_checks[], scope_checks[], grant_checks[];

#define verifier_report(verifier, status, ...)                                                     \
	checklist_add((verifier)->list, (verifier)->check->id, (status), (verifier)->check->entry, \
		      __VA_ARGS__)

/* Calls `visit` for each definition of each role, the set-up included. */
void verifier_each_role(const struct verifier *verifier,
			void (*visit)(const struct verifier *, enum role_kind,
				      const struct role_def *));

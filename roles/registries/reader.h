/* What the readers of each tool's settings share. */
#pragma once

#include "lib/json.h"
#include "roles/registries/registries.h"

MUST_USE int registries_read_npm(struct registries *out, struct error *err);
MUST_USE int registries_read_python(struct registries *out, struct error *err);
MUST_USE int registries_read_cargo(struct registries *out, struct error *err);
MUST_USE int registries_read_maven(struct registries *out, struct error *err);
void registries_read_go(struct registries *out, struct repo *repo, const struct oid *commit);
void registries_read_repositories(struct registries *out, struct repo *repo,
				  const struct oid *commit);

/*
 * Adds a registry, unless `url` is no http or https URL. A user and password in it, or else in
 * ~/.netrc if `netrc` is set, become its credential. The caller frees the URL without them.
 */
ALLOCATES char *registry_add(struct registries *out, const char *url, bool netrc);

/* Gives a registry a credential. `scheme` is such as "Bearer ", or "". NULL values do nothing. */
void registry_authorize(struct registries *out, const char *url, const char *scheme,
			const char *token);
void registry_log_in(struct registries *out, const char *url, const char *user,
		     const char *password);

/* Adds a git repository, unless it is the project's own, and has a role's git ask us for it. */
void repository_add(struct registries *out, struct repo *repo, const char *url);

/* `path` may be NULL, or start with "~". */
void registries_trust(struct registries *out, const char *path);

/* Appends to a file of the role's HOME. */
void registries_write(struct registries *out, const char *path, const char *format, ...)
	PRINTF(3, 4);

/* Appends a file, if it is there. `path` may be NULL, or start with "~". */
void settings_read_text(struct strbuf *out, const char *path);

/* The same for TOML, of which an absent file is an empty table. */
MUST_USE int settings_read_toml(json_object **out, const char *path, struct error *err);

/* Sets KEY=VALUE for each line of a file of that form. Quotes and sections are dropped. */
void settings_read_pairs(struct strvec *pairs, const char *path, bool indent_continues);

/* `path` below XDG_CONFIG_HOME. The caller frees it. */
ALLOCATES char *settings_config_path(const char *path);

/* The value of a variable whose name has `part` in it, in capitals and with "_" for the rest. */
const char *settings_variable(const char *format, const char *part);

/* With each ${NAME} or ${env.NAME} replaced from our environment. The caller frees it. */
ALLOCATES char *settings_expand(const char *text);

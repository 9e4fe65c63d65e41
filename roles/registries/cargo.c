/* Cargo's registries and source replacements, from CARGO_HOME and the environment. */
#include <ctype.h>

#include "lib/file.h"
#include "lib/path.h"
#include "roles/registries/reader.h"

#define FILE_INSIDE ".cargo/config.toml"
#define SPARSE "sparse+"
#define VARIABLE "CARGO_REGISTRIES_"

static void write_value(struct registries *out, const char *key, const char *value)
{
	AUTO_PTR(json) quoted = json_new_string(value);

	registries_write(out, FILE_INSIDE, "%s = %s\n", key, json_compact(quoted));
}

/* An index is a git repository unless it is sparse. The caller frees what a role is told. */
static char *add_index(struct registries *out, const char *index, const char *token)
{
	const char *sparse = after_prefix(index, SPARSE);
	AUTO_FREE char *url = registry_add(out, sparse ?: index, false);

	registry_authorize(out, url, "", token);
	if (sparse)
		registries_add_listing(out, url, CARGO_LISTING);
	return xasprintf("%s%s", sparse ? SPARSE : "", url);
}

static void add_registry(struct registries *out, const char *name, json_object *entry,
			 json_object *credentials)
{
	const char *index =
		settings_variable(VARIABLE "%s_INDEX", name) ?: json_get_string(entry, "index");
	const char *token = settings_variable(VARIABLE "%s_TOKEN", name)
		?: json_get_string(json_object_object_get(json_get(credentials, "registries"), name), "token")
		?: json_get_string(entry, "token");
	AUTO_FREE char *shown = index ? add_index(out, index, token) : NULL;

	if (!shown)
		return;
	registries_write(out, FILE_INSIDE, "[registries.\"%s\"]\n", name);
	write_value(out, "index", shown);
	/* Cargo insists on having one for a registry that asks. The proxy puts the real one in its
	 * place. */
	write_value(out, "credential-provider", "cargo:token");
	write_value(out, "token", "dummy");
}

static void add_source(struct registries *out, const char *name, json_object *entry)
{
	const char *index = json_get_string(entry, "registry"),
		   *other = json_get_string(entry, "replace-with");
	AUTO_FREE char *shown = index ? add_index(out, index, NULL) : NULL;

	registries_write(out, FILE_INSIDE, "[source.\"%s\"]\n", name);
	if (shown)
		write_value(out, "registry", shown);
	if (other)
		write_value(out, "replace-with", other);
	if (json_get_string(entry, "directory"))
		write_value(out, "directory", json_get_string(entry, "directory"));
}

/* Gives a table to each registry that only a variable names. */
static void add_from_variables(json_object *registries)
{
	for (char **entry = environ; *entry; entry++) {
		const char *rest = after_prefix(*entry, VARIABLE),
			   *end = rest ? strstr(rest, "_INDEX=") : NULL;
		AUTO_FREE char *name = end ? xstrndup(rest, end - rest) : NULL;

		for (char *at = name; at && *at; at++)
			*at = *at == '_' ? '-' : (char)tolower((unsigned char)*at);
		if (name && !json_object_object_get(registries, name))
			json_set(registries, name, json_object_new_object());
	}
}

/* Cargo prefers the file without ".toml", which older versions wrote. */
static int read_file(json_object **out, const char *name, struct error *err)
{
	AUTO_FREE char *home = path_expand_home(getenv("CARGO_HOME") ?: "~/.cargo");
	AUTO_FREE char *path =
		xasprintf("%s/%s%s", home, name, folder_has(home, name) ? "" : ".toml");

	return settings_read_toml(out, path, err);
}

int registries_read_cargo(struct registries *out, struct error *err)
{
	AUTO_PTR(json) config = NULL;
	AUTO_PTR(json) credentials = NULL;
	json_object *registries;

	if (read_file(&config, "config", err) < 0 ||
	    read_file(&credentials, "credentials", err) < 0)
		return -1;
	registries = json_get_object(config, "registries")
			     ?: json_set(config, "registries", json_object_new_object());
	add_from_variables(registries);
	json_for_each_member(name, entry, registries)
		add_registry(out, name, entry, credentials);
	json_for_each_member(name, entry, json_get(config, "source"))
		add_source(out, name, entry);
	registries_trust(out, json_get_string(config, "http.cainfo"));
	/* Only git itself follows the rewritten URLs of the project's git dependencies. */
	strvec_setenv(&out->env, "CARGO_NET_GIT_FETCH_WITH_CLI", "true");
	return 0;
}

/* The user's own config file: the manifest's keys, below the manifest, needing no trust. */
#include "git-agent/config/manifest.h"
#include "git-agent/config/steps.h"
#include "git-agent/config/table.h"
#include "lib/file.h"
#include "lib/path.h"

int defaults_read(json_object **out, struct error *err)
{
	AUTO_FREE char *folder = path_xdg("XDG_CONFIG_HOME", ".config");
	AUTO_FREE char *path = path_join(folder, DEFAULTS_FILE);
	AUTO(manifest) file = { json_object_new_object(), .given = json_object_new_object() };

	if (!file_exists(AT_FDCWD, path) && folder_has(folder, "config.yaml"))
		return error_usage(err, "rename config.yaml in '%s' to " DEFAULTS_FILE, folder);
	if (file_exists(AT_FDCWD, path) && manifest_load(&file, NULL, path, err) < 0)
		return -1;
	json_object_object_del(file.values, "source");
	*out = steal(file.values);
	return 0;
}

/* The user's key and URL are for one provider, and must not be mixed with another. */
static bool names_other_provider(json_object *layer, json_object *defaults)
{
	const char *provider = json_get_string(layer, "llm.provider");

	return json_get(layer, "llm.url") ||
	       (provider && !text_equal(provider, json_get_string(defaults, "llm.provider")));
}

/* `--agent claude` replaces the whole role, but still means the user's own Claude. */
static void keep_agents_own(json_object *values, json_object *defaults)
{
	static const char *const keys[] = { "args", "personal" };

	json_for_each(role, json_get(values, "roles.executor"))
		json_for_each(own, json_get(defaults, "roles.executor"))
			for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
				if (json_get(role, "agent") && !json_get(role, keys[i]) &&
				    json_object_equal(json_get(role, "agent"),
						      json_get(own, "agent")))
					keys_put(role, keys[i], json_copy(json_get(own, keys[i])));
}

json_object *defaults_lay_under(json_object *defaults, json_object *file, json_object *given)
{
	json_object *values;

	if (!defaults || !json_object_object_length(defaults)) {
		values = json_copy(file);
	} else {
		values = json_copy(defaults);
		if (names_other_provider(file, defaults) || names_other_provider(given, defaults))
			json_object_object_del(values, "llm");
		keys_merge(values, file, manifest_key.members);
	}
	keys_merge(values, given, manifest_key.members);
	keep_agents_own(values, defaults);
	return values;
}

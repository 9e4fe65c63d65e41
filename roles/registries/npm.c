/* npm, pnpm, Bun and Yarn 1 go by ~/.npmrc, Yarn 1 by ~/.yarnrc too, and later Yarns by
 * ~/.yarnrc.yml. */
#include "lib/text.h"
#include "lib/yaml.h"
#include "roles/registries/reader.h"

#define BERRY_FILE ".yarnrc.yml"

/* A credential names its registry as "//HOST/PATH", which is https unless a setting says otherwise.
 */
static char *add_by_credential(struct registries *out, const char *place)
{
	AUTO_FREE char *plain = xasprintf("http:%s", place), *secure = xasprintf("https:%s", place);
	AUTO(url) url = {};
	const struct url *site;

	if (!starts_with(place, "//"))
		return registry_add(out, place, false);
	site = url_parse(&url, plain) ? registries_site(out, &url) : NULL;
	return registry_add(out, site && !strcmp(site->scheme, "http") ? plain : secure, false);
}

static void read_credential(struct registries *out, const struct strvec *pairs, const char *key,
			    const char *value)
{
	const char *kind = strrchr(key, ':');
	AUTO_FREE char *place = NULL, *url = NULL, *user_key = NULL;
	AUTO(strbuf) password = {};

	if (!starts_with(key, "//") || !kind)
		return;
	place = xstrndup(key, kind - key);
	url = add_by_credential(out, place);
	user_key = xasprintf("%s:username", place);
	if (!strcmp(kind, ":_authToken"))
		registry_authorize(out, url, "Bearer ", value);
	else if (!strcmp(kind, ":_auth"))
		registry_authorize(out, url, "Basic ", value);
	else if (!strcmp(kind, ":_password") && base64_decode(&password, value))
		registry_log_in(out, url, strvec_getenv(pairs, user_key), password.buf);
}

/* `file` is the role's, and `format` that of a key and its value there. */
static void read_pairs(struct registries *out, const struct strvec *pairs, const char *file,
		       const char *format)
{
	/* Registries come first, as they tell which scheme a credential is for. */
	for (int pass = 0; pass < 2; pass++) {
		strvec_for_each(pair, pairs) {
			AUTO_FREE char *key = xstrndup(pair, strcspn(pair, "=")), *url = NULL;
			AUTO_FREE char *value = settings_expand(pair + strlen(key) + 1);

			if (pass)
				read_credential(out, pairs, key, value);
			else if (!strcmp(key, "cafile"))
				registries_trust(out, value);
			else if (!strcmp(key, "registry") ||
				 (*key == '@' && ends_with(key, ":registry")))
				url = registry_add(out, value, false);
			if (url)
				registries_write(out, file, format, key, url);
		}
	}
}

static void authorize_berry(struct registries *out, const char *url, json_object *entry)
{
	AUTO_FREE char *token = settings_expand(json_get_text(entry, "npmAuthToken"));
	AUTO_FREE char *user = settings_expand(json_get_text(entry, "npmAuthIdent"));
	char *password = user;

	strsep(&password, ":");
	registry_log_in(out, url, user, password);
	registry_authorize(out, url, "Bearer ", token);
}

/* The caller frees the URL, which is NULL if the entry names none. */
static char *add_berry_server(struct registries *out, json_object *entry, const char *instead)
{
	AUTO_FREE char *named =
		settings_expand(instead ?: json_get_text(entry, "npmRegistryServer"));
	char *url = *named ? registry_add(out, named, false) : NULL;

	if (url)
		authorize_berry(out, url, entry);
	return url;
}

static int read_berry(struct registries *out, struct error *err)
{
	AUTO_PTR(json) file = NULL;
	AUTO_PTR(json) kept = json_object_new_object();
	AUTO_FREE char *server = NULL;
	AUTO(strbuf) text = {};

	settings_read_text(&text, "~/" BERRY_FILE);
	if (yaml_read(&file, "~/" BERRY_FILE, strbuf_str(&text), text.len, err) < 0)
		return -1;
	registries_trust(out, json_get_string(file, "httpsCaFilePath"));
	if ((server = add_berry_server(out, file, getenv("YARN_NPM_REGISTRY_SERVER"))))
		json_set_string(kept, "npmRegistryServer", server);
	json_for_each_member(name, scope, json_get(file, "npmScopes")) {
		AUTO_FREE char *url = add_berry_server(out, scope, NULL);
		json_object *scopes =
			json_get(kept, "npmScopes")
				?: json_set(kept, "npmScopes", json_object_new_object());

		if (url)
			json_set_string(json_set(scopes, name, json_object_new_object()),
					"npmRegistryServer", url);
	}
	json_for_each_member(place, entry, json_get(file, "npmRegistries")) {
		AUTO_FREE char *url = add_by_credential(out, place);

		authorize_berry(out, url, entry);
	}
	if (json_get(file, "unsafeHttpWhitelist"))
		json_set(kept, "unsafeHttpWhitelist",
			 yaml_to_json(json_get(file, "unsafeHttpWhitelist")));
	if (json_object_object_length(kept))
		registries_write(out, BERRY_FILE, "%s\n", json_pretty(kept));
	return 0;
}

int registries_read_npm(struct registries *out, struct error *err)
{
	const char *file = getenv("npm_config_userconfig") ?: getenv("NPM_CONFIG_USERCONFIG");
	const char *chosen = getenv("npm_config_registry") ?: getenv("NPM_CONFIG_REGISTRY");
	AUTO_FREE char *pnpm = settings_config_path("pnpm/rc"),
		       *logins = settings_config_path("pnpm/auth.ini");
	AUTO_FREE char *corepack = NULL;
	AUTO(strvec) npm = {}, yarn = {};

	settings_read_pairs(&npm, pnpm, false);
	settings_read_pairs(&npm, file ?: "~/.npmrc", false);
	settings_read_pairs(&npm, logins, false);
	if (chosen)
		strvec_setenv(&npm, "registry", chosen);
	settings_read_pairs(&yarn, "~/.yarnrc", false);
	read_pairs(out, &yarn, ".yarnrc", "\"%s\" \"%s\"\n");
	read_pairs(out, &npm, ".npmrc", "%s=%s\n");
	if ((chosen = getenv("COREPACK_NPM_REGISTRY"))) {
		strvec_setenv(&out->env, "COREPACK_NPM_REGISTRY",
			      corepack = registry_add(out, chosen, false));
		registry_authorize(out, corepack, "Bearer ", getenv("COREPACK_NPM_TOKEN"));
	}
	/* An audit is a POST. */
	strvec_setenv(&out->env, "npm_config_audit", "false");
	return read_berry(out, err);
}

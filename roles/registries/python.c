/* pip and uv, which go by separate settings. A role gets them as variables. */
#include "roles/registries/reader.h"

/* Adds each of the URLs, or of uv's NAME=URL, in `list`, and names them in the role's variable. */
static void add_indexes(struct registries *out, const char *variable, const char *list)
{
	AUTO(strvec) words = {}, kept = {};
	AUTO_FREE char *joined = NULL;

	strvec_split(&words, list ?: "", " \t\r\n");
	strvec_for_each(word, &words) {
		size_t len = strcspn(word, "=:");
		AUTO_FREE char *name = xstrndup(word, word[len] == '=' ? len : 0);
		AUTO_FREE char *url = registry_add(out, word + strlen(name) + !!*name, true);

		if (strstr(variable, "INDEX"))
			registries_add_listing(out, url, PYTHON_LISTING);
		if (*name)
			registry_log_in(out, url, settings_variable("UV_INDEX_%s_USERNAME", name),
					settings_variable("UV_INDEX_%s_PASSWORD", name));
		strvec_pushf(&kept, "%s%s%s", name, *name ? "=" : "", url);
	}
	joined = strvec_join(&kept, " ");
	if (kept.nr)
		strvec_setenv(&out->env, variable, joined);
}

static const char *pip_setting(const struct strvec *pairs, const char *name)
{
	AUTO_FREE char *other = xstrdup(name);

	for (char *dash; (dash = strchr(other, '-'));)
		*dash = '_';
	return settings_variable("PIP_%s", name) ?: strvec_getenv(pairs, name) ?: strvec_getenv(pairs, other);
}

static void read_pip(struct registries *out)
{
	AUTO_FREE char *own = settings_config_path("pip/pip.conf");
	const char *const files[] = { "/etc/xdg/pip/pip.conf", "/etc/pip.conf", "~/.pip/pip.conf",
				      own, getenv("PIP_CONFIG_FILE") };
	AUTO(strvec) pairs = {};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		settings_read_pairs(&pairs, files[i], true);
	add_indexes(out, "PIP_INDEX_URL", pip_setting(&pairs, "index-url"));
	add_indexes(out, "PIP_EXTRA_INDEX_URL", pip_setting(&pairs, "extra-index-url"));
	add_indexes(out, "PIP_FIND_LINKS", pip_setting(&pairs, "find-links"));
	registries_trust(out, pip_setting(&pairs, "cert"));
	if (pip_setting(&pairs, "trusted-host"))
		strvec_setenv(&out->env, "PIP_TRUSTED_HOST", pip_setting(&pairs, "trusted-host"));
}

static int read_uv(struct registries *out, struct error *err)
{
	AUTO_FREE char *own = settings_config_path("uv/uv.toml");
	AUTO(strbuf) first = {}, others = {};
	AUTO_PTR(json) file = NULL;
	const char *chosen = getenv("UV_DEFAULT_INDEX") ?: getenv("UV_INDEX_URL");

	if (settings_read_toml(&file, getenv("UV_CONFIG_FILE") ?: own, err) < 0)
		return -1;
	strbuf_addf(&others, "%s %s", getenv("UV_INDEX") ?: "", getenv("UV_EXTRA_INDEX_URL") ?: "");
	json_for_each(url, json_get(file, "extra-index-url"))
		strbuf_addf(&others, " %s", json_get_text(url, ""));
	json_for_each(index, json_get(file, "index")) {
		const char *name = json_get_text(index, "name");
		bool is_default = text_equal(json_get_string(index, "default"), "true");

		strbuf_addf(is_default ? &first : &others, " %s%s%s", name, *name ? "=" : "",
			    json_get_text(index, "url"));
	}
	add_indexes(out, "UV_DEFAULT_INDEX", chosen ?: first.buf ?: json_get_string(file, "index-url"));
	add_indexes(out, "UV_INDEX", others.buf);
	return 0;
}

int registries_read_python(struct registries *out, struct error *err)
{
	read_pip(out);
	return read_uv(out, err);
}

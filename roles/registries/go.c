/* Go's proxies, and the repositories of those modules that it fetches directly. */
#include <fnmatch.h>

#include "lib/text.h"
#include "roles/registries/reader.h"

#define GO_MOD_MAX (16 * MIB)

static const char *setting(const struct strvec *pairs, const char *name)
{
	return settings_variable("%s", name) ?: strvec_getenv(pairs, name);
}

/* The separators stay, as they say when Go tries the next. */
static void add_proxies(struct registries *out, const char *list)
{
	AUTO(strbuf) shown = {};

	while (*list) {
		AUTO_FREE char *entry = xstrndup(list, strcspn(list, ",|"));
		AUTO_FREE char *whole = xasprintf(
			"%s%s", strstr(entry, "://") || !strchr(entry, '.') ? "" : "https://",
			entry);
		AUTO_FREE char *url = registry_add(out, whole, true);

		list += strlen(entry);
		strbuf_addf(&shown, "%s%.1s", url, list);
		list += !!*list;
	}
	strvec_setenv(&out->env, "GOPROXY", strbuf_str(&shown));
}

static bool is_private(const char *module, const struct strvec *patterns)
{
	strvec_for_each(pattern, patterns)
		if (!fnmatch(pattern, module, FNM_PATHNAME | FNM_LEADING_DIR))
			return true;
	return false;
}

/* On GitHub the repository is plain from the path. Any other host is asked, at the module's URL. */
static void add_module(struct registries *out, struct repo *repo, const char *module)
{
	AUTO_FREE char *url = xasprintf("https://%s", module);
	char *end = url + strlen("https://");

	if (starts_with(module, "github.com/")) {
		for (int parts = 0; parts < 3 && *end; parts++)
			end = strchrnul(end + 1, '/');
		*end = '\0';
	} else {
		if (text_count_matches(url, "/v[0-9]+$"))
			*strrchr(url, '/') = '\0';
		free(registry_add(out, url, false));
	}
	repository_add(out, repo, url);
}

static void add_private_modules(struct registries *out, struct repo *repo, const struct oid *commit,
				const char *list)
{
	AUTO(strvec) patterns = {}, words = {};
	AUTO(strbuf) text = {};
	AUTO(error) absent = {};

	strvec_split(&patterns, list, ",");
	if (!repo_read_file(&text, repo, commit, "go.mod", GO_MOD_MAX, &absent))
		strvec_split(&words, strbuf_str(&text), " \t\r\n");
	for (size_t i = 0; i + 1 < words.nr; i++)
		if (is_private(words.v[i], &patterns) &&
		    text_count_matches(words.v[i + 1], "^v[0-9]"))
			add_module(out, repo, words.v[i]);
}

void registries_read_go(struct registries *out, struct repo *repo, const struct oid *commit)
{
	static const char *const passed[] = { "GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOSUMDB",
					      "GOTOOLCHAIN" };
	AUTO_FREE char *own = settings_config_path("go/env");
	AUTO(strvec) pairs = {};
	const char *value;

	settings_read_pairs(&pairs, getenv("GOENV") ?: own, false);
	for (size_t i = 0; i < ARRAY_SIZE(passed); i++)
		if ((value = setting(&pairs, passed[i])))
			strvec_setenv(&out->env, passed[i], value);
	if ((value = setting(&pairs, "GOPROXY")))
		add_proxies(out, value);
	if ((value = setting(&pairs, "GONOPROXY") ?: setting(&pairs, "GOPRIVATE")))
		add_private_modules(out, repo, commit, value);
}
